"""Whether LangGraph shows each open question, and no other, and hands each its own answer."""

from __future__ import annotations

from collections.abc import Iterator

from replayproof.judging.checkers.apps.forks import leaking_forks
from replayproof.judging.checkers.apps.questions import swallowed_questions
from replayproof.judging.checkers.runtime.generated_play import GeneratedPlay, answer_to, runtime_fault
from replayproof.judging.faults import Fault
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Ask
from replayproof.plays.history import History


def wrong_answers(play: GeneratedPlay) -> Iterator[Fault]:
    for moment in play.history.each(Ask):
        if (ask := moment.event).answered and ask.answer != answer_to(ask.value):
            yield runtime_fault("answer-misrouted", moment.request, ask.value, answer=str(ask.answer))


def returning_questions(play: GeneratedPlay) -> Iterator[Fault]:
    """An answer may be lost with the request that is killed. An edit or a fork asks anew."""
    answered: set[str] = set()
    taken: set[str] = set()
    for request, exchange, invoked in play.requests():
        taken |= {ask.value for ask in exchange.saw(Ask) if ask.answered}
        if invoked.edits or exchange.kind == "fork":
            answered.clear()
        if exchange.stop is None:
            continue
        answered |= {given.question.value for given in exchange.deliveries}
        if not exchange.stop.raised and (again := min(answered & {*invoked.unanswered}, default=None)):
            yield runtime_fault("question-repeated" if again in taken else "answer-dropped", request, again)


def unlisted_questions(play: GeneratedPlay) -> Iterator[Fault]:
    for request, exchange, invoked in play.requests():
        if any(swallowed_questions(JudgedPlay(History([exchange])))):
            if hidden := {*invoked.unanswered} - {*invoked.listed}:
                yield runtime_fault("question-swallowed", request, min(hidden))
            return


def unasked_forks(play: GeneratedPlay) -> Iterator[Fault]:
    for request, exchange, _ in play.requests():
        for fault in leaking_forks(play.through(request)) if exchange.kind == "fork" else ():
            if any(departure.kind == "unasked" for departure in fault.facts["departures"]):
                yield runtime_fault("fork-differs", request)


def misreported_questions(play: GeneratedPlay) -> Iterator[Fault]:
    for request, exchange, invoked in play.requests():
        if not exchange.stop or exchange.stop.raised or exchange.kind == "look":
            continue
        unanswered = sorted(invoked.unanswered)
        for method, told in (("get_state", {*invoked.listed}), ("invoke", {*invoked.returned})):
            if told != {*unanswered}:
                how = f"{method} {'lists an answered' if told - {*unanswered} else 'omits a'} question"
                yield runtime_fault(
                    "state-misreports", request, method, how, told=sorted(told), truth=unanswered
                )
        if unanswered and not invoked.next:
            yield runtime_fault("state-misreports", request, unanswered[0], "the thread looks finished")
