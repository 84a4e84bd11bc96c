"""What confinement has refused an app."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from replayproof.wire.records import Record

# How a client fails that was refused earlier, or on a thread of its own, as a pool is.
CLIENT_ERROR = re.compile(r"Connect|Timeout|Operational|Refused|Unavailable|Rpc")
_DEEDS = {
    "look-up": "a look-up of a host's name by a program or a C library",
    "change": "a change outside its case by a program or a C library",
    "signal": "a signal to a process that it did not start",
    "subprocess": "a subprocess",
}
_REMEDIES = {
    "look-up": "Give --allow HOST:PORT, or replace the call with --stub.",
    "change": "Give it a path in the case, as in --var OUT={case}/out, or replace the call with --stub.",
    "signal": "Replace the call with --stub.",
    "subprocess": "Give --permit subprocesses, or replace the call with --stub.",
}


@dataclass(frozen=True)
class Refusal(Record):
    kind: Literal["connection", "look-up", "change", "signal", "subprocess"]
    target: str
    """An address as --allow takes it, or a path. A path may hold the app's data, so it is never saved."""

    def __str__(self) -> str:
        return _DEEDS.get(self.kind) or f"a connection to {self.target}"

    @property
    def remedy(self) -> str:
        return _REMEDIES.get(self.kind) or (
            f"Replace the client with --stub or --setup, or give --allow {self.target}. "
            "For a model, give --replies; for PostgreSQL, {postgres} in a variable is a throwaway database."
        )
