"""Finding the release, and the package, with which a scenario or a script began to behave differently."""

from replayproof.commands.bisect.run import Bisected, bisect
from replayproof.model.bisection import Bisection

__all__ = ["Bisected", "Bisection", "bisect"]
