"""The user's own app, as `check` and `audit` load it: where it is, its options, and what surrounds it."""
