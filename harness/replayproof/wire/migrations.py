"""What `migrate` asks of a worker: of a scanner, which has the new code, and of the database's process."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from replayproof.wire.audits import DatabaseAccess, Exported, GraphParts
from replayproof.wire.records import Operation, Record

MARK = "replayproof_move"
"""The key of a `MoveMark` in a moved checkpoint's metadata. A subgraph's holds only the `run`."""


@dataclass(frozen=True)
class Renames(Record):
    nodes: dict[str, str] = field(default_factory=dict)
    """The new name by the old path, which is `sub/node` inside a subgraph."""
    keys: dict[str, str] = field(default_factory=dict)

    def path(self, old: str) -> str:
        """That of a node, or of a subgraph with its slash."""
        above, slash, name = old.rpartition("/")
        return (above and self.path(above)) + slash + self.nodes.get(old, name)


@dataclass(frozen=True)
class MoveMark(Record):
    """It lies in the database, so a later run knows what a killed one did."""

    run: str
    at: str
    """When that run began."""
    left: str
    joined: str
    """Fingerprints of the code that the thread was taken from, and of the code that it was given to."""
    mapping: str
    """A digest of the mapping, if that has any entry."""
    undoes: str = ""
    source: str = ""
    checkpoint: str = ""
    """The ids of the top level's checkpoint before the move, and after it."""
    source_size: int = 0
    size: int = 0
    """How much was stored under each of the two."""
    witness: str = ""
    """A channel that only the new code has. A resume notes as seen the channels of the code that runs it."""
    questions: dict[str, str] = field(default_factory=dict)
    """The new id of each open question, by its old one."""

    @classmethod
    def of(cls, metadata: Any, checkpoint: str) -> MoveMark | None:
        """Some releases copy a checkpoint's metadata into the next one's."""
        mark = metadata.get(MARK) if isinstance(metadata, dict) else None
        if not isinstance(mark, dict) or mark.get("checkpoint") != checkpoint:
            return None
        return cls(**{name: mark[name] for name in mark.keys() & cls.__dataclass_fields__.keys()})


@dataclass(frozen=True)
class Standing(Record):
    """What a thread's rows show without being decoded."""

    stamp: str
    """Changes with every checkpoint and every write."""
    latest: dict[str, str]
    """The id of each namespace's latest checkpoint."""
    has_untaken_answer: bool
    mark: MoveMark | None = None
    """Of its latest move, which the other fields are about."""
    is_on_the_move: bool = False
    """The latest checkpoint is the moved one, or follows from it."""
    has_gone_on: bool = False
    source_has_gone_on: bool = False
    was_passed_over: bool = False
    """The moved checkpoint was continued, and no node took the answer."""
    was_misread: bool = False
    """Code without the mark's `witness` went on from the moved checkpoint."""


@dataclass(frozen=True)
class Standings(Exported):
    found: dict[str, Standing] = field(default_factory=dict)


@dataclass(frozen=True)
class ReadStandings(Operation[Standings]):
    served_by = "moves.standings"
    database: DatabaseAccess
    threads: list[str]
    only_moved: bool


@dataclass(frozen=True)
class AppendMove(Operation[Exported]):
    """Append the first `rows` of `file`. The thread is `absent` from the reply if its stamp is another."""

    served_by = "moves.appending"
    database: DatabaseAccess
    file: str
    rows: int
    stamp: str


@dataclass(frozen=True)
class CodeNaming(Record):
    old: dict[str, GraphParts]
    new: dict[str, GraphParts]
    """The top level under "", and a subgraph under its node's path with a slash."""
    likely: Renames

    def keys(self, side: str) -> set[str]:
        """Of the `old` code's states or the `new` code's, at any depth."""
        return {key for parts in getattr(self, side).values() for key in parts.keys}


@dataclass(frozen=True)
class CompareNames(Operation[CodeNaming]):
    served_by = "moves.naming"


@dataclass(frozen=True)
class BeginMoving(Operation[dict[str, str]]):
    """Replies, by key, why a converter cannot be loaded."""

    served_by = "moves.moving"
    renames: Renames
    converters: dict[str, str]
    """`FILE.py:FUNCTION` or `MODULE:FUNCTION`, by the old key."""
    defaults: str
    """Pickled, since TOML has dates."""
    mark: MoveMark


@dataclass(frozen=True)
class MovedCopy(Record):
    scanned: str
    """What a scan says of the moved copy, packed. If there is none, its faults say why."""
    rows: int = 0
    questions: dict[str, str] = field(default_factory=dict)
    changes_state: bool = False
    """The mapping renames, converts or adds a key of the thread."""
    converted: list[str] = field(default_factory=list)
    defaulted: list[str] = field(default_factory=list)
    written: str = ""
    """When the stored checkpoint was."""


@dataclass(frozen=True)
class MoveCopy(Operation[MovedCopy]):
    """Write to `moved` the rows that a move would append, followed by those of `file`."""

    served_by = "moves.moving"
    file: str
    moved: str
    latest: dict[str, str]
    """As in `Standing`."""
