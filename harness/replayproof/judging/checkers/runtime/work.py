"""Whether LangGraph does each piece of work once, when it is due, and ends as the run with no pause does."""

from __future__ import annotations

import bisect
import dataclasses
from collections.abc import Iterator

from replayproof.judging.checkers.apps.outcomes import lost_work
from replayproof.judging.checkers.apps.repeats import repeated_attempts
from replayproof.judging.checkers.runtime.generated_play import GeneratedPlay, runtime_fault
from replayproof.judging.departures import from_all, of_stops
from replayproof.judging.faults import Fault
from replayproof.plays.events import AppEvent, Call
from replayproof.plays.history import Exchange, History


def hangs(play: GeneratedPlay) -> Iterator[Fault]:
    return (runtime_fault("run-hangs", request) for request, _, invoked in play.requests() if invoked.hangs)


def failed_requests(play: GeneratedPlay) -> Iterator[Fault]:
    for request, exchange, invoked in play.requests():
        if exchange.stop and (raised := exchange.stop.raised) and raised.origin == "graph":
            yield runtime_fault("run-raises", request, invoked.raised_in, raised.type, raised=raised)


def passed_breakpoints(play: GeneratedPlay) -> Iterator[Fault]:
    due: set[str] = set()
    for request, exchange, invoked in play.requests():
        if {"edit", "fork"} & {*exchange.troubles}:
            return
        for call in exchange.saw(Call):
            if call.by.node in play.rules.gated - due:
                yield runtime_fault("breakpoint-skipped", request, call.effect)
        if exchange.stop is None:
            return  # A run that has stopped there once may be repeated after a kill.
        due |= {*invoked.due, *play.rules.gated_out_of_sight}


def wrong_endings(play: GeneratedPlay) -> Iterator[Fault]:
    for request, exchange, invoked in play.requests():
        if not (stop := exchange.stop) or stop.questions or stop.raised or exchange.kind == "look":
            continue
        if "edit" not in exchange.troubles:
            yield from _departures(play.through(request), request)
            continue
        # After an edit the log may rightly be in another order.
        for fault in lost_work(play.through(request)):
            yield runtime_fault("work-lost", request, fault.node, is_whole_node=True)
        if not invoked.holds_the_edit:
            yield runtime_fault("edit-lost", request)
    if play.history.end.waits:
        yield runtime_fault("run-stalls", len(play.history.exchanges) - 1)


def _departures(play: GeneratedPlay, request: int) -> Iterator[Fault]:
    """A fork does work again, so only its final state is compared."""
    want, end = play.references.approved[0].end, play.history.end
    is_fork = "fork" in play.history.troubles
    found = list(of_stops(want, end, play.rules)) if is_fork else from_all(play, play.references.approved)
    missing = [departure.effect for departure in found if departure.kind == "missing"]
    if missing and not any(departure.kind == "extra" for departure in found):
        yield runtime_fault("work-lost", request, missing[0])
    elif paths := [departure.path for departure in found if departure.path]:
        side = "returned" if any(path.startswith("state.returned") for path in paths) else "stored"
        logs = {"got": repr(end.state[side]), "want": repr(want.state[side])}
        yield runtime_fault("pause-changes-result", request, side, side, **logs)


def repeated_work(play: GeneratedPlay) -> Iterator[Fault]:
    saved = dataclasses.replace(play, history=_only_saved_work(play))

    def repeats(request: int) -> list[str]:
        return [fault.subject for fault in repeated_attempts(saved.through(request))]

    if repeats(last := len(play.history.exchanges) - 1):
        request = bisect.bisect_left(range(last), True, key=lambda request: bool(repeats(request)))
        name = min(repeats(request))
        times = sum(call.effect == name for call in play.through(request).history.events(Call))
        yield runtime_fault("effect-repeated", request, name, times=times)


def _only_saved_work(play: GeneratedPlay) -> History:
    """Leaves out the work that LangGraph makes no promise to remember."""
    edit = next((request for request, _, invoked in play.requests() if invoked.edits), -1)
    rules = play.rules

    def is_kept(event: AppEvent, request: int, exchange: Exchange) -> bool:
        if not isinstance(event, Call):
            return True
        if request < edit and event.effect not in rules.outermost:
            return False  # An edit starts the waiting tasks anew, with all that is inside them.
        if not exchange.mishap:
            return True
        is_retried = exchange.stop is not None and not exchange.stop.raised
        is_unsaved = exchange.stop is None and rules.saves_only_at_exit
        return not (is_retried or is_unsaved or event.by.node in rules.with_failing_router)

    exchanges = []
    for request, exchange, _ in play.requests():
        kept = [event for event in exchange.events if is_kept(event, request, exchange)]
        exchanges.append(dataclasses.replace(exchange, events=kept))
    return History(exchanges)
