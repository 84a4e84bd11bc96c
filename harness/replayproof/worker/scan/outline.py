"""A compiled graph as plain data, so that the old code's can be carried into the new code's process."""

from __future__ import annotations

import dataclasses
import enum
from typing import Any

from langgraph.pregel import Pregel

from replayproof.worker.apps.structure import state_of
from replayproof.worker.compat.channels import (
    JOIN,
    START,
    is_state_key,
)
from replayproof.worker.scan.annotations import Shape, shape_of
from replayproof.worker.scan.code_names import CodeNames, names_in
from replayproof.worker.scan.tools import Gate, gate_of

_MAX_DEPTH = 12


@dataclasses.dataclass(eq=False)
class Node:
    code: CodeNames
    """With that of its nodes, if it is a graph."""
    routing: CodeNames
    always: set[str]
    """Nodes that a plain edge leads to."""
    maybe: set[str]
    """Nodes that a routing function, a `Command` or a `Send` may lead to."""
    deferred: bool
    is_graph: bool
    """The node is a compiled graph, rather than a function that calls some."""
    subgraphs: list[Outline]
    input: Shape | None = None
    """If it declares another input than the state."""
    gate: Gate | None = None
    guesses_routes: bool = False
    """True if it does not declare where it leads, so that `maybe` rests on the names in its code."""
    triggers: list[str] = dataclasses.field(default_factory=list)
    """The channels that start it, on which its task's id depends."""


@dataclasses.dataclass(frozen=True)
class Join:
    sources: frozenset[str]
    target: str


@dataclasses.dataclass(frozen=True)
class Key:
    shape: Shape | None
    reducer: str | None
    default: str | None
    """What a pydantic or dataclass state has in place of a value, if that is a constant."""

    @property
    def reduced(self) -> bool:
        """A write adds to its value, and it has one before any write."""
        return self.reducer is not None


@dataclasses.dataclass(eq=False)
class Outline:
    nodes: dict[str, Node]
    joins: dict[str, Join]
    """By the name of the channel that counts the arrivals."""
    keys: dict[str, Key]
    graph: Any = None
    """The live graph. It does not travel with a pickled outline."""

    @property
    def channels(self) -> set[str]:
        return {*self.keys, *(trigger for node in self.nodes.values() for trigger in node.triggers)}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "graph": None}


def outline_of(graph: Pregel[Any], _above: tuple[Any, ...] = ()) -> Outline:
    builder = getattr(graph, "builder", None)
    joins = {
        name: Join(frozenset(channel.names), name.rpartition(":")[2])
        for name, channel in graph.channels.items()
        if name.startswith(JOIN) and hasattr(channel, "names")
    }
    keys = {
        name: Key(_shape_of(channel), _reducer_of(channel), _default_of(state_of(builder), name))
        for name, channel in graph.channels.items()
        if is_state_key(name) and hasattr(channel, "from_checkpoint")
    }
    nodes = {name: _node(graph, builder, name, (*_above, graph)) for name in graph.nodes}
    return Outline(nodes, joins, keys, graph)


def _shape_of(channel: Any) -> Shape | None:
    is_topic = hasattr(channel, "accumulate")  # It holds a list of its type.
    return None if is_topic else shape_of(getattr(channel, "typ", Any))


def _reducer_of(channel: Any) -> str | None:
    reducer = getattr(channel, "operator", None) or getattr(channel, "reducer", None)
    return reducer and str(getattr(reducer, "__name__", type(reducer).__name__))


def _default_of(state: Any, key: str) -> str | None:
    fields = getattr(state, "model_fields", None) or getattr(state, "__dataclass_fields__", {})
    default = getattr(fields.get(key), "default", ...)
    return repr(default) if default is None or isinstance(default, str | int | float | enum.Enum) else None


def _node(graph: Pregel[Any], builder: Any, name: str, above: tuple[Any, ...]) -> Node:
    bound = graph.nodes[name].bound
    is_graph = isinstance(bound, Pregel)
    code, called = names_in(bound)
    inner = {
        id(found): found for found in (*called, *graph.nodes[name].subgraphs) if isinstance(found, Pregel)
    }
    subgraphs = [
        outline_of(found, above)
        for found in inner.values()
        if len(above) < _MAX_DEPTH and all(found is not parent for parent in above)
    ]
    for part in subgraphs[0].nodes.values() if is_graph and subgraphs else ():
        code.include(part.code)
        code.include(part.routing)
    node = Node(code, CodeNames(), set(), set(), False, is_graph, subgraphs, gate=gate_of(bound))
    node.triggers = list(graph.nodes[name].triggers)
    if builder is not None:
        _wire(node, builder, name, set(graph.nodes) - {START})
    return node


def _wire(node: Node, builder: Any, name: str, names: set[str]) -> None:
    spec = builder.nodes.get(name)
    node.always = {end for start, end in builder.edges if start == name} & names
    node.maybe = set(getattr(spec, "ends", None) or ()) & names
    undeclared = [node.code.texts & names] if "goto" in node.code.texts and not node.maybe else []
    for branch in builder.branches.get(name, {}).values():
        routing, _ = names_in(branch.path)
        node.routing.include(routing)
        node.maybe |= set((branch.ends or {}).values()) & names
        undeclared += [] if branch.ends else [routing.texts & names]
    # Code that spells no node's name may lead to any.
    node.maybe.update(*(spelled or names for spelled in undeclared))
    node.guesses_routes = bool(undeclared)
    node.deferred = bool(getattr(spec, "defer", False))
    given = getattr(spec, "input_schema", None) or getattr(spec, "input", None)  # Renamed in 0.6
    node.input = None if given in (None, state_of(builder)) else shape_of(given)
