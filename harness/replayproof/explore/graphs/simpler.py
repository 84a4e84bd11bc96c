"""Simpler graphs and plans. Rewrites lead to the plainest form, so that one fault has one shrunk case."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from replayproof.explore.graphs.program import (
    Action,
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
    graph_of,
)
from replayproof.explore.graphs.tidying import tidied
from replayproof.explore.shrinking import parts, variants


def simpler(case: GraphCase) -> Iterator[GraphCase]:
    for each in variants(case, _rewrites):
        yield tidied(each)
        if each.program != case.program:
            # With a question less before it, the same pause has a lower number.
            if case.edit_at:
                yield tidied(replace(each, edit_at=case.edit_at - 1))
            if case.fork_at:
                yield tidied(replace(each, fork_at=case.fork_at - 1))
            if case.habits[1:]:
                yield tidied(replace(each, habits=case.habits[1:] + case.habits[:1]))


def _rewrites(part: Any) -> Iterator[Any]:
    match part:
        case GraphCase():
            yield from [replace(part, release="second")] * (part.release == "both")
            yield from [replace(part, edit_at=0)] * bool(part.edit_at)
            yield from [replace(part, fork_at=0)] * bool(part.fork_at)
        case Habit() if part.pick:
            yield replace(part, pick=0)
        case Graph() | Workflow():
            yield from _programs(part)
        case Stage():
            yield from _stages(part)
        case GraphNode():
            yield from _nodes(part)
        case WeakSpot() | Tools():
            yield InterruptCall()
        case (InterruptCall() | WeakSpot() | Tasks() | Tools() | GraphCall(), *_):
            for index, action in enumerate(part):
                yield from ((*part[:index], *each, *part[index + 1 :]) for each in _inlined(action))
        case (Stage(), *_):
            for index, stage in enumerate(part):
                yield from ((*part[:index], *each, *part[index + 1 :]) for each in _unrolled(stage))


def _programs(program: Graph | Workflow) -> Iterator[Graph | Workflow]:
    inner = [each for each in parts(program) if isinstance(each, Graph)]
    yield from (each for each in inner if each is not program)
    if isinstance(program, Workflow):
        yield graph_of(GraphNode(program.body))
        yield from (each for each in parts(program.body) if isinstance(each, Workflow))


def _stages(stage: Stage) -> Iterator[Stage]:
    if stage.sends:
        yield replace(stage, sends=0, branches=stage.branches * 2)
    if stage.exit in ("branch", "goto"):
        yield replace(stage, exit="router")
    if stage.router_fails:
        *before, last = stage.branches[0]
        yield replace(
            stage, router_fails=False, branches=((*before, replace(last, body=(*last.body, WeakSpot()))),)
        )


def _nodes(node: GraphNode) -> Iterator[GraphNode]:
    if node.breakpoint:
        yield replace(node, breakpoint="", body=(InterruptCall(), *node.body))
    for action in node.body:
        if isinstance(action, GraphCall) and isinstance(action.callee, Graph):
            yield replace(node, body=(), graph=action.callee)
    for each in parts(node.graph):
        if isinstance(each, GraphNode):
            yield replace(node, body=each.body, graph=each.graph)


def _inlined(action: Action) -> Iterator[tuple[Action, ...]]:
    inner = [
        each.body
        for each in parts(action)
        if isinstance(each, TaskFunction | GraphNode | Workflow) and each.body
    ]
    yield from inner
    if isinstance(action, Tasks) and action.tasks[1:]:
        yield tuple(Tasks((each,)) for each in action.tasks)


def _unrolled(stage: Stage) -> Iterator[tuple[Stage, ...]]:
    """The same nodes one after the other; a subgraph's stages in its place; tasks as parallel nodes."""
    nodes = [node for branch in stage.branches for node in branch]
    if nodes[1:] and not stage.loops:
        yield (*graph_of(*nodes[:-1]).stages, replace(stage, branches=((nodes[-1],),)))
    if len(nodes) == 1 and nodes[0].graph:
        yield nodes[0].graph.stages
    for action in nodes[0].body if len(nodes) == 1 else ():
        if isinstance(action, Tasks):
            rest = GraphNode(tuple(each for each in nodes[0].body if each is not action))
            branches = tuple((GraphNode(each.body, retries=each.retries),) for each in action.tasks)
            yield (replace(stage, branches=(*branches, (rest,))),)
