"""What a rehearsal makes of the scan's faults. What was seen to happen overrules what was guessed."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

from replayproof.judging.checkers.deploys.references import RehearsedPlay
from replayproof.judging.faults import Fault
from replayproof.judging.matching import unmatched
from replayproof.plays.events import Started

# Their subject is a key, a field or a type, which the error quotes if the code ahead trips over it.
_QUOTED_BY_ERRORS = ("key-missing", "key-dropped", "field-missing", "value-type")
# If there is any harm in these, a play raises or loses its answer.
_NEVER_SILENT = ("key-missing", "field-missing", "subgraph-unseen", "old-format")
# The same steps run, with a default in the place of the stored value.
_OF_VALUES = ("key-renamed", "field-renamed", "key-defaulted")


def settled(faults: Iterable[Fault], plays: Sequence[RehearsedPlay], *, got_through: bool) -> Iterator[Fault]:
    for fault in faults:
        if any(_confirms(play, fault) for play in plays):
            yield dataclasses.replace(fault.without_facts("is_guess"), verdict="violated")
        elif not (got_through and fault.facts.get("is_guess") and _is_overruled(fault, plays)):
            yield fault


def _confirms(play: RehearsedPlay, fault: Fault) -> bool:
    new = play.history
    if fault.code in _QUOTED_BY_ERRORS:
        return bool(new.raised and f"'{fault.subject}'" in new.raised.text)
    # Asking for the fresh thread plays it, so that comes last.
    if fault.code != "task-changed" or (play.rules.has_old and fault.how != "again"):
        return False
    if not (play.fresh and play.fresh.before):
        return False
    if play.rules.has_old:
        return _has_moved(play, fault.subject)
    if fault.how == "uncalled":
        return not any(started.is_sent for started in play.fresh.before.events(Started))
    return fault.how == "order" and new.runs_of(fault.subject) > play.fresh.runs_of(fault.subject)


def _has_moved(play: RehearsedPlay, task: str) -> bool:
    """True if a call of the task comes at another place before the wait, so that another gets its result."""
    before, now = (
        [started.given for started in history.before.events(Started) if started.by.node.endswith(f"/{task}")]
        if history and history.before
        else []
        for history in (play.retraced, play.fresh)
    )
    return any(given in now and now[place : place + 1] != [given] for place, given in enumerate(before))


def _is_overruled(guess: Fault, plays: Sequence[RehearsedPlay]) -> bool:
    if guess.code in _NEVER_SILENT:
        return guess.verdict == "hazard" or not any(play.history.raised for play in plays)
    rules = plays[0].rules
    # Only the arguments of a named effect show a default, and a fresh thread's input may be as stale.
    shows_values = rules.names_effects and rules.has_old and any(play.history.calls for play in plays)
    if guess.code in _OF_VALUES and not shows_values:
        return False
    if guess.code == "task-changed" and not (rules.names_effects or _calls_the_same_tasks(plays[0])):
        return False
    return all(map(_acts_as_it_should, plays))


def _calls_the_same_tasks(play: RehearsedPlay) -> bool:
    """Before the wait. Work that is no longer a task is done again, and no step shows that."""
    fresh, retraced = play.fresh, play.retraced
    if not (fresh and fresh.before and retraced and retraced.before):
        return False
    tasks = {started.by.node for started in retraced.before.events(Started) if started.is_sent}
    return tasks <= fresh.before.steps.keys()


def _acts_as_it_should(play: RehearsedPlay) -> bool:
    """True if the new code does what the old code does, or without that what a fresh thread does."""
    new, reference = play.history, play.old if play.rules.has_old else play.fresh
    if reference is None or new.raised or len(new.calls) != len(reference.calls):
        return False
    if unmatched(new.calls, reference.calls, play.lenient(reference)):
        return False
    return play.rules.names_effects or new.steps == reference.steps
