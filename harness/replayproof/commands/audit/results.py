"""What an audit found, as it is saved. Threads are kept in pages, so that no step holds them all."""

import dataclasses
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from replayproof.receipts import SavedRun, open_run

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


@dataclasses.dataclass(frozen=True)
class Audit:
    path: Path
    summary: Summary
    report: Path

    def threads(self) -> Iterator[Thread]:
        """Every unfinished thread, in order of id."""
        return saved_threads(open_run(self.path))

    def exit_code(self, *, fail_on_warning: bool = False) -> int:
        counts, rehearsal = self.summary.counts, self.summary.rehearsal
        if rehearsal and rehearsal.inconclusive:
            return 3
        return 1 if counts["blocked"] or (fail_on_warning and counts["warning"]) else 0


def status_of(reasons: Iterable[Reason]) -> Status:
    return max((reason.status for reason in reasons), key=STATUSES.index, default="ok")


def saved_threads(run: SavedRun) -> Iterator[Thread]:
    for name in sorted(run.manifest.files):
        if name.startswith(THREADS_FOLDER):
            yield from msgspec.json.decode(run.read(name), type=list[Thread])
