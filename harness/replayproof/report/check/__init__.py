"""A check's page."""
