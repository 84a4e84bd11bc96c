"""Finding the release, and the package, with which a scenario or a script began to behave differently."""

from replayproof.commands.bisect.bisecting import Bisected, bisect
from replayproof.commands.bisect.bisection import Bisection
from replayproof.commands.bisect.pages import render

__all__ = ["Bisected", "Bisection", "bisect", "render"]
