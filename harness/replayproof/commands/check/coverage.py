"""What of the app no run reached."""

import collections
import itertools
from collections.abc import Sequence

from replayproof.commands.check.trial import AppTrial
from replayproof.model.check import Coverage
from replayproof.plays.deeds import calls_of
from replayproof.plays.events import Started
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


def not_covered(trials: Sequence[AppTrial]) -> Coverage:
    anatomy, loaded = trials[0].anatomy, trials[0].loaded
    started = {node for trial in trials for node in trial.started}
    taken = {edge for trial in trials for edge in trial.edges}
    tools = {tool for trial in trials for tool in trial.reach.tools}
    lines = {
        file: [
            number
            for number in numbers
            if not any(number in trial.reach.lines.get(file, ()) for trial in trials)
        ]
        for file, numbers in anatomy.lines.items()
    }
    return Coverage(
        nodes=[node for node in anatomy.nodes if node not in started],
        edges=[
            f"{source} -> {target}"
            for source, target in anatomy.branches
            if (source, target) not in taken and (source in started or source.endswith("__start__"))
        ],
        tools=[tool for tool in loaded.tools if tool not in tools],
        lines={file: numbers for file, numbers in sorted(lines.items()) if numbers},
        total_nodes=len(anatomy.nodes),
        total_lines=sum(map(len, anatomy.lines.values())),
    )
