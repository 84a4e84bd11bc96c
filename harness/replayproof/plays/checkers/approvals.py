"""Whether a "no" stops anything, and whether anything goes ahead that no "no" can stop."""

from __future__ import annotations

from collections.abc import Iterator

from replayproof.plays.deeds import Deed
from replayproof.plays.faults import Dossier, Fault, severity
from replayproof.plays.gates import approved_deeds, gates_of, stopped
from replayproof.plays.history import History


def ignored_rejections(dossier: Dossier) -> Iterator[Fault]:
    history, rules = dossier.history, dossier.rules
    rejections = [(each, given) for each in history.exchanges for given in each.deliveries if given.rejects]
    if not rejections or not dossier.references.approved or set(history.troubles) - {"new turn"}:
        return
    (exchange, rejection), approved = rejections[0], dossier.references.approved[0]
    turn = exchange.turn
    deeds = [each for each in approved_deeds(approved, turn, rules) if rules.needs_approval(each.call)]
    if not deeds or stopped(deeds, history, turn, rules):
        return
    answered_at = _request_of(approved, turn, rejection.number)
    later = [each for each in deeds if each.attempts[0].request >= answered_at]
    if not later and approved.of_turn(turn).end.waits:
        return  # It was not followed far enough to see what this answer leads to.
    question = rejection.question
    how = "too late" if not later else "library" if question.by_library else question.kind
    effects = dict.fromkeys(each.call.effect for each in later or deeds)
    yield Fault.of_question("answer-ignored", severity(exchange), question, how, *effects)


def failing_rejections(dossier: Dossier) -> Iterator[Fault]:
    """Only where the app cannot have misread it: a rejection by `false`, beside an approval by `true`."""
    history, last = dossier.history, dossier.history.exchanges[-1]
    raised = history.end.raised
    if not raised or history.unrealistic or set(history.troubles) - {"new turn"}:
        return
    rejections = [each.answer for each in history.deliveries if each.rejects]
    if rejections and raised.origin == "graph" and all(_is_a_plain_no(each.value) for each in rejections):
        yield Fault(
            "run-raises", severity(last), raised.type, raised.node, raised.line, "rejection", (str(raised),)
        )


def ungated_calls(dossier: Dossier) -> Iterator[Fault]:
    history, rules = dossier.history, dossier.rules
    # Most tools only look something up, and need no approval.
    if "effects" in rules.guessed or not any(history is each for each in dossier.references.approved):
        return
    for turn in range(history.turns):
        deeds = [each for each in approved_deeds(history, turn, rules) if rules.needs_approval(each.call)]
        gates = [
            each
            for each in gates_of(history, deeds, turn, dossier.references, rules)
            if each.delivery.can_reject
        ]
        # If no rejection stops anything, the ignored answers say it all.
        if any(each.stops is None for each in gates) or not any(each.stops for each in gates):
            continue
        gated = {id(deed) for gate in gates for deed in gate.stops or ()}
        first_answer = _request_of(history, turn, gates[0].delivery.number)
        yield from (_ungated(deed, first_answer) for deed in deeds if id(deed) not in gated)


def _ungated(deed: Deed, first_answer: int) -> Fault:
    moment = deed.attempts[0]
    if moment.request < first_answer:
        return Fault.of_call("effect-ungated", "hazard", deed.call, "before")
    return Fault.of_call("effect-ungated", severity(moment.exchange), deed.call, "after")


def _request_of(history: History, turn: int, number: int) -> int:
    places = (
        place
        for place, each in enumerate(history.exchanges)
        if each.turn == turn and any(given.number == number for given in each.deliveries)
    )
    return next(places, len(history.exchanges))


def _is_a_plain_no(value: object) -> bool:
    if isinstance(value, dict):
        return len(value) == 1 and all(map(_is_a_plain_no, value.values()))
    return value is False
