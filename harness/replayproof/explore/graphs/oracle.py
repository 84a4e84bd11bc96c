"""Plays a generated case, and judges its history with the checkers of `check` and a few of its own."""

import bisect
import dataclasses
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from replayproof.explore.graphs.host import EDIT, GeneratedHost, Sent
from replayproof.explore.graphs.program import GraphCase
from replayproof.explore.graphs.source import GraphSource, site_of
from replayproof.explore.search import HANGS, Sighting, Symptom
from replayproof.explore.workers import Hang, Workers
from replayproof.judging.checkers.apps import Checker, forks, outcomes, questions, repeats
from replayproof.judging.departures import from_all, of_stops
from replayproof.judging.faults import Fault
from replayproof.judging.references import JudgedPlay, References, Rules
from replayproof.plays.conversation import Answer, Conversation
from replayproof.plays.driver import Driver
from replayproof.plays.events import AppEvent, Ask, Call
from replayproof.plays.history import Exchange, History
from replayproof.plays.plan import Plan
from replayproof.wire.values import decode

_CONVERSATION = Conversation([None], [Answer("value", "yes")], most_pauses=sys.maxsize)
# After any other fault the run is off its course, and what follows would tell the same fault again.
_HARMLESS_TO_THE_COURSE = ("effect-repeated", "state-misreports")
ENDED = 'not result.get("__interrupt__") and not state.next'
ASKED = '[each.value for each in result.get("__interrupt__", [])]'


class Proof(NamedTuple):
    """For the script."""

    sent: list[Sent]
    """Up to the request that shows it."""
    condition: str
    """Over `ran`, and the `result` and `state` of that request."""


class _Found(NamedTuple):
    request: int
    symptom: Symptom
    detail: str
    condition: str


@dataclass(frozen=True)
class Played:
    case: GraphCase
    source: GraphSource
    unpaused: History
    history: History
    sent: list[Sent]

    def dossier(self, history: History, through: int | None = None) -> JudgedPlay:
        kept = History(history.exchanges[: None if through is None else through + 1])
        return JudgedPlay(kept, References(self.unpaused, [self.unpaused]))

    def requests(self) -> Iterator[tuple[int, Exchange, Sent]]:
        return zip(range(len(self.sent)), self.history.exchanges, self.sent, strict=True)


def play(case: GraphCase, workers: Workers) -> list[Sighting]:
    host = GeneratedHost(case, workers)
    try:
        unpaused, history = host.unpaused(), history_of(host)
    except Hang:
        sent = [*host.sent, *filter(None, [host.under_way])]
        return [Sighting(HANGS, "invoke does not return", Proof(sent, "False"))]
    return sightings(Played(case, host.source, unpaused, history, host.sent))


def history_of(host: GeneratedHost) -> History:
    return Driver(Plan([], _CONVERSATION), host).play(host.moves())


def sightings(played: Played) -> list[Sighting]:
    """The first of each symptom, until the run leaves its course."""
    found = [each for checker in _CHECKERS for each in checker(played)]
    off = [each for each in found if each.symptom.code not in _HARMLESS_TO_THE_COURSE]
    derailment = min(off, key=lambda each: each.request, default=None)
    if derailment:
        found = [*(each for each in found if each.request < derailment.request), derailment]
    first = {each.symptom: each for each in reversed(found)}
    return [
        Sighting(each.symptom, each.detail, Proof(played.sent[: each.request + 1], each.condition))
        for each in sorted(first.values())
    ]


def _exceptions(played: Played) -> Iterator[_Found]:
    for request, exchange, sent in played.requests():
        if exchange.stop and (raised := exchange.stop.raised) and raised.origin == "graph":
            method = (sent.seen.raised or [""])[-1]
            yield _Found(request, Symptom("run-raises", raised.type), f"{method} raises {raised}", "")


