"""What of the app no run reached."""

import collections
import itertools
from collections.abc import Callable, Iterable, Sequence

from replayproof.commands.check.trial import AppTrial
from replayproof.judging.deeds import calls_of
from replayproof.model.check import Coverage
from replayproof.plays.events import Ask, Started
from replayproof.plays.history import History


def note_reach(trial: AppTrial, history: History) -> None:
    """An edge counts as taken if its target ran in the step after its source."""
    steps: dict[tuple[int, int, str], dict[int, set[str]]] = collections.defaultdict(dict)
    for moment in history.each(Started):
        started, exchange = moment.event, moment.exchange
        trial.started.add(started.by.node)
        steps[exchange.turn, exchange.branch, started.parent].setdefault(started.step, set()).add(
            started.by.node
        )
    has_ended = not history.end.waits and not history.end.raised
    for by_step in steps.values():
        rounds = [by_step[step] for step in sorted(by_step)]
        graph, slash, _ = min(rounds[0]).rpartition("/")
        rounds = [{f"{graph}{slash}__start__"}, *rounds, *[{f"{graph}{slash}__end__"}] * has_ended]
        for sources, targets in itertools.pairwise(rounds):
            trial.edges.update(itertools.product(sources, targets))
    for call in (each.event for each in calls_of(history)):
        trial.fired.setdefault(call.effect, set()).add((call.raised, call.has_key))
    asks = (moment.event for moment in history.each(Ask))
    trial.asked.update((ask.by.node, str(ask.line) if ask.line else None) for ask in asks)
    for stop in filter(None, (exchange.stop for exchange in history.exchanges)):
        other = [question for question in stop.questions if question.kind != "interrupt" and stop.waits]
        trial.asked.update((node, None) for question in other for node in question.node.split(", "))
    trial.decided.update((given.question.site, given.rejects) for given in history.deliveries)


def not_covered(trials: Sequence[AppTrial], limits: list[str]) -> Coverage:
    """In a check of several graphs, a node's name starts with its graph's."""

    def of_all(names: Callable[[AppTrial], Iterable[str]]) -> list[str]:
        return list(
            dict.fromkeys(
                f"{each.graph}: " * bool(each.graph) + name for each in trials for name in names(each)
            )
        )

    nodes, started = of_all(lambda each: each.anatomy.nodes), set(of_all(lambda each: each.started))
    taken = set(of_all(lambda each: map(" -> ".join, each.edges)))
    edges = of_all(
        lambda each: (" -> ".join(edge) for edge in each.anatomy.branches if _is_reached(edge[0], each))
    )
    statements = {file: numbers for trial in trials for file, numbers in trial.anatomy.lines.items()}
    tools = {tool for trial in trials for tool in trial.reach.tools}
    lines = {
        file: [
            number
            for number in numbers
            if not any(number in trial.reach.lines.get(file, ()) for trial in trials)
        ]
        for file, numbers in statements.items()
    }
    return Coverage(
        nodes=[node for node in nodes if node not in started],
        edges=[edge for edge in edges if edge not in taken],
        tools=sorted({tool for trial in trials for tool in trial.loaded.tools} - tools),
        lines={file: numbers for file, numbers in sorted(lines.items()) if numbers},
        total_nodes=len(nodes),
        total_lines=sum(map(len, statements.values())),
        limits=limits,
    )


def _is_reached(node: str, trial: AppTrial) -> bool:
    """The edges of a node that never ran go without saying."""
    return node in trial.started or node == "__start__"
