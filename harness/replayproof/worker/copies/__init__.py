"""Copies of stored threads: how they are read from the user's database, and played."""
