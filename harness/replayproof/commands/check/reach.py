"""What a play has reached of the app."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence, Set

from replayproof.judging.deeds import calls_of
from replayproof.plays.events import Ask, Started
from replayproof.plays.history import History


@dataclasses.dataclass(frozen=True)
class Reach:
    lines: Set[tuple[str, int]] = frozenset()
    tools: Set[str] = frozenset()
    nodes: Set[str] = frozenset()
    edges: Set[tuple[str, str]] = frozenset()
    calls: Set[tuple[str, str | None, bool]] = frozenset()
    """The effect of each, what it raised, and whether it had a key."""
    asked: Set[tuple[str, str | None]] = frozenset()
    """The node and line of each question."""
    decided: Set[tuple[str, bool]] = frozenset()
    """The site of each question that was answered, and whether with a rejection."""

    @classmethod
    def of(cls, history: History, lines: Iterable[tuple[str, int]], tools: Iterable[str]) -> "Reach":
        questions = (question for stop in history.stops if stop.waits for question in stop.questions)
        breakpoints = [question.node for question in questions if question.kind != "interrupt"]
        return cls(
            lines=frozenset(lines),
            tools=frozenset(tools),
            nodes=set(history.nodes),
            edges=set(_edges(history)),
            calls={(call.event.effect, call.event.raised, call.event.has_key) for call in calls_of(history)},
            asked={(ask.by.node, str(ask.line) if ask.line else None) for ask in history.events(Ask)}
            | {(node, None) for nodes in breakpoints for node in nodes.split(", ")},
            decided={
                (given.question.site, given.rejects)
                for given in history.deliveries
                if not given.answer.change
            },
        )

    @classmethod
    def pooled(cls, reaches: Sequence["Reach"]) -> "Reach":
        columns = zip(*(vars(reach).values() for reach in reaches), strict=True)
        return cls(*(frozenset().union(*column) for column in columns))


def _edges(history: History) -> Iterator[tuple[str, str]]:
    """An edge counts as taken if its target ran in the step after its source."""
    runs: dict[tuple[int, int, str], dict[int, set[str]]] = {}
    for moment in history.each(Started):
        started, exchange = moment.event, moment.exchange
        steps = runs.setdefault((exchange.turn, exchange.branch, started.parent), {})
        steps.setdefault(started.step, set()).add(started.by.node)
    for steps in runs.values():
        rounds = [steps[step] for step in sorted(steps)]
        graph, slash, _ = min(rounds[0]).rpartition("/")
        end = [] if history.end.waits or history.end.raised else [{f"{graph}{slash}__end__"}]
        for sources, targets in itertools.pairwise([{f"{graph}{slash}__start__"}, *rounds, *end]):
            yield from itertools.product(sources, targets)
