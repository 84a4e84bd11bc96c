"""A generated graph and its plan, as data. Nothing has a name until it is written as source.

A node does its body and then its work, which is the one effect that it has. So a node that starts again
because it asked repeats nothing, and any work that is done twice had been finished.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class InterruptCall:
    """A question."""


@dataclass(frozen=True)
class WeakSpot:
    """The first time that a run gets here, it fails or is killed."""


@dataclass(frozen=True)
class TaskFunction:
    body: tuple[Action, ...] = ()
    retries: bool = False
    caches: bool = False


@dataclass(frozen=True)
class Tasks:
    """All are started, and then awaited in order."""

    tasks: tuple[TaskFunction, ...]


@dataclass(frozen=True)
class Tools:
    """A tool node with one tool that asks. Two would race for the answers, as the catalogue shows."""

    beside_another: bool = False


@dataclass(frozen=True)
class GraphCall:
    callee: Graph | Workflow


Action = InterruptCall | WeakSpot | Tasks | Tools | GraphCall


@dataclass(frozen=True)
class GraphNode:
    body: tuple[Action, ...] = ()
    graph: Graph | None = None
    """The node is this subgraph, and has no body or work of its own."""
    retries: bool = False
    caches: bool = False
    defers: bool = False
    breakpoint: Literal["", "before", "after"] = ""


@dataclass(frozen=True)
class Stage:
    """Chains of nodes that run side by side."""

    branches: tuple[tuple[GraphNode, ...], ...]
    exit: Literal["edge", "edges", "router", "branch", "goto"] = "edge"
    """`edge` waits for all branches, and `edges` leads on from each. A `branch` reads its node's update."""
    sends: int = 0
    """Each branch's first node is sent this many inputs."""
    loops: bool = False
    router_fails: bool = False


@dataclass(frozen=True)
class Graph:
    stages: tuple[Stage, ...]


@dataclass(frozen=True)
class Workflow:
    """An `@entrypoint`."""

    body: tuple[Action, ...]


@dataclass(frozen=True)
class Habit:
    """What the reviewer does at a pause."""

    pick: int | None = None
    """Answer only the open question at this place."""
    is_bare: bool = False
    """Where only one question is open, answer without its id."""
    idles: bool = False
    """First continue with no answer."""
    restarts: bool = False


@dataclass(frozen=True, kw_only=True)
class GraphCase:
    uses_store: bool = False
    """Otherwise `InMemorySaver`, where a fault is LangGraph's own."""
    release: Literal["first", "second", "both"] = "first"
    """With `both`, the first restart changes from one to the other."""
    habits: tuple[Habit, ...] = ()
    """Taken in turn, round and round."""
    edit_at: int | None = None
    """The pause at which `update_state` is called."""
    fork_at: int | None = None
    """Once the run has ended, it goes back to where this question was open."""
    durability: Literal["sync", "exit"] | None = None
    kills: bool = False
    has_delta: bool = False
    is_async: bool = False
    store_is_async: bool
    program: Graph | Workflow


def graph_of(*nodes: GraphNode) -> Graph:
    return Graph(tuple(Stage(((each,),)) for each in nodes))
