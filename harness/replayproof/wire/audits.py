"""What `audit` asks of a worker."""

from __future__ import annotations

from dataclasses import dataclass

from replayproof.wire.records import Operation


@dataclass(frozen=True)
class RedirectSqlite(Operation[None]):
    """The app's own connections to this file get one in the case's folder, empty unless a copy is there."""

    served_by = "audit.redirect"
    device: int
    inode: int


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


@dataclass(frozen=True)
class ScanPage(Operation[str]):
    """The next threads in order of id, as JSON, which the controller spools as it is."""

    served_by = "audit.scanning"
    after: str | None
    patterns: list[str]


@dataclass(frozen=True)
class ExportThreads(Operation[str | None]):
    """Write each thread to `folder/N`, and a SQLite file that has tables of the app's own to `folder/app`.

    Replies why the database cannot be read, if it cannot.
    """

    served_by = "audit.copies"
    threads: list[str]
    folder: str
