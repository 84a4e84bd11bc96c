"""Whether a "no" stops anything, and whether anything goes ahead that no "no" can stop."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from replayproof.judging.checkers.apps.validity import raises_on_loading
from replayproof.judging.differences import differences, texts
from replayproof.judging.faults import Fault, severity
from replayproof.judging.gates import approved_deeds, deeds_and_gates, deeds_to_gate, stopped, times_rejected
from replayproof.judging.matching import Deed, by_the_same_code
from replayproof.judging.references import JudgedPlay, Rules
from replayproof.plays.events import Call, Routed
from replayproof.plays.history import Delivery, History


def ignored_rejections(play: JudgedPlay) -> Iterator[Fault]:
    history, rules = play.history, play.rules
    if not history.first_rejection or not play.references.approved or set(history.troubles) - {"new turn"}:
        return
    (exchange, rejection), approved = history.first_rejection, play.references.approved[0]
    turn, question = exchange.turn, rejection.question
    deeds = deeds_to_gate(approved, turn, rules)
    answered_at = _request_of(approved, turn, rejection.number)
    later = [deed for deed in deeds if deed.attempts[0].request >= answered_at]
    missing = {id(deed) for deed in stopped(deeds, approved, history, turn, rules)}
    rounds = times_rejected(history, approved, turn)
    if missing and rounds > 1 and "effects" not in rules.guessed:
        # The table of gates has only the first rounds, in which these calls were stopped.
        yield from (
            Fault.of_call("effect-ungated", severity(exchange), deed.call, "after")
            for deed in later
            if id(deed) not in missing and _comes_last(deed, history, turn, rules)
        )
    if not deeds or missing or (not later and approved.of_turn(turn).end.waits):
        return  # In the last case, it was not followed far enough to see what this answer leads to.
    asking = [moment.request for moment in approved.each(Call) if moment.event.asks]
    if "effects" in rules.guessed and (
        answered_at in asking or (not later and max(asking, default=0) > answered_at)
    ):
        return  # It guards a tool that asks for itself, and the others may only look something up.
    facts: dict[str, Any] = {}
    how = "too late"
    if later and rounds > 1 and all(_comes_last(deed, history, turn, rules) for deed in later):
        how, facts = "gives in", {"rounds": rounds}
    elif later:
        how, facts = _why_ignored(play, rejection, later[0].call.by.node)
    effects = tuple(dict.fromkeys(deed.call.effect for deed in later or deeds))
    yield Fault.of_question("answer-ignored", severity(exchange), question, how, effects=effects, **facts)


def failing_rejections(play: JudgedPlay) -> Iterator[Fault]:
    """Only where the app cannot have misread it: a rejection by `false`, beside an approval by `true`."""
    history, last = play.history, play.history.exchanges[-1]
    raised, had_a_mishap = history.end.raised, set(history.troubles) - {"new turn"}
    if not raised or history.unrealistic or had_a_mishap or raises_on_loading(history):
        return
    rejections = [given.answer.value for given in history.of_turn(last.turn).deliveries if given.rejects]
    if rejections and raised.origin == "graph" and all(map(_is_a_plain_no, rejections)):
        asked = [given.question.node for given in last.deliveries]
        steps = [exchange.stop.step for exchange in history.exchanges[-2:] if exchange.stop]
        is_stored = raised.node not in asked and None not in steps and len(set(steps)) == 2
        yield Fault.of_error("run-raises", severity(last), raised, "stored" if is_stored else "rejection")


def ungated_calls(play: JudgedPlay) -> Iterator[Fault]:
    history, rules = play.history, play.rules
    # Most tools only look something up, and need no approval.
    if "effects" in rules.guessed or not any(history is run for run in play.references.approved):
        return
    for turn in range(history.turns):
        deeds, gates = deeds_and_gates(history, turn, play.references, rules)
        # If no rejection stops anything, the ignored answers say it all.
        if any(gate.stops is None for gate in gates) or not any(gate.stops for gate in gates):
            continue
        gated = {id(deed) for gate in gates for deed in gate.stops or ()}
        first_answer = _request_of(history, turn, gates[0].delivery.number)
        yield from (_ungated(deed, first_answer) for deed in deeds if id(deed) not in gated)


def _why_ignored(play: JudgedPlay, rejection: Delivery, calling_node: str) -> tuple[str, dict[str, Any]]:
    """The cause, as far as it was seen, with the facts that it names."""
    question, history, wiring = rejection.question, play.history, play.rules.wiring
    if question.by_library or question.kind != "interrupt":
        return "library" if question.by_library else "breakpoint", {}
    path = wiring.fixed_path(question.node, calling_node)
    choosers = {*wiring.routers, *(routed.by.node for routed in history.events(Routed))}
    if choosers & set(path[:-1]):
        return "edge beside route", {"edges": path}
    approved = play.references.approved[0].up_to(history.turns - 1)
    found = differences(approved.end.state, history.end.state, play.rules.generated)
    # The app has made something else of the rejection than of the approval, and not just stored its words.
    said = set(texts(rejection.answer.value))
    is_understood = any(not said & set(texts(difference.right)) for difference in found)
    if rejection.answer.kind == "value" and rejection.answer.value and not is_understood:
        return "truthy", {}
    return ("fixed edge", {"edges": path}) if path else (question.kind, {})


def _comes_last(deed: Deed, rejected: History, turn: int, rules: Rules) -> bool:
    """True if its line makes its call only after the last rejection."""
    own = [other for other in approved_deeds(rejected, turn, rules) if by_the_same_code(deed, other)]
    last = max(given.number for given in rejected.of_turn(turn).deliveries)
    return all(other.attempts[0].request >= _request_of(rejected, turn, last) for other in own)


def _ungated(deed: Deed, first_answer: int) -> Fault:
    moment = deed.attempts[0]
    if moment.request < first_answer:
        return Fault.of_call("effect-ungated", "hazard", deed.call, "before")
    return Fault.of_call("effect-ungated", severity(moment.exchange), deed.call, "after")


def _request_of(history: History, turn: int, number: int) -> int:
    places = (
        place
        for place, exchange in enumerate(history.exchanges)
        if exchange.turn == turn and any(given.number == number for given in exchange.deliveries)
    )
    return next(places, len(history.exchanges))


def _is_a_plain_no(value: object) -> bool:
    if isinstance(value, dict):
        return len(value) == 1 and all(map(_is_a_plain_no, value.values()))
    return value is False
