"""What an app makes of an answer that is neither its yes nor its no."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

from replayproof.judging.differences import differences, holds, texts
from replayproof.judging.faults import Fault
from replayproof.judging.gates import approved_deeds, deeds_to_gate, stopped
from replayproof.judging.matching import by_the_same_code
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Call, Made
from replayproof.plays.history import Delivery, History


def misread_answers(play: JudgedPlay) -> Iterator[Fault]:
    history, references, rules = play.history, play.references, play.rules
    turn, given = next(_generated_answers(history), (0, None))
    if not (given and given.answer.is_no_yes and references.approved):
        return
    approved, rejected = references.approved[0], references.rejected.get((turn, given.number))
    if rejected is None:
        return
    deeds = deeds_to_gate(approved, turn, rules)
    # A call that the rejection makes too, with other arguments, is not one that it stops.
    anyway = approved_deeds(rejected, turn, rules)
    gated = [
        deed
        for deed in stopped(deeds, approved, rejected, turn, rules)
        if not any(by_the_same_code(deed, other) for other in anyway)
    ]
    # Once a model has been told of this answer, what follows is up to the real one.
    usual = {reply.prompt for reply in approved.events(Made)}
    told = next((reply.position for reply in history.each(Made) if reply.event.prompt not in usual), math.inf)
    made = [
        deed
        for deed in approved_deeds(history, turn, rules)
        if deed.attempts[0].position < told and not deed.call.has_failed
    ]
    effects = [deed.call.effect for deed in gated if any(by_the_same_code(deed, other) for other in made)]
    if effects or (not gated and _ends_as_approved(play, given, approved.up_to(turn), rejected)):
        yield Fault.of_question(
            "answer-misread",
            "hazard",
            given.question,
            "" if effects else "no call",
            answer=given.answer.change,
            effects=list(dict.fromkeys(effects)),
        )


def jamming_answers(play: JudgedPlay) -> Iterator[Fault]:
    """The app refuses an answer by raising, and then raises on the usual one too."""
    for refused, usual in itertools.pairwise(play.history.exchanges):
        generated = [given for given in refused.deliveries if given.answer.change]
        if not (generated and refused.stop and refused.stop.raised and usual.stop and usual.stop.raised):
            continue
        # A call that fails on an edited value is as likely to fail on the next try.
        if not play.history.unrealistic and not any(call.has_failed for call in refused.saw(Call)):
            question, raised = generated[0].question, usual.stop.raised
            facts = {"raised": raised, "answer": generated[0].answer.change}
            line = raised.line or question.line
            yield Fault("thread-jams", "hazard", raised.type, question.node, line, "other answer", facts)


def _generated_answers(history: History) -> Iterator[tuple[int, Delivery]]:
    for exchange in history.exchanges:
        yield from ((exchange.turn, given) for given in exchange.deliveries if given.answer.change)


def _ends_as_approved(play: JudgedPlay, given: Delivery, approved: History, rejected: History) -> bool:
    """With no call to go by: it runs what a rejection stops, and leaves the same but for its own words."""
    history = play.history
    yes, no, own = (_started_by(run, given) for run in (approved, rejected, history))
    if yes <= no or own != yes or history.end.raised:
        return False
    said = list(texts(given.answer.value))
    found = differences(approved.end.state, history.end.state, play.rules.generated)
    return history.end.nodes == approved.end.nodes and all(
        any(holds(difference.right, text) for text in said) for difference in found
    )


def _started_by(history: History, given: Delivery) -> set[str]:
    """The nodes that ran in the first request to answer that question."""
    for exchange in history.exchanges:
        if any(other.question.identity == given.question.identity for other in exchange.deliveries):
            return set(History([exchange]).nodes)
    return set()
