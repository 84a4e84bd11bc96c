"""What a rehearsal asks of a worker. The driver runs there, beside the graph, and no reply is saved."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from replayproof.plays.conversation import Answer, Conversation
from replayproof.plays.history import History
from replayproof.wire.records import Operation, Record


@dataclass(frozen=True)
class BeginRehearsal(Operation[None]):
    served_by = "audit.rehearsing"
    serializer: str | None
    store: str | None
    """The file that holds the copy of the cross-thread store."""
    drives_async: bool


@dataclass(frozen=True)
class Gist(Record):
    """Enough to tell that two plays went alike, as most do. Only for the others is the history fetched."""

    fingerprint: str
    raised: bool
    can_reject: bool
    effects: list[str]
    refused: list[str]
    """By the guard."""
    lacks_store: bool
    """The app read the cross-thread store, of which there is no copy."""


@dataclass(frozen=True)
class PlayCopy(Operation[Gist | None]):
    """Continue a thread. The reply is `None` for a finished one if there is no next input to send."""

    served_by = "audit.rehearsing"
    file: str | None
    """Of the copy. Without it, the thread is the one that `Retrace` has just made."""
    conversation: Conversation
    """Its inputs are a finished thread's next turns. If it has none, the thread's last is sent again."""
    rejects: bool
    is_finished: bool
    seed: str
    """For `random`, so that the plays to be compared draw alike."""


@dataclass(frozen=True)
class PlayCopies(Operation[list[Gist | None]]):
    """Replies for as many of the plays as it starts on within `seconds`."""

    served_by = "audit.rehearsing"
    plays: list[PlayCopy]
    seconds: float


@dataclass(frozen=True)
class RecallHistory(Operation[History]):
    """Of the latest play of that copy. Only the last `PlayCopies` and the last `PlayCopy` are kept."""

    served_by = "audit.rehearsing"
    file: str | None


@dataclass(frozen=True)
class ReadReplies(Operation[list[dict[str, Any]]]):
    """What the model said in a thread, as scripted replies."""

    served_by = "audit.rehearsing"
    file: str


@dataclass(frozen=True)
class Retrace(Operation[History | None]):
    """Make a fresh thread from a copy's inputs and answers, and bring it to where the copy stands.

    The reply is the history of its last turn so far, or `None` if the copy does not hold its inputs.
    """

    served_by = "audit.rehearsing"
    file: str
    approving: Conversation
    """For questions that the stored thread was never asked."""
    reworded: list[list[Answer]]
    """Pairs of a stored answer and what this code's callers send for it."""
    at: list[str]
    """The nodes to stop at. With none, it stops when the stored answers are used up."""
