"""What changes between two releases, and whether a waiting thread survives going from one to the other."""

from replayproof.commands.compare.comparing import Compared, compare
from replayproof.commands.compare.comparison import Comparison
from replayproof.commands.compare.pages import render

__all__ = ["Compared", "Comparison", "compare", "render"]
