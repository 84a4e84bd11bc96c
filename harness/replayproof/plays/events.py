"""What a worker sees an app do. Every field of type `Any` is a value encoded by `wire.values`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from replayproof.confinement.refusals import Refusal
from replayproof.wire.records import Record


@dataclass(frozen=True)
class CodeLine(Record):
    file: str
    """Relative to the project."""
    number: int
    mark: str
    """A hash of the line's text and function, which stays the same when the line moves."""

    def __str__(self) -> str:
        return f"{self.file}:{self.number}"


@dataclass(frozen=True)
class Execution(Record):
    node: str
    """`sub/node` inside a subgraph."""
    task: str
    """The same whenever this task is executed again, also from checkpoints with other ids."""
    id: str
    """Different for each execution of a task."""


@dataclass(frozen=True)
class Started(Record):
    by: Execution
    step: int
    parent: str
    """The task inside which its graph runs, or nothing."""
    is_sent: bool = False
    """A `Send` or a `@task` call made it, and no edge."""
    given: int | None = None
    """A checksum of a `@task`'s arguments."""


@dataclass(frozen=True)
class Call(Record):
    """A named effect fired."""

    by: Execution
    effect: str
    arguments: Any
    """By parameter name, without the key."""
    key: Any = None
    line: CodeLine | None = None
    raised: str | None = None
    """The class of the exception that it ended with."""
    asks: bool = False
    """It reached `interrupt()` itself, so it starts whatever the answer is."""
    given: int | None = None
    """A checksum of a node's input. Its arguments are left empty, or no rejection could ever match."""
    tool: str = ""
    """The tool within which it was made."""

    @property
    def place(self) -> tuple[str, str, CodeLine | None]:
        return self.effect, self.by.node, self.line

    @property
    def has_key(self) -> bool:
        return self.key is not None and self.key != ""

    @property
    def has_failed(self) -> bool:
        """`ParentCommand` is how a tool hands over to another agent."""
        return self.raised not in (None, "ParentCommand")


@dataclass(frozen=True)
class Ask(Record):
    """`interrupt()` was reached."""

    by: Execution
    index: int
    """Among the calls of this execution, which is how LangGraph matches answers."""
    value: Any
    answered: bool = False
    answer: Any = None
    line: CodeLine | None = None
    by_library: bool = False


@dataclass(frozen=True)
class Made(Record):
    """A value came from something that could give another one next time."""

    by: Execution
    source: Literal["model", "stub"]
    value: Any
    prompt: int | None = None
    """A checksum of what the model was told."""
    calls: Any = None
    """The name and arguments of each tool call, if the model's message has several."""


@dataclass(frozen=True)
class Write(Record):
    """Something that nobody named reached out of the process."""

    by: Execution
    kind: Literal["file", "database", "request", "subprocess"]
    target: Any
    line: CodeLine
    function: str
    """What `--effect call:` would name."""
    replaces: bool = False
    """Doing it to the same target twice is as good as once."""
    only_reads: bool = False
    """By its protocol, as an HTTP GET does."""


@dataclass(frozen=True)
class Reloaded(Record):
    """What a task that ran again was given the first time, and this time."""

    by: Execution
    before: Any
    after: Any


@dataclass(frozen=True)
class Routed(Record):
    """A node returned a `Command` with a `goto`."""

    by: Execution
    nodes: list[str]


@dataclass(frozen=True)
class Doubled(Record):
    """A node returned all that a key held, or more, and the key's reducer added that to what it held."""

    by: Execution
    name: str
    before: Any
    after: Any
    is_echo: bool
    """The node passed on what it was given, so the two are not alike by chance."""


@dataclass(frozen=True)
class Invalid(Record):
    """A node stored a value that the state's schema refuses."""

    by: Execution
    name: str
    """Of the state's key. Nothing if the schema refuses the state as a whole."""


@dataclass(frozen=True)
class Invoked(Record):
    """How a generated graph was called, and what LangGraph said of it then. Questions go by their values."""

    starts: bool = False
    edits: bool = False
    is_bare: bool = False
    """The answer was sent without its question's id."""
    hangs: bool = False
    raised_in: str = ""
    """The method of the graph."""
    unanswered: Sequence[str] = ()
    """The truth: asked, and not answered since."""
    returned: Sequence[str] = ()
    """The questions in the result of `invoke`. The rest is what `get_state` said."""
    listed: Sequence[str] = ()
    next: Sequence[str] = ()
    due: Sequence[str] = ()
    """The nodes that are next, at any depth."""
    holds_the_edit: bool = False


AppEvent = Started | Call | Ask | Made | Write | Reloaded | Routed | Doubled | Invalid | Refusal | Invoked
