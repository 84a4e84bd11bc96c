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


def swallowed_questions(play: JudgedPlay) -> Iterator[Fault]:
    for moment in play.history.each(Ask):
        ask, stop = moment.event, moment.exchange.stop
        if ask.answered or stop is None or stop.raised or stop.is_stalled:
            continue
        began = any(started.by == ask.by for started in moment.exchange.saw(Started))
        # Of the questions that one task asks at once, LangGraph shows only the first.
        shown = any(
            question.task.startswith(ask.by.task) or ask.by.task.startswith(question.task)
            for question in stop.questions
        )
        # Serving code may run the graph again within one request, and answer then.
        asks = moment.exchange.saw(Ask)
        later = asks[asks.index(ask) :] if moment.exchange.caller else []
        if began and not shown and not any(again.answered and again.line == ask.line for again in later):
            yield Fault("question-swallowed", severity(moment.exchange), "", ask.by.node, ask.line)


def misrouted_answers(play: JudgedPlay) -> Iterator[Fault]:
    history = play.history
    known = [ask for run in (history, *play.references.approved) for ask in run.events(Ask)]
    for moment in history.each(Ask):
        ask, exchange = moment.event, moment.exchange
        if not ask.answered or "fork" in exchange.troubles:
            continue
        given = history.through(moment.request).of_turn(exchange.turn).deliveries
        # An edit gives a task another name.
        loosely = bool({"edit", "call"} & {*(delivery.answer.kind for delivery in given), *exchange.troubles})
        meant = [delivery for delivery in given if _is_for(delivery.question, ask, loosely=loosely)]
        if given and not any(_fits(delivery, ask, known, play) for delivery in meant):
            how: str = blamed(exchange) or ("order" if meant else "unasked")
            # A server that takes up a dead run sends its stored answer again.
            if "second delivery" in exchange.troubles or (
                exchange.caller and exchange.kind in ("look", "recover")
            ):
                how = "second delivery"
            how = "stale answer" if "stale answer" in exchange.troubles else how
            if meant and exchange.process and any(path.startswith("question") for path in play.rules.seeded):
                how = "seed"
            verdict, line = ("violated", None) if how in ("order", "seed") else (severity(exchange), ask.line)
            yield Fault("answer-misrouted", verdict, "", ask.by.node, line, how)


def lost_answers(play: JudgedPlay) -> Iterator[Fault]:
    exchanges = play.history.exchanges
    for place, cut in enumerate(exchanges):
        if cut.mishap is None or cut.mishap.kind != "kill":
            continue
        # A request that dies before a node has taken its answer might as well never have arrived.
        taken = {(ask.by.task, ask.index) for ask in cut.saw(Ask) if ask.answered}
        for later in exchanges[place + 1 :]:
            for question in later.stop.questions if later.stop and later.kind != "look" else ():
                if question.identity in taken:
                    yield Fault.of_question("answer-lost", "hazard", question)


def conflicting_answers(play: JudgedPlay) -> Iterator[Fault]:
    for first, rival in itertools.pairwise(play.history.exchanges):
        # One that a lock turns away sees the thread as it was, and has decided nothing.
        if not (rival.events or any(point.is_of_a_save for point in rival.points)):
            continue
        rejected = [given.question for given in rival.deliveries if given.rejects]
        if rival.kind == "rival" and rejected and first.stop and rival.stop and not rival.stop.raised:
            ran = {started.by.task for started in first.saw(Started)}
            ran_too = any(started.by.task in ran for started in rival.saw(Started))
            has_decided = ran_too or rival.stop.step != first.stop.step
            if has_decided and any(of_stops(first.stop, rival.stop, play.rules)):
                yield Fault.of_question("answers-conflict", "hazard", rejected[0])


def lost_questions(play: JudgedPlay) -> Iterator[Fault]:
    for edit, answer in itertools.pairwise(play.history.exchanges):
        if edit.kind != "edit" or not (edit.stop and edit.stop.waits):
            continue
        is_unlisted = not any(question.kind == "interrupt" for question in edit.stop.questions)
        is_dropped = not any(ask.answered for ask in answer.saw(Ask))
        if is_unlisted or is_dropped:
            question = answer.deliveries[0].question
            yield Fault.of_question(
                "question-lost", "hazard", question, "edit", is_unlisted=is_unlisted, is_dropped=is_dropped
            )


def _is_for(question: Question, ask: Ask, *, loosely: bool) -> bool:
    return question.identity == (ask.by.task, ask.index) or (loosely and question.node == ask.by.node)


def _fits(delivery: Delivery, ask: Ask, known: list[Ask], play: JudgedPlay) -> bool:
    """A question that merely reads differently on resume is another checker's business."""
    generated = play.rules.minding_the_seed().generated

    def alike(left: object, right: object) -> bool:
        return not differences(without_tuples(left), without_tuples(right), generated, "question.0")

    if alike(delivery.question.value, ask.value):
        return True
    others = (other for other in known if other.by.node == ask.by.node and other.index != ask.index)
    return delivery.question.line == ask.line and not any(alike(other.value, ask.value) for other in others)
