"""What an audit found, as it is saved. Threads are kept in pages, so that no step holds them all."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

SCHEMA = "replayproof/audit/1"
SUMMARY_FILE = "audit.json"
THREADS_FOLDER = "threads/"

Status = Literal["ok", "warning", "blocked"]
STATUSES: tuple[Status, ...] = ("ok", "warning", "blocked")


class Reason(Struct, frozen=True):
    code: str
    detail: str
    status: Status


class Thread(Struct, frozen=True):
    thread_id: str
    status: Status
    reasons: list[Reason]
    state: str
    """`waiting`, `failed`, `stopped` (at a breakpoint, or cut off) or `unreadable`."""
    at: list[str]
    """The nodes that are due, as `sub/node` inside a subgraph."""
    rehearsed: bool = False


class Cause(Struct, frozen=True):
    code: str
    detail: str
    status: Status
    count: int
    sample_ids: list[str]
    consequence: str
    repair: str


class Rehearsed(Struct, frozen=True):
    threads: int
    kinds: int
    """Sorts of thread that the sample covers: by position, finding and shape of the question."""
    answers: int
    inconclusive: int
    """Waiting threads that nothing blocks, and for which the old code raised with every answer."""


class Summary(Struct, frozen=True, kw_only=True):
    schema: str = SCHEMA
    graph: str
    old: str | None
    database: str
    """Its file's name, or `postgresql`."""
    counts: dict[Status, int]
    """Of unfinished threads."""
    finished: int
    causes: list[Cause]
    rehearsal: Rehearsed | None
    not_seen: list[str]


def status_of(reasons: Iterable[Reason]) -> Status:
    return max((reason.status for reason in reasons), key=STATUSES.index, default="ok")
