"""How the graph's nodes lead to one another, and so why a task ran."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from replayproof.plays.events import AppEvent, Routed, Started


@dataclass(frozen=True)
class Wiring:
    edges: frozenset[tuple[str, str]] = frozenset()
    """The fixed ones."""
    routers: Mapping[str, list[str] | None] = field(default_factory=dict)
    """By node, where its routers can lead. `None` if one does not say."""

    def fixed_path(self, source: str, target: str) -> list[str]:
        """From one node to another by fixed edges alone, in the graph that holds both. Empty if none."""
        ours, theirs = source.split("/"), target.split("/")
        depth = next(
            (at for at, (one, other) in enumerate(zip(ours, theirs, strict=False), 1) if one != other), 0
        )
        start, goal = "/".join(ours[:depth]), "/".join(theirs[:depth])
        paths, seen = [[start]], {start}
        for path in paths if depth else ():
            if path[-1] == goal:
                return path
            onward = sorted({after for before, after in self.edges if before == path[-1]} - seen)
            seen.update(onward)
            paths += [[*path, node] for node in onward]
        return []


class Lineage:
    """The tasks of one request."""

    def __init__(self, events: Iterable[AppEvent], wiring: Wiring) -> None:
        self._wiring = wiring
        self._tasks: dict[str, Started] = {}
        self._gotos: dict[str, list[str]] = {}
        for event in events:
            if isinstance(event, Started):
                self._tasks[event.by.task] = event
            elif isinstance(event, Routed):
                self._gotos[event.by.task] = event.nodes

    def where_they_part(self, one: str, other: str) -> tuple[Started, Started] | None:
        """The outermost tasks around these two that are not the same."""
        pairs = zip(self._from_the_top(one), self._from_the_top(other), strict=False)
        return next((pair for pair in pairs if pair[0] != pair[1]), None)

    def leads_to(self, first: Started, second: Started) -> bool:
        """True if `second` can be traced back to `first`, as a loop's next round can."""
        causes = [second]
        for step in range(second.step - 1, first.step - 1, -1):
            earlier = [
                task for task in self._tasks.values() if (task.parent, task.step) == (first.parent, step)
            ]
            found = [cause for task in causes for cause in self._causes(task, earlier)]
            causes = list(dict.fromkeys(found))
        return first in causes

    def _causes(self, task: Started, earlier: list[Started]) -> list[Started]:
        """Those that are known to lead here. Failing that, those that may, and failing that, all."""
        node, wiring = task.by.node, self._wiring
        known = [
            source
            for source in earlier
            if (source.by.node, node) in wiring.edges
            or node.rpartition("/")[2] in self._gotos.get(source.by.task, ())
            or node in (wiring.routers.get(source.by.node) or ())
        ]
        return (
            known
            or [source for source in earlier if wiring.routers.get(source.by.node, ()) is None]
            or earlier
        )

    def _from_the_top(self, task: str) -> list[Started]:
        started = self._tasks.get(task)
        return [*self._from_the_top(started.parent), started] if started else []
