"""What depends on the hash seed, which is new in each process: the order of a set, or `hash()`."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from replayproof.judging.checkers.apps.outcomes import departure_fault
from replayproof.judging.deeds import deeds_of
from replayproof.judging.departures import departures, of_deeds, unordered, unordered_calls
from replayproof.judging.faults import Fault
from replayproof.judging.references import JudgedPlay, Rules
from replayproof.plays.events import Ask
from replayproof.plays.history import History


def changed_by_the_seed(play: JudgedPlay) -> Iterator[Fault]:
    """A hazard in itself. It is a violation once a restart is seen to change what is called."""
    history, references = play.history, play.references
    if not references.reseeded or history.troubles or history.has_rejection or history.unrealistic:
        return
    if history.deliveries and not history.exchanges[-1].process:
        return  # The run with restarts tells it, or the graver fault that comes of it.
    rules = play.rules.minding_the_seed()
    first, second = (run.up_to(history.turns - 1) for run in (references.approved[0], references.reseeded))
    if _calls_otherwise(history, first, second, rules):
        found = list(of_deeds(deeds_of(first, rules.generated), play.deeds, rules))
        if found:
            yield departure_fault("pause-changes-result", "violated", "seed", found, history)
    elif found := departures(first, second, deeds_of(second, rules.generated), rules, each_stop=True):
        # Which item differs first is chance, and an id must not depend on it.
        yield dataclasses.replace(
            departure_fault("pause-changes-result", "hazard", "seed", found, history), subject="hash seed"
        )


def _calls_otherwise(history: History, first: History, second: History, rules: Rules) -> bool:
    """True if the calls differ by more than their order, and neither seed alone accounts for that."""
    if any(path.startswith(("arguments", "*")) for path in rules.generated.ignore):
        return False
    made, meant = unordered_calls(history, rules), unordered_calls(first, rules)
    return made != meant and (
        meant == unordered_calls(second, rules) or _is_answered_in_another_order(history, rules)
    )


def _is_answered_in_another_order(history: History, rules: Rules) -> bool:
    shown = {given.question.identity: given.question.value for given in history.deliveries}
    for ask in history.events(Ask):
        seen = shown.get((ask.by.task, ask.index), ask.value)
        if ask.answered and seen != ask.value and unordered(seen, rules) == unordered(ask.value, rules):
            return True
    return False
