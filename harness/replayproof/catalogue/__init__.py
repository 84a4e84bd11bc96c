"""Finding scenarios: the built-in catalogue and users' own files go through one loader."""

from replayproof.catalogue.selection import built_in, select
from replayproof.catalogue.story_files import load

__all__ = ["built_in", "load", "select"]