def _wrong_answers(played: Played) -> Iterator[_Found]:
    for moment in played.history.each(Ask):
        if (ask := moment.event).answered and ask.answer != f"yes to {ask.value}":
            detail = f'{ask.value} gets the answer "{ask.answer}"'
            yield _Found(moment.request, Symptom("answer-misrouted"), detail, f'"wrong:{ask.value}" in ran')


def _questions_that_return(played: Played) -> Iterator[_Found]:
    """An answer may be lost with the request that is killed. An edit or a fork asks anew."""
    answered: set[str] = set()
    for request, exchange, sent in played.requests():
        if sent.request.edit or sent.request.checkpoint:
            answered.clear()
        if exchange.stop is None:
            continue
        answered |= set(sent.answered)
        if not exchange.stop.raised and (again := sorted(answered & sent.open)):
            taken = any(
                each[:2] == ["answered", again[0]]
                for s in played.sent[: request + 1]
                for each in s.seen.events
            )
            symptom = Symptom("question-repeated" if taken else "answer-dropped")
            detail = again[0] + (" took its answer and is asked again" if taken else " stays open")
            yield _Found(request, symptom, detail, f'"{again[0]}" in {ASKED}')


def _swallowed(played: Played) -> Iterator[_Found]:
    for request, _ in _first_faults(played, played.history, questions.swallowed_questions):
        hidden = played.sent[request].open - {*played.sent[request].seen.listed_questions}
        for question in sorted(hidden)[:1]:
            condition = (
                f'"asks:{question}" in ran and "{question}" not in [each.value for each in state.interrupts]'
            )
            yield _Found(
                request,
                Symptom("question-swallowed"),
                f"{question} is asked, and get_state does not list it",
                condition,
            )


def _passed_breakpoints(played: Played) -> Iterator[_Found]:
    due: set[str] | None = set()
    for request, exchange, sent in played.requests():
        done = (each.effect for each in exchange.events if isinstance(each, Call))
        if due is not None and not {"edit", "fork"} & set(exchange.troubles):
            for name in (each for each in done if site_of(each) in played.source.gated - due):
                detail = f"{name} runs without stopping at its breakpoint"
                yield _Found(request, Symptom("breakpoint-skipped"), detail, f'"{name}" in ran')
        # A run that has stopped there once may be repeated after a kill.
        now = {*sent.seen.due, *played.source.gated_out_of_sight}
        due = None if exchange.stop is None or due is None else due | now


def _forks(played: Played) -> Iterator[_Found]:
    for request, exchange, _ in played.requests():
        if exchange.kind == "fork":
            for fault in forks.leaking_forks(played.dossier(played.history, request)):
                if fault.facts["departures"][0].kind == "unasked":
                    detail = "a fork from before a question does not ask it again"
                    yield _Found(request, Symptom("fork-differs"), detail, ENDED)


def _endings(played: Played) -> Iterator[_Found]:
    want = played.unpaused.end
    for request, exchange, sent in played.requests():
        if not (stop := exchange.stop) or stop.questions or stop.raised or exchange.kind == "look":
            continue
        dossier = played.dossier(played.history, request)
        if "edit" in exchange.troubles:  # Its log may rightly be in another order.
            for fault in outcomes.lost_work(dossier):
                yield _lost(
                    request, fault.node, f'"{fault.node}" not in [each.partition("@")[0] for each in ran]'
                )
            if EDIT["notes"][0] not in decode(sent.seen.stored).get("notes", ()):
                condition = f'{ENDED} and not state.values.get("notes")'
                yield _Found(request, Symptom("edit-lost"), "the edit is not in the final state", condition)
            continue
        found = (
            list(of_stops(want, stop, Rules())) if exchange.branch else from_all(dossier, [played.unpaused])
        )
        paths = [each.path for each in found if each.path]
        missing = [departure.effect for departure in found if departure.kind == "missing"]
        if missing and not any(departure.kind == "extra" for departure in found):
            yield _lost(request, missing[0], f'"{missing[0]}" not in ran')
        elif paths:
            side = "returned" if any("returned" in each for each in paths) else "stored"
            log = 'result["log"]' if side == "returned" else 'state.values["log"]'
            log = f"sorted({log})" if played.case.has_delta else log
            detail = f"the {side} log is {stop.state[side]}, not {want.state[side]}"
            symptom = Symptom("pause-changes-result", side)
            yield _Found(request, symptom, detail, f"{ENDED} and {log} != {want.state[side]}")
    if played.history.end.waits:
        yield _Found(
            len(played.sent) - 1, Symptom("run-stalls"), "the run never gets to its end", "state.next"
        )


