"""Runs what `explore` generates."""
