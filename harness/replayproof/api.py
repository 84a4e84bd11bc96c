"""replayproof from Python: one function for each command. Stories import `replayproof.story`."""

from replayproof.apps.options import AppOptions
from replayproof.catalogue import select
from replayproof.commands.audit import audit, merge_audits
from replayproof.commands.bisect import bisect
from replayproof.commands.check import check_app
from replayproof.commands.compare import compare
from replayproof.commands.explore import explore, merge_explorations
from replayproof.commands.graph import draw
from replayproof.commands.migrate import migrate
from replayproof.commands.run import run
from replayproof.errors import HarnessError, InputError, ReplayproofError
from replayproof.receipts import SavedRun, open_run
from replayproof.runner import Options, Run
from replayproof.runner.fleet.merging import merge
from replayproof.runner.rerun import rerun
from replayproof.verify import verify

__all__ = [
    "AppOptions",
    "HarnessError",
    "InputError",
    "Options",
    "ReplayproofError",
    "Run",
    "SavedRun",
    "audit",
    "bisect",
    "check_app",
    "compare",
    "draw",
    "explore",
    "merge",
    "merge_audits",
    "merge_explorations",
    "migrate",
    "open_run",
    "rerun",
    "run",
    "select",
    "verify",
]
