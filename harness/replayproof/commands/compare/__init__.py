"""What changes between two releases, and whether a waiting thread survives going from one to the other."""

from replayproof.commands.compare.run import Compared, compare
from replayproof.model.comparison import ReleaseComparison

__all__ = ["Compared", "ReleaseComparison", "compare"]
