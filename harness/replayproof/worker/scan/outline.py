"""A compiled graph as plain data, so that the old code's can be carried into the new code's process."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Iterable
from typing import Any

from langgraph.pregel import Pregel

from replayproof.worker.compat.channels import (
    JOIN,
    START,
    is_state_key,
)
from replayproof.worker.scan.annotations import Shape, shape_of
from replayproof.worker.scan.code_facts import CodeFacts
from replayproof.worker.scan.code_reading import read_code
from replayproof.worker.scan.field_use import FieldUse
from replayproof.worker.scan.tools import Gate, gate_of

_MAX_DEPTH = 12


@dataclasses.dataclass(eq=False)
class Node:
    code: CodeFacts
    routing: list[CodeFacts]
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

    def may_write(self, key: str) -> bool:
        # A routing function counts, because it fills the input of the nodes it sends to.
        return any(key in facts.mentions for facts in (self.code, *self.routing))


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


def state_of(builder: Any) -> Any:
    return getattr(builder, "state_schema", None) or getattr(builder, "schema", None)  # Renamed in 0.5


def _default_of(state: Any, key: str) -> str | None:
    fields = getattr(state, "model_fields", None) or getattr(state, "__dataclass_fields__", {})
    default = getattr(fields.get(key), "default", ...)
    return repr(default) if default is None or isinstance(default, str | int | float | enum.Enum) else None


def _node(graph: Pregel[Any], builder: Any, name: str, above: tuple[Any, ...]) -> Node:
    bound = graph.nodes[name].bound
    is_graph = isinstance(bound, Pregel)
    code, called = (CodeFacts(), []) if name == START or is_graph else read_code(bound)
    found = [bound] if is_graph else [*called, *graph.nodes[name].subgraphs]
    inner = {id(each): each for each in found if isinstance(each, Pregel) and len(above) < _MAX_DEPTH}
    subgraphs = [outline_of(each, above) for each in inner.values() if all(each is not up for up in above)]
    if is_graph and subgraphs:
        code = _as_one_node(subgraphs[0])
    names = set(graph.nodes) - {START}
    if builder is None:
        return Node(code, [], set(), set(), False, is_graph, subgraphs)
    spec = builder.nodes.get(name)
    maybe = set(getattr(spec, "ends", None) or ())
    if code.jumps and not maybe:
        maybe = _destinations(code, names)
    routing = []
    for branch in builder.branches.get(name, {}).values():
        facts, _ = read_code(branch.path)
        routing.append(facts)
        maybe |= set(branch.ends.values()) if branch.ends else _destinations(facts, names)
    always = {end for start, end in builder.edges if start == name}
    deferred = bool(getattr(spec, "defer", False))
    given = getattr(spec, "input_schema", None) or getattr(spec, "input", None)  # Renamed in 0.6
    shape = None if given in (None, state_of(builder)) else shape_of(given)
    return Node(
        code, routing, always & names, maybe & names, deferred, is_graph, subgraphs, shape, gate_of(bound)
    )


def _destinations(code: CodeFacts, names: set[str]) -> set[str]:
    return names if code.returns_unseen else code.mentions & names


def _as_one_node(inner: Outline) -> CodeFacts:
    """What a subgraph asks of its parent's state, and may give back."""
    parts = [facts for node in inner.nodes.values() for facts in (node.code, *node.routing)]
    mentions = _union(facts.mentions for facts in parts)
    first = [inner.nodes[name].code for name in inner.nodes[START].always] if START in inner.nodes else []
    return CodeFacts(
        reads=_union(facts.reads for facts in parts),
        indexes=_union(facts.indexes for facts in parts) - mentions,
        needs=_union(facts.needs for facts in first) - mentions,
        mentions=mentions,
        tools={name: tool for facts in parts for name, tool in facts.tools.items()},
        fields=FieldUse.of_all(facts.fields for facts in parts),
        jumps=any(facts.jumps for facts in parts),
        reads_unseen=any(facts.reads_unseen for facts in parts),
        returns_unseen=any(node.code.returns_unseen for node in inner.nodes.values()),
        calls_unseen=True,
    )


def _union(sets: Iterable[set[str]]) -> set[str]:
    return set().union(*sets)