def _lost(request: int, name: str, condition: str) -> _Found:
    return _Found(
        request,
        Symptom("work-lost"),
        f"the run ends normally, and {name} never ran",
        f"{ENDED} and {condition}",
    )


def _repeats(played: Played) -> Iterator[_Found]:
    for request, fault in _first_faults(played, _only_saved_work(played), repeats.repeated_attempts):
        count = sum(
            each == ["work", fault.subject]
            for sent in played.sent[: request + 1]
            for each in sent.seen.events
        )
        detail = f"{fault.subject} had finished, and runs again"
        yield _Found(request, Symptom("effect-repeated"), detail, f'ran.count("{fault.subject}") >= {count}')


def _only_saved_work(played: Played) -> History:
    """Without the work that LangGraph makes no promise to remember."""
    edit = next((index for index, each in enumerate(played.sent) if each.request.edit), -1)
    source = played.source

    def is_kept(event: AppEvent, request: int, exchange: Exchange) -> bool:
        if not isinstance(event, Call):
            return True
        if request < edit and event.effect not in source.outermost:
            return False  # An edit starts the waiting tasks anew, with all that is inside them.
        if not exchange.mishap:
            return True
        is_retried = exchange.stop is not None and not exchange.stop.raised
        is_unsaved = exchange.stop is None and played.case.durability == "exit"
        return not (is_retried or is_unsaved or event.by.node in source.with_failing_router)

    return History(
        [
            dataclasses.replace(
                exchange, events=[e for e in exchange.events if is_kept(e, request, exchange)]
            )
            for request, exchange, _ in played.requests()
        ]
    )


def _misreports(played: Played) -> Iterator[_Found]:
    for request, exchange, sent in played.requests():
        if not exchange.stop or exchange.stop.raised or exchange.kind == "look":
            continue
        lists = {
            "get_state": (list(sent.seen.listed_questions), "state.interrupts"),
            "invoke": (sent.seen.returned_questions, 'result.get("__interrupt__", [])'),
        }
        for method, (listed, expression) in lists.items():
            if set(listed) != sent.open:
                how = (
                    f"{method} lists an answered question"
                    if set(listed) - sent.open
                    else f"{method} omits a question"
                )
                detail = f"{method} lists {sorted(set(listed))}, while {sorted(sent.open)} are open"
                condition = f"sorted({{each.value for each in {expression}}}) != {sorted(sent.open)}"
                yield _Found(request, Symptom("state-misreports", how), detail, condition)
        if sent.open and not sent.seen.next:
            detail = f"get_state names no next node, while {min(sent.open)} is open"
            symptom = Symptom("state-misreports", "the thread looks finished")
            yield _Found(request, symptom, detail, 'result.get("__interrupt__") and not state.next')


def _first_faults(played: Played, history: History, checker: Checker) -> Iterator[tuple[int, Fault]]:
    """The first request after which the checker objects, and what it says then."""

    def faults(through: int) -> list[Fault]:
        return sorted(checker(played.dossier(history, through)), key=lambda each: each.subject)

    last = len(history.exchanges) - 1
    if faults(last):
        request = bisect.bisect_left(range(last), True, key=lambda through: bool(faults(through)))
        yield request, faults(request)[0]


# Of those that derail a run in one request, the first is the cause.
_CHECKERS = (
    _exceptions,
    _wrong_answers,
    _questions_that_return,
    _swallowed,
    _passed_breakpoints,
    _forks,
    _endings,
    _repeats,
    _misreports,
)
