"""Random graphs and plans.

Each case first draws the few features that it may use. A known fault then hides another only in the cases
that have the features of both.
"""

import random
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
)
from replayproof.explore.graphs.tidying import tidied
from replayproof.explore.search import TWO_RELEASES

# How often a case may use each, and the ability that it takes.
_FEATURES = {
    "parallel": (0.65, ""),
    "subgraphs": (0.45, ""),
    "calls": (0.4, ""),
    "tasks": (0.4, "functional-api"),
    "entrypoints": (0.2, "functional-api"),
    "tools": (0.12, "tool-node"),
    "routers": (0.4, ""),
    "gotos": (0.25, ""),
    "sends": (0.25, ""),
    "loops": (0.2, ""),
    "deferring": (0.2, "deferred-nodes"),
    "breakpoints": (0.2, ""),
    "retries": (0.15, "durability"),  # Before that, the argument had another name.
    "caches": (0.12, "durability"),
    "delta": (0.15, "delta-channel"),
    "mishap": (0.45, ""),
    "kills": (0.3, "durable"),
    "one at a time": (0.65, ""),
    "bare answers": (0.4, ""),
    "idling": (0.2, ""),
    "restarts": (0.25, "durable"),
    "edit": (0.1, ""),
    "fork": (0.15, ""),
}
_DEEPEST = 3


def generate(rng: random.Random, abilities: frozenset[str]) -> GraphCase:
    return tidied(_GraphGenerator(rng, abilities).case())


class _GraphGenerator:
    def __init__(self, rng: random.Random, abilities: frozenset[str]) -> None:
        self._rng, self._abilities = rng, abilities
        drawn = {name for name, (share, _) in _FEATURES.items() if rng.random() < share}
        self._features = {name for name in drawn if _FEATURES[name][1] in ("", *abilities)}
        self._room = rng.randint(3, 10)
        """How many more nodes and tasks it should have."""
        self._has_mishap = False

    def case(self) -> GraphCase:
        rng, switches = self._rng, TWO_RELEASES in self._abilities
        program = self._callee(0)
        modes: list[Any] = [None, "sync", "exit"] if "durability" in self._abilities else [None]
        count = rng.randint(1, 3)
        switch = rng.randrange(count) if switches else None
        return GraphCase(
            uses_store=True,
            release="both" if switches else "first",
            habits=tuple(self._habit(restarts=place == switch) for place in range(count)),
            edit_at=rng.randint(0, 2) if "edit" in self._features else None,
            fork_at=rng.randint(0, 2) if "fork" in self._features else None,
            durability=rng.choice(modes),
            kills="kills" in self._features,
            has_delta="delta" in self._features,
            store_is_async="async" in self._abilities,
            program=program,
        )

    def _habit(self, *, restarts: bool) -> Habit:
        return Habit(
            pick=self._rng.randint(0, 2) if self._uses("one at a time", 0.8) else None,
            is_bare=self._uses("bare answers", 0.8),
            idles=self._uses("idling", 0.6),
            restarts=restarts or self._uses("restarts", 0.6),
        )

    def _uses(self, feature: str, share: float) -> bool:
        return feature in self._features and self._rng.random() < share

    def _takes_mishap(self, share: float) -> bool:
        takes = not self._has_mishap and self._uses("mishap", share)
        self._has_mishap |= takes
        return takes

    def _callee(self, depth: int) -> Graph | Workflow:
        return Workflow(self._body(depth, 2)) if self._uses("entrypoints", 0.6) else self._graph(depth)

    def _graph(self, depth: int) -> Graph:
        stages = [self._stage(depth)]
        while self._room > 0 and len(stages) < 4 and self._rng.random() < (0.5 if depth else 0.85):
            stages.append(self._stage(depth))
        if stages[-1].router_fails:  # So that there is something to lose.
            stages.append(Stage(((GraphNode(),),)))
        return Graph(tuple(stages))

    def _stage(self, depth: int) -> Stage:
        rng = self._rng
        width = rng.choice((2, 2, 3)) if self._room > 0 and self._uses("parallel", 0.6) else 1
        lengths = [rng.choice((1, 1, 1, 2)) for _ in range(width)]
        self._room -= sum(lengths)
        exits: list[Any] = ["edge", "edges"]
        exits += ["router", "branch"] * ("routers" in self._features) + ["goto"] * 2 * (
            "gotos" in self._features
        )
        return Stage(
            tuple(tuple(self._node(depth) for _ in range(length)) for length in lengths),
            exit=rng.choice(exits),
            sends=2 if self._uses("sends", 0.5 / width) else 0,
            loops=self._uses("loops", 0.5),
            router_fails=width == 1 and "routers" in self._features and self._takes_mishap(0.6),
        )

    def _node(self, depth: int) -> GraphNode:
        is_graph = self._nests("subgraphs", 0.4, depth)
        return GraphNode(
            body=() if is_graph else self._body(depth, 0),
            graph=self._graph(depth + 1) if is_graph else None,
            retries=self._uses("retries", 0.6),
            caches=self._uses("caches", 0.5),
            defers=self._uses("deferring", 0.35),
            breakpoint=self._rng.choice(("before", "after")) if self._uses("breakpoints", 0.3) else "",
        )

    def _body(self, depth: int, least: int) -> tuple[Action, ...]:
        length = max(least, self._rng.choices((0, 1, 2, 3), (30, 42, 22, 6))[0])
        body = [self._action(depth) for _ in range(length)]
        if self._takes_mishap(0.3):
            body.insert(self._rng.randint(0, len(body)), WeakSpot())
        return tuple(body)

    def _action(self, depth: int) -> Action:
        if self._nests("calls", 0.4, depth):
            return GraphCall(self._callee(depth + 1))
        if self._nests("tasks", 0.5, depth):
            count = self._rng.choice((1, 2)) if "parallel" in self._features else 1
            self._room -= count
            return Tasks(tuple(self._task(depth + 1) for _ in range(count)))
        return Tools(self._rng.random() < 0.5) if self._uses("tools", 0.5) else InterruptCall()

    def _task(self, depth: int) -> TaskFunction:
        body = self._body(depth, 0) if self._rng.random() < 0.6 else ()
        return TaskFunction(body, self._uses("retries", 0.5), self._uses("caches", 0.5))

    def _nests(self, feature: str, share: float, depth: int) -> bool:
        return depth < _DEEPEST and self._room > -2 and self._uses(feature, share)
