"""Puts the user's own graph through what its users, its reviewers and its servers will do to it.

Nobody tells us what the app should do, so each run is held against one that cannot share its fault.
`references` plays those, the `*_cases` choose the other plans, `player` plays and has it judged, and
`findings` makes one finding of each fault.
"""

from replayproof.commands.check.result import CheckRun
from replayproof.commands.check.run import check_app

__all__ = ["CheckRun", "check_app"]
