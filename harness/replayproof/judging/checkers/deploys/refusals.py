"""A result that confinement may have caused leaves the thread unproven, and is no finding about the app."""

from __future__ import annotations

from replayproof.confinement.refusals import Refusal
from replayproof.judging.checkers.deploys.course import Course
from replayproof.judging.checkers.deploys.culprits import WITNESSED
from replayproof.judging.checkers.deploys.harms import Harm, Takes, sound

_OF_THE_ANSWER = ("answer-ignored", "answer-misdirected", "question-differs")


def sifted(takes: Takes, harms: list[Harm]) -> list[Harm]:
    """The harms that stand, and the refusal in the place of the others."""
    standing, errors = [], []
    for harm in harms:
        if refused := _may_have_caused(takes, harm):
            errors.append(Harm("unproven", "inconclusive/refused", f"a play was {refused}"))
        else:
            standing.append(harm)
    return list(dict.fromkeys([*standing, *errors]))


def _may_have_caused(takes: Takes, harm: Harm) -> str | None:
    old, new = takes.old, takes.new
    if harm.code == "effects-differ/unwitnessed" and not (old.refused or new.refused):
        # It is the fresh thread that would have told whether the change is meant.
        witnesses = [takes.fresh, takes.fresh and takes.retraced]
        return next((course.refused[-1] for course in witnesses if course and course.refused), None)
    if harm.code in ("wait-lost", "key-changed", "inconclusive/refused") or not (old.refused or new.refused):
        return None
    if harm.code in _OF_THE_ANSWER and all(map(_is_refused_only_later, (old, new))):
        return None
    one_sided = [
        refusal
        for refusal in (*old.refused, *new.refused)
        if refusal not in old.refused or refusal not in new.refused
    ]
    if not one_sided and not old.raised:
        # Both codes got over the same refusals, as they do over telemetry that cannot be sent.
        fresh = sound(takes.fresh) if harm.status == "blocked" and harm.code in WITNESSED else None
        if harm.status == "warning" or (fresh and set(new.refused) <= set(fresh.refused)):
            return None
    return (one_sided or new.refused or old.refused)[-1]


def _is_refused_only_later(course: Course) -> bool:
    """Whether the node that takes the answer was refused nothing."""
    first = (event for exchange in course.history.exchanges[1:2] for event in exchange.events)
    refusals = [event for event in first if isinstance(event, Refusal)]
    raised = course.raised
    return not refusals or bool(len(refusals) == 1 and raised and raised.node not in ("", *course.stands_at))
