"""What surrounds a user's own app inside a worker: its confinement, its store, its watched effects."""
