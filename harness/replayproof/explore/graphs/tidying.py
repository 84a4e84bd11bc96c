"""Makes any case a valid one, so that generating and shrinking need not take care."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from replayproof.explore.graphs.program import (
    Action,
    Graph,
    GraphCall,
    GraphCase,
    GraphNode,
    InterruptCall,
    Stage,
    TaskFunction,
    Tasks,
    WeakSpot,
    Workflow,
    graph_of,
)
from replayproof.explore.shrinking import parts


def tidied(case: GraphCase) -> GraphCase:
    program = _program(case.program) or graph_of(GraphNode())
    within = list(parts(program))
    has_mishap = any(each == WeakSpot() or (isinstance(each, Stage) and each.router_fails) for each in within)
    # A cache that answers in a fork's place spares its question, as it is meant to.
    caches_a_question = any(
        isinstance(each, GraphNode | TaskFunction) and each.caches and each.body for each in within
    )
    restarts, kills = any(each.restarts for each in case.habits), case.kills and has_mishap
    # A script that takes several processes opens the store, wherever the fault lies.
    opens_store = case.uses_store or restarts or kills
    return replace(
        case,
        program=program,
        release="first" if case.release == "both" and not (case.uses_store and restarts) else case.release,
        edit_at=case.edit_at if isinstance(program, Graph) and case.fork_at is None else None,
        fork_at=None if caches_a_question else case.fork_at,
        kills=kills,
        is_async=case.store_is_async if opens_store else case.is_async,
    )


def _program(program: Graph | Workflow) -> Graph | Workflow | None:
    return _graph(program) if isinstance(program, Graph) else Workflow(_body(program.body))


def _graph(graph: Graph) -> Graph | None:
    filled = [
        replace(stage, branches=branches)
        for stage in graph.stages
        if (branches := tuple(tuple(map(_node, each)) for each in stage.branches if each))
    ]
    stages: list[Stage] = []
    for stage, following in itertools.zip_longest(filled, filled[1:]):
        can_send = not stages or stages[-1].exit in ("router", "branch", "goto")
        stages.append(_stage(stage if can_send else replace(stage, sends=0), following))
    return Graph(tuple(stages)) if stages else None


def _stage(stage: Stage, following: Stage | None) -> Stage:
    """No node may be triggered twice with one input, or its work could not be told from a repeat."""
    plain = Stage(stage.branches, sends=stage.sends)
    if stage.branches[1:]:
        lengths = {len(each) for each in stage.branches}
        waits = following is not None and all(each[0].defers for each in following.branches)
        is_even = not any(node.defers for each in stage.branches for node in each) and (
            len(lengths) == 1 or waits
        )
        return replace(plain, exit="edges") if stage.exit == "edges" and following and is_even else plain
    (branch,) = stage.branches
    if stage.sends and not branch[1:]:
        return plain
    loops = stage.loops and not stage.sends and not branch[-1].graph and not branch[-1].caches
    needs_router = loops or stage.router_fails or bool(following and following.sends)
    way = stage.exit
    if way in ("edge", "edges"):
        way = "router" if needs_router else "edge"
    elif branch[-1].graph or (way == "goto" and stage.router_fails) or (way == "branch" and loops):
        way = "router"
    return replace(stage, exit=way, loops=loops)


def _node(node: GraphNode) -> GraphNode:
    if graph := node.graph and _graph(node.graph):
        return replace(node, body=(), graph=graph, caches=False)
    body = _body(node.body)
    return replace(node, body=body, graph=None, caches=node.caches and _only_asks(body))


def _body(body: tuple[Action, ...]) -> tuple[Action, ...]:
    return tuple(kept for action in body for kept in _action(action))


def _action(action: Action) -> Iterator[Action]:
    match action:
        case Tasks():
            tasks = (replace(each, body=_body(each.body)) for each in action.tasks)
            if kept := tuple(replace(each, caches=each.caches and _only_asks(each.body)) for each in tasks):
                yield Tasks(kept)
        case GraphCall():
            if callee := _program(action.callee):
                yield GraphCall(callee)
        case _:
            yield action


def _only_asks(body: tuple[Action, ...]) -> bool:
    """A cache may skip its node, so work inside could be missing with no fault."""
    return all(isinstance(each, InterruptCall | WeakSpot) for each in body)
