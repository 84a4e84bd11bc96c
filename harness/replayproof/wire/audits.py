"""What `audit` asks of a worker."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from replayproof.wire.records import Operation, Record

PRIVATE_DATABASE = "private.sqlite"
"""In a case's folder: what the app gets in place of the audited SQLite file."""


@dataclass(frozen=True)
class RedirectSqlite(Operation[None]):
    """The app's own connections to this file get one in the case's folder, empty unless a copy is there."""

    served_by = "copies.redirect"
    device: int
    inode: int


@dataclass(frozen=True)
class NameAsAegra(Operation[None]):
    """Make the graph's module importable by the names that an Aegra server gives it."""

    served_by = "copies.aegra"
    graph_ids: list[str]


@dataclass(frozen=True)
class GraphParts(Record):
    """The names by which a graph's threads are known."""

    nodes: list[str]
    keys: list[str]


@dataclass(frozen=True)
class Roster(Record):
    """The audited graphs. `ids`, `new` and `old` have one entry for each."""

    ids: list[list[str]]
    """The values of `graph_id` that its threads may have stored."""
    new: list[GraphParts]
    old: list[GraphParts | None]
    others: list[str]
    """Ids of graphs that were not asked for."""
    removed: list[str]
    """Ids that only the old code has."""
    is_whole: bool
    """It has every graph of a langgraph.json."""


@dataclass(frozen=True)
class ListGraphParts(Operation[GraphParts]):
    served_by = "scan.scanning"


@dataclass(frozen=True)
class OutlineCode(Operation[str]):
    """Asked of the old code. The reply is for `BeginScan` in the new code's process."""

    served_by = "scan.scanning"


@dataclass(frozen=True)
class BeginScan(Operation[bool]):
    """Replies whether stored classes can be inspected."""

    served_by = "scan.scanning"
    old: str | None
    serializer: str | None
    roster: Roster
    place: int
    """Of this process's graph in the roster."""
    name: str
    """Of its project."""
    finished: bool
    tells_questions_apart: bool
    """Only a rehearsal needs the kinds of question."""
    fingerprints: dict[str, str]
    """Of the `new` code, and of the `old` if there is one."""


MARKER = "marker"
"""Four bytes in a scanner's folder that outlive it: which thread of its request it is at, from 1, or 0."""
INCOMPLETE = "incomplete"
"""The state of a scanned thread that must be handed over again, whole."""


@dataclass(frozen=True)
class ScanThreads(Operation[str]):
    """Replies, as JSON, for as many of the threads as it starts on within `seconds`."""

    served_by = "scan.scanning"
    page: str
    """The file that `ExportPage` wrote."""
    threads: list[str]
    seconds: float


@dataclass(frozen=True)
class DatabaseAccess(Record):
    address: str
    scratch: str
    """A folder for a copy, should the database be readable in no other way."""
    without_run: str = ""
    """Read the threads as they were before this run of `migrate` moved them."""


@dataclass(frozen=True)
class Server(Record):
    host: str
    """Or the folder of a Unix socket."""
    port: int


@dataclass(frozen=True)
class Exported(Record):
    unreadable: str | None = None
    """Why the database cannot be read, if it cannot."""
    absent: list[str] = field(default_factory=list)
    """What it does not hold, or not in a form that can be read."""
    outage: Literal["passing", "unreached"] | None = None
    """Why it is unreadable, if not for what it holds: it says that it is busy, or it gives no answer."""
    threads: list[str] = field(default_factory=list)
    servers: list[Server] = field(default_factory=list)
    statuses: dict[str, str] = field(default_factory=dict)
    """Of those `threads` for which an Aegra server would refuse an answer."""


@dataclass(frozen=True)
class DatabaseRead(Operation[Exported]):
    served_by = "copies.exports"
    database: DatabaseAccess


@dataclass(frozen=True)
class FindServers(DatabaseRead):
    """Replies with the `servers` that a PostgreSQL URL may lead to."""


@dataclass(frozen=True)
class ListThreads(DatabaseRead):
    """Replies with the next `threads`, in order of id."""

    after: str | None


@dataclass(frozen=True)
class ExportPage(DatabaseRead):
    """Write rows to `file` for a scan. Replies with the first `threads`, as many as fit and had time."""

    threads: list[str]
    file: str
    whole: bool
    """With all their checkpoints."""
    seconds: float


@dataclass(frozen=True)
class ExportThreads(DatabaseRead):
    """Write to `folder/N` what a resume reads of each thread, and the last input of the `finished` ones."""

    threads: list[str]
    finished: list[str]
    folder: str


@dataclass(frozen=True)
class ExportPast(DatabaseRead):
    """Write to `file` all checkpoints of the thread that is in `copy`, up to those."""

    copy: str
    file: str


@dataclass(frozen=True)
class ExportThread(DatabaseRead):
    """Write to `file` all checkpoints of a thread."""

    thread: str
    file: str


@dataclass(frozen=True)
class ExportStore(DatabaseRead):
    file: str


@dataclass(frozen=True)
class ExportOwnTables(DatabaseRead):
    """Copy a SQLite file without its threads, if it has tables of the app's own."""

    file: str
