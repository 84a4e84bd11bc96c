"""Whether each question reaches a person, and each answer its question."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from replayproof.judging.departures import of_stops
from replayproof.judging.differences import differences, without_tuples
from replayproof.judging.faults import Fault, blamed, severity
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Ask, Started
from replayproof.plays.history import Delivery, Question
from replayproof.wire.values import same_encoded


def swallowed_questions(play: JudgedPlay) -> Iterator[Fault]:
    for moment in play.history.each(Ask):
        ask, stop = moment.event, moment.exchange.stop
        if ask.answered or stop is None or stop.raised:
            continue
        began = any(isinstance(each, Started) and each.by == ask.by for each in moment.exchange.events)
        # Of the questions that one task asks at once, LangGraph shows only the first.
        shown = any(
            each.task.startswith(ask.by.task) or ask.by.task.startswith(each.task) for each in stop.questions
        )
        if began and not shown:
            yield Fault("question-swallowed", severity(moment.exchange), "", ask.by.node, ask.line)


def misrouted_answers(play: JudgedPlay) -> Iterator[Fault]:
    history = play.history
    known = [each.event for run in (history, *play.references.approved) for each in run.each(Ask)]
    for moment in history.each(Ask):
        ask, exchange = moment.event, moment.exchange
        if not ask.answered or "fork" in exchange.troubles:
            continue
        sent = [each for each in history.exchanges[: moment.request + 1] if each.turn == exchange.turn]
        given = [each for earlier in sent for each in earlier.deliveries]
        # An edit gives a task another name.
        loosely = any(each.answer.kind in ("edit", "call") for each in given) or "edit" in exchange.troubles
        meant = [each for each in given if _is_for(each.question, ask, loosely=loosely)]
        if given and not any(_fits(each, ask, known, play) for each in meant):
            how: str = blamed(exchange) or ("order" if meant else "unasked")
            if meant and exchange.process and any(path.startswith("question") for path in play.rules.seeded):
                how = "seed"
            is_out_of_order = how in ("order", "seed")
            verdict = "violated" if is_out_of_order else severity(exchange)
            yield Fault(
                "answer-misrouted", verdict, "", ask.by.node, None if is_out_of_order else ask.line, how
            )


def lost_answers(play: JudgedPlay) -> Iterator[Fault]:
    exchanges = play.history.exchanges
    for place, cut in enumerate(exchanges):
        if cut.mishap is None or cut.mishap.kind != "kill":
            continue
        # A request that dies before a node has taken its answer might as well never have arrived.
        taken = {(each.by.task, each.index) for each in cut.events if isinstance(each, Ask) and each.answered}
        for later in exchanges[place + 1 :]:
            for question in later.stop.questions if later.stop and later.kind != "look" else ():
                if question.identity in taken:
                    yield Fault.of_question("answer-lost", "hazard", question)


def conflicting_answers(play: JudgedPlay) -> Iterator[Fault]:
    for first, rival in itertools.pairwise(play.history.exchanges):
        # One that a lock turns away sees the thread as it was, and has decided nothing.
        if not (rival.events or any(point.is_of_a_save for point in rival.points)):
            continue
        rejected = [each.question for each in rival.deliveries if each.rejects]
        if rival.kind == "rival" and rejected and first.stop and rival.stop and not rival.stop.raised:
            ran = {each.by.task for each in first.events if isinstance(each, Started)}
            also = any(isinstance(each, Started) and each.by.task in ran for each in rival.events)
            if (also or rival.stop.step != first.stop.step) and any(
                of_stops(first.stop, rival.stop, play.rules)
            ):
                yield Fault.of_question("answers-conflict", "hazard", rejected[0])


def _is_for(question: Question, ask: Ask, *, loosely: bool) -> bool:
    return question.identity == (ask.by.task, ask.index) or (loosely and question.node == ask.by.node)


def _fits(delivery: Delivery, ask: Ask, known: list[Ask], play: JudgedPlay) -> bool:
    """A question that merely reads differently on resume is another checker's business."""
    generated = play.rules.minding_the_seed().generated

    def alike(left: object, right: object) -> bool:
        return same_encoded(left, right) or not differences(
            without_tuples(left), without_tuples(right), generated, "question.0"
        )

    if alike(delivery.question.value, ask.value):
        return True
    others = (each for each in known if each.by.node == ask.by.node and each.index != ask.index)
    return delivery.question.line == ask.line and not any(alike(each.value, ask.value) for each in others)
