"""`explore`: search in batches, then shrink, confirm and group what departs from its oracle."""

from replayproof.commands.explore.merging import merge_explorations
from replayproof.commands.explore.result import ExploreRun
from replayproof.commands.explore.run import explore

__all__ = ["ExploreRun", "explore", "merge_explorations"]
