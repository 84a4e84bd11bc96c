"""What `audit` asks of a worker."""

from __future__ import annotations

from dataclasses import dataclass

from replayproof.wire.records import Operation, Record


@dataclass(frozen=True)
class RedirectSqlite(Operation[None]):
    """The app's own connections to this file get one in the case's folder, empty unless a copy is there."""

    served_by = "audit.redirect"
    device: int
    inode: int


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
    served_by = "audit.scanning"


@dataclass(frozen=True)
class OutlineCode(Operation[str]):
    """Asked of the old code. The reply is for `BeginScan` in the new code's process."""

    served_by = "audit.scanning"


@dataclass(frozen=True)
class BeginScan(Operation[bool]):
    """Replies whether stored classes can be inspected."""

    served_by = "audit.scanning"
    address: str
    old: str | None
    serializer: str | None
    roster: Roster
    place: int
    """Of this process's graph in the roster."""
    finished: bool
    scratch: str
    """A folder with a file `MARKER`."""


MARKER = "marker"
"""Four bytes that outlive a scanner: which thread of its request it is at, from 1. Between threads, 0."""


@dataclass(frozen=True)
class ListThreads(Operation[str]):
    """The next ids in order, as JSON."""

    served_by = "audit.scanning"
    after: str | None


@dataclass(frozen=True)
class ScanThreads(Operation[str]):
    """Replies, as JSON, for as many of the threads as it starts on within `seconds`."""

    served_by = "audit.scanning"
    threads: list[str]
    seconds: float


@dataclass(frozen=True)
class ExportThreads(Operation[str | None]):
    """Write each thread to `folder/N`, and a SQLite file that has tables of the app's own to `folder/app`.

    Replies why the database cannot be read, if it cannot.
    """

    served_by = "audit.copies"
    threads: list[str]
    folder: str
