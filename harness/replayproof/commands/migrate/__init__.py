"""Carries stored threads across a deploy: moves a copy of each, rehearses it, and appends what is proven."""

from replayproof.commands.migrate.migrating import Migration, migrate

__all__ = ["Migration", "migrate"]
