"""What a rehearsal asks of a worker. The driver runs there, beside the graph, and no reply is saved."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from replayproof.confinement.refusals import Refusal
from replayproof.plays.conversation import Answer, Conversation
from replayproof.plays.history import History
from replayproof.plays.plan import Plan
from replayproof.wire.records import Operation, Record


@dataclass(frozen=True)
class BeginRehearsal(Operation[None]):
    served_by = "copies.rehearsing"
    serializer: str | None
    store: str | None
    """The file that holds the copy of the cross-thread store."""
    drives_async: bool


@dataclass(frozen=True)
class BeginForking(Operation[str | None]):
    """From now on a fork serves the requests. Replies why not, if a fork would lack part of the app."""

    served_by = "copies.forks"


@dataclass(frozen=True)
class NextFork(Operation[None]):
    """End the fork with all that it has started. A new one replies, which is as the import left the app."""

    served_by = "copies.forks"


@dataclass(frozen=True)
class PlaySummary(Record):
    """Enough to tell that two plays went alike, as most do. Only for the others is the history unpacked."""

    checksum: str
    raised: bool
    can_reject: bool = False
    effects: list[str] = field(default_factory=list)
    history: str = ""
    """Packed. There is none if the process hung or died."""
    functions: list[str] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    error_type: str = ""
    errors: str = ""
    """The types and words of what the graph and its effects raised."""
    is_cut_short: bool = False
    """As in `CopyHistory`."""
    lacks_store: bool = False
    """The app read the cross-thread store, of which there is no copy."""


@dataclass(frozen=True)
class PlayCopy(Operation[PlaySummary | None]):
    """Continue a thread. The reply is `None` for a finished one if there is no next input to send."""

    served_by = "copies.rehearsing"
    file: str | None
    """Of the copy. Without it, the thread is the one that `Retrace` has just made."""
    plan: Plan
    """If it sends a turn and has no input, the thread's last is sent again."""
    seed: str
    """For `random`, so that the plays to be compared draw alike."""


@dataclass(frozen=True)
class ReadReplies(Operation[list[dict[str, Any]]]):
    """What the model said in a thread, as scripted replies."""

    served_by = "copies.rehearsing"
    file: str


@dataclass(frozen=True)
class Retrace(Operation[History | None]):
    """Make a fresh thread from a copy's inputs and answers, and bring it to where the copy stands.

    The reply is the history of its last turn so far, or `None` if the copy does not hold its inputs.
    """

    served_by = "copies.rehearsing"
    file: str
    approving: Conversation
    """For questions that the stored thread was never asked."""
    reworded: list[list[Answer]]
    """Pairs of a stored answer and what this code's callers send for it."""
    at: list[str]
    """The nodes to stop at. With none, it stops when the stored answers are used up."""
