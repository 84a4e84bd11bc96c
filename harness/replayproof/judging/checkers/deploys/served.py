"""Whether the server that keeps a thread would let it go on."""

from __future__ import annotations

from replayproof.judging.checkers.deploys.scanned import Scanned
from replayproof.judging.faults import Fault


def with_its_status(thread: Scanned, status: str | None) -> Scanned:
    """`status` is Aegra's, if that refuses an answer. A thread at a breakpoint is `idle`, and needs none."""
    if not status or not (thread.state == "waiting" or (thread.state, status) == ("stopped", "busy")):
        return thread
    fault = Fault("unanswerable", "hazard", status, how="busy" if status == "busy" else "")
    return thread._replace(faults=[*thread.faults, fault])
