"""A process that runs the user's code starts with no way out, and is handed only what its case needs."""
