"""Watching a user's app in a worker. Every field of type `Any` is encoded by `wire.values`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from replayproof.wire.records import Operation, Record
from replayproof.wire.uses import Use


class EffectKind(NamedTuple):
    form: str
    """As the user writes it."""
    target: str
    """A pattern for what follows the colon."""
    wraps: bool
    """It is seen as it ends, so it can be stubbed and can be made to fail."""


# Each is watched by the module of its name in `worker.apps.effect_kinds`.
EFFECT_KINDS = {
    "node": EffectKind("node:NAME", r".+", wraps=False),
    "tool": EffectKind("tool:NAME", r".+", wraps=True),
    "call": EffectKind("call:module.function", r"[^\W\d]\w*(\.[^\W\d]\w*)+", wraps=True),
}
BLOCKED = "the app's own lock"
"""What a worker says it is held at while the user's door keeps it waiting."""
FIRST_WRITE = "before:write"
"""The point at which a server in a race has read its own tables, and is about to change one."""


@dataclass(frozen=True)
class Watch(Operation[None]):
    """Before the app is imported."""

    served_by = "apps.watching"
    keys: dict[str, str | None]
    """Each watched effect, with the path of its idempotency key if it names one."""
    stubs: Any
    through: str | None = None
    days_later: int = 0
    covers: bool = False
    """Note which lines of the project run."""


@dataclass(frozen=True)
class BeginWatching(Operation[None]):
    """Once the graph is loaded."""

    served_by = "apps.watching"
    drives_async: bool = False
    """Even if no node looks async."""


@dataclass(frozen=True)
class BeginSearchPlay(Operation[None]):
    """A generated value may make the app sleep or loop for long, so both are cut short from now on."""

    served_by = "apps.watching"
    stubs: Any
    """Of further tools."""


@dataclass(frozen=True)
class Reached(Record):
    lines: list[tuple[str, int]]
    tools: list[str]


@dataclass(frozen=True)
class ListReached(Operation[Reached]):
    served_by = "apps.watching"


@dataclass(frozen=True)
class QuestionSite(Record):
    """A place at which the graph can wait for a person."""

    node: str
    line: str | None = None
    """Of the call of `interrupt()`, if that is in the project."""
    is_breakpoint: bool = False
    is_in_library_node: bool = False
    """Then `node` is only the likeliest of the library's nodes to ask."""


@dataclass(frozen=True)
class FrailSaver(Record):
    """A saver of the app's own that would lose its threads, and that no server replaces."""

    name: str
    flaw: Literal["memory", "relative path"]
    line: Any
    """A `CodeLine`, if it is made in the project."""


@dataclass(frozen=True)
class Anatomy(Record):
    """All that a run could reach."""

    nodes: dict[str, str | None]
    """`file:line` by name, which is `sub/node` inside a subgraph."""
    branches: list[list[str]]
    """The source and target of each conditional edge."""
    lines: dict[str, list[int]]
    """Within functions, by file."""
    is_async: bool
    has_state: bool
    edges: list[list[str]]
    """The source and target of each fixed edge."""
    routers: dict[str, list[str] | None]
    """By node, where its routers can lead. `None` if one does not say."""
    router_lines: dict[str, list[str]]
    """By node, where the functions of its routers begin."""
    questions: list[QuestionSite]
    frail_saver: FrailSaver | None
    door_offers: list[str]
    """The methods of the app's door, and `interrupt_id` if its `resume` takes that."""


@dataclass(frozen=True)
class Dissect(Operation[Anatomy]):
    served_by = "apps.anatomy"
    files: list[str]


@dataclass(frozen=True)
class Proposals(Record):
    """In plain JSON."""

    inputs: list[Any]
    """The likeliest first."""
    context: Any
    """`None` unless the context has a field with no default."""
    tool_results: dict[str, Any]
    """By name, for each tool whose annotation or code says what it returns, unless that is plain text."""
    schema: Any
    """Of the input. A dict that it leaves open has the keys that the code reads."""
    state_schema: Any
    uses: list[Use]


@dataclass(frozen=True)
class ProposeInputs(Operation[Proposals]):
    served_by = "apps.schemas"


@dataclass(frozen=True)
class FindFunctions(Operation[None]):
    """Fails, saying why, unless each of the user's `file.py:function` or `module:function` is there."""

    served_by = "apps.expectations"
    names: list[str]
