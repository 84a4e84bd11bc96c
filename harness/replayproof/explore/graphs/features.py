"""What a generated case uses, in words."""

from collections.abc import Iterator
from typing import Any

from replayproof.explore.graphs.program import (
    Graph,
    GraphCall,
    GraphCase,
    GraphNode,
    Habit,
    InterruptCall,
    Stage,
    TaskFunction,
    Tasks,
    Tools,
    WeakSpot,
    Workflow,
)
from replayproof.explore.search import SWITCH, THE_STORE
from replayproof.explore.shrinking import parts

_EXITS = {
    "router": "a router",
    "branch": "a router",
    "goto": "Command(goto)",
    "edges": "a join without a barrier",
}


def features(case: GraphCase) -> frozenset[str]:
    """A feature comes with those that it can shrink to: a called subgraph is also a subgraph."""
    return frozenset(filter(None, (name for part in parts(case) for name in _of(part))))


def _of(part: Any) -> Iterator[str]:
    if isinstance(part, GraphNode | TaskFunction | Workflow):
        yield "several questions in one task" * (
            sum(isinstance(each, InterruptCall | Tools) for each in part.body) > 1
        )
    if isinstance(part, GraphNode | TaskFunction):
        yield from ("a retry policy" * part.retries, "a cache policy" * part.caches)
    match part:
        case GraphCase():
            yield from (THE_STORE * part.uses_store, "async" * part.is_async, "a kill" * part.kills)
            yield from ("an edit" * (part.edit_at is not None), "a fork" * (part.fork_at is not None))
            yield SWITCH * (part.release == "both")
            yield f'durability="{part.durability}"' * bool(part.durability)
            yield "a delta channel" * part.has_delta
        case Habit():
            yield from ("answers one at a time" * (part.pick is not None), "a bare answer" * part.is_bare)
            yield from ("continuing with no answer" * part.idles, "a restart" * part.restarts)
        case Stage():
            yield from ("parallel work" * bool(part.branches[1:] or part.sends), "Send" * bool(part.sends))
            yield from (_EXITS.get(part.exit, ""), "a loop" * part.loops)
            yield from ["a failing router", "a failure"] * part.router_fails
        case GraphNode():
            yield from ("a deferred node" * part.defers, "a breakpoint" * bool(part.breakpoint))
            yield from _of_subgraph(part.graph) if part.graph else ()
        case GraphCall():
            yield from ("a called subgraph", *_of_subgraph(part.callee))
        case Tasks():
            yield from ("a task", "parallel work" * bool(part.tasks[1:]))
        case Workflow():
            yield "an entrypoint"
        case Tools():
            yield "a tool node"
        case WeakSpot():
            yield "a failure"


def _of_subgraph(graph: Graph | Workflow) -> Iterator[str]:
    yield "a subgraph"
    yield "a nested subgraph" * (sum(isinstance(each, Graph | Workflow) for each in parts(graph)) > 1)
