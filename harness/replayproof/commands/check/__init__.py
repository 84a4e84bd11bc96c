"""Puts the user's own graph through restarts, rejections, kills and races.

Nobody tells us what the app should do, so an uninterrupted run is the control, and every other run
is held against it. `walking` acts, `judging` is pure, and the stories join the two.
"""

from replayproof.commands.check.checking import check_app

__all__ = ["check_app"]
