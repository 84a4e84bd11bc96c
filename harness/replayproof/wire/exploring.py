"""What `explore` asks of a worker. It sends the very source that a finding's script will hold."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from replayproof.wire.records import Operation, Record


@dataclass(frozen=True)
class Evaluated(Record):
    value: Any = None
    """Encoded."""
    raised: list[str] | None = None
    """The exception's class and message."""


@dataclass(frozen=True)
class CallSaver(Operation[list[Evaluated]]):
    """Evaluate each expression after `helpers`. `None` closes the saver and opens it again."""

    served_by = "exploring.saver_calls"
    helpers: str
    run: str
    expressions: list[str | None]


@dataclass(frozen=True)
class InvokeResult(Record):
    """What one `invoke` of a generated graph did, and what `get_state` said afterwards."""

    events: list[list[Any]]
    """`["work", name]`, `["asks", question]`, `["answered", question, answer]` or `["mishap"]`."""
    log: Any = None
    """As `invoke` returned it, encoded."""
    returned_questions: list[str] = field(default_factory=list)
    raised: list[str] | None = None
    """The exception's class and message, and the method that raised it."""
    raised_the_mishap: bool = False
    stored: Any = None
    """The state's values, encoded."""
    listed_questions: dict[str, str | None] = field(default_factory=dict)
    """Each with its id."""
    next: list[str] = field(default_factory=list)
    due: list[str] = field(default_factory=list)
    """The nodes that are next, at any depth."""
    checkpoint: Any = None
    step: int | None = None


@dataclass(frozen=True)
class LoadGraph(Operation[InvokeResult | None]):
    """With `unpaused`, that source is run first: on no saver, with each question answered on the spot."""

    served_by = "exploring.graphs"
    source: str
    unpaused: str | None
    thread: str
    is_async: bool
    in_memory: bool
    durability: str | None
    looks_deep: bool
    """Whether `due` is wanted, which costs a read of each subgraph."""


@dataclass(frozen=True)
class InvokeGraph(Operation[InvokeResult]):
    served_by = "exploring.graphs"
    input: Any = None
    resume: Any = None
    checkpoint: Any = None
    edit: Any = None
    only_looks: bool = False
    reopens: bool = False
    """First close the saver, open it again and compile anew."""
    is_armed: bool = False
    """The graph's mishap is yet to happen."""


@dataclass(frozen=True)
class TellAddresses(Operation[dict[str, str]]):
    """The variables through which a script finds this interpreter and this case's database."""

    served_by = "exploring.addresses"
