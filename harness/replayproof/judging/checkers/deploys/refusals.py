"""Which refusals the plays of a stored thread clear of having caused a fault."""

from __future__ import annotations

from collections.abc import Collection

from replayproof.confinement.refusals import Refusal
from replayproof.judging.checkers.deploys.culprits import spares_a_fresh_thread
from replayproof.judging.checkers.deploys.histories import CopyHistory
from replayproof.judging.checkers.deploys.references import RehearsedPlay
from replayproof.judging.faults import Fault
from replayproof.judging.refusals import REFUSED, sifted

_OF_THE_ANSWER = ("answer-ignored", "answer-misrouted", "question-changed")


def sifted_by_references(play: RehearsedPlay, faults: list[Fault]) -> list[Fault]:
    old, new = play.old, play.history
    met = [*old.refused, *new.refused]
    shared = set(old.refused) & set(new.refused)

    def is_unwitnessed(fault: Fault) -> bool:
        return fault.how.startswith("deploy/unwitnessed")

    def cleared(fault: Fault) -> Collection[Refusal]:
        if fault.code in ("key-changed", REFUSED) or (fault.code, fault.how) == ("question-lost", "deploy"):
            return met
        is_of_the_answer = fault.code in _OF_THE_ANSWER and fault.how in ("deploy", "deploy/next")
        if is_of_the_answer and all(map(_is_refused_only_later, (old, new))):
            return met
        if shared != set(met):
            return shared
        if old.raised:
            return ()
        # Both codes got over the same refusals, as they do over telemetry that cannot be sent.
        fresh = play.fresh if spares_a_fresh_thread(fault) else None
        return met if fault.verdict == "hazard" or (fresh and shared <= set(fresh.refused)) else ()

    if met or not any(map(is_unwitnessed, faults)):
        return sifted(faults, met, cleared)
    # It is a fresh thread that would have told whether the change is meant.
    witnesses = [play.references.fresh and play.references.retraced, play.references.fresh]
    theirs = [refusal for history in witnesses if history for refusal in history.refused]
    return sifted(faults, theirs, lambda fault: () if is_unwitnessed(fault) else theirs)


def _is_refused_only_later(history: CopyHistory) -> bool:
    """True if the node that takes the answer was refused nothing."""
    refusals = [event for event in history.first_events if isinstance(event, Refusal)]
    raised = history.raised
    return not refusals or bool(len(refusals) == 1 and raised and raised.node not in ("", *history.stands_at))
