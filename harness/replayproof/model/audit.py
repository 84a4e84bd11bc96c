"""What an audit found, as it is saved. Threads are kept in pages, so that no step holds them all."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

SCHEMA = "replayproof/audit/1"
SUMMARY_FILE = "audit.json"
THREADS_FOLDER = "threads/"
LISTS_FOLDER = "lists/"

Status = Literal["ok", "warning", "blocked"]
STATUSES: tuple[Status, ...] = ("ok", "warning", "blocked")


class Reason(Struct, frozen=True, omit_defaults=True):
    code: str
    detail: str
    status: Status
    topic: str = ""
    """Picks the repair, where one code has several."""


class Thread(Struct, frozen=True):
    thread_id: str
    status: Status
    reasons: list[Reason]
    state: str
    """`waiting`, `failed`, `stopped` (at a breakpoint, or cut off), `finished` or `unreadable`."""
    at: list[str]
    """The nodes that are due, as `sub/node` inside a subgraph."""
    rehearsed: bool = False
    """If not, it was only scanned."""
    graph: str | None = None
    """The one that it was judged against."""


class Cause(Struct, frozen=True):
    code: str
    detail: str
    status: Status
    count: int
    sample_ids: list[str]
    consequence: str
    repair: str
    file: str | None = None
    """Lists all its threads."""


class ThreadGroup(Struct, frozen=True):
    name: str | None
    count: int
    sample_ids: list[str]
    file: str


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
    """Of the threads that were judged."""
    finished: int
    finished_judged: bool = False
    causes: list[Cause]
    rehearsal: Rehearsed | None
    not_seen: list[str]
    apart: list[ThreadGroup] = []
    """Threads of other graphs, by their stored `graph_id`. They are in no other count."""
    kept_nodes: list[ThreadGroup] = []
    """Nodes that only stored threads can still reach, each with those threads."""
    need_old_code: int | None = None
    """Threads that are blocked, or that have such a node ahead."""
    unproven: int = 0
    """Threads that were only scanned and are not blocked, while the code may have changed."""


def status_of(reasons: Iterable[Reason]) -> Status:
    return max((reason.status for reason in reasons), key=STATUSES.index, default="ok")
