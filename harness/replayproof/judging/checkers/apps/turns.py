"""What one turn of a thread leaves behind for the next."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from replayproof.judging.checkers.apps.validity import raises_on_loading
from replayproof.judging.deeds import deeds_of
from replayproof.judging.faults import Fault, blamed, severity
from replayproof.judging.gates import deeds_and_gates
from replayproof.judging.matching import Deed, by_the_same_code
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Started
from replayproof.plays.history import Exchange, History


def skipped_questions(play: JudgedPlay) -> Iterator[Fault]:
    history, references, rules = play.history, play.references, play.rules
    if history.turns < 2 or not references.approved:
        return
    approved = references.approved[0]
    first, gates = deeds_and_gates(approved, 0, references, rules)
    for deed in (deed for deed in play.deeds if deed.turn > 0):
        if gates:
            own = (gate for gate in gates if any(by_the_same_code(deed, other) for other in gate.stops or ()))
            nodes = {gate.delivery.question.node for gate in own}
        else:  # With no rejection to try, a call that followed a question may well depend on it.
            alike = (other for other in first if by_the_same_code(deed, other))
            nodes = {node for other in alike for node in _asked_before(approved, other)}
        missing = nodes - _asked_before(history, deed)
        # Such as a small refund, for which a new thread would not ask either.
        if fresh := references.first_turns.get(deed.turn):
            twins = [other for other in deeds_of(fresh, rules.generated) if by_the_same_code(deed, other)]
            missing = missing.intersection(*(_asked_before(fresh, other) for other in twins))
        if missing and (gates or missing == nodes):
            verdict = severity(deed.attempts[0].exchange) if gates else "hazard"
            how = "open" if _is_left_open(history.of_turn(deed.turn - 1).exchanges[-1]) else ""
            for cause, runs in (("chosen", references.otherwise), ("standing", references.varied_turns)):
                if not how and _asks_again_in(runs, deed, missing, play):
                    verdict, how = "hazard", cause
            yield Fault.of_call("turn-skips-question", verdict, deed.call, how, skipped=sorted(missing))


def jammed_threads(play: JudgedPlay) -> Iterator[Fault]:
    history, last = play.history, play.history.exchanges[-1]
    raised = history.end.raised
    if not raised or raised.origin != "graph" or history.unrealistic or last.turn == 0:
        return
    if {"two turns", "other answer"} & {*last.troubles}:
        return  # Refusing these is right.
    before = history.of_turn(last.turn - 1).exchanges[-1]
    if raises_on_loading(history) or any(given.rejects for given in last.deliveries):
        return  # Each of these has a code of its own.
    fresh = play.references.first_turns.get(last.turn)
    is_open = _open_tool_calls(history.end.state) > 0
    if before.stop and before.stop.raised and not before.mishap:
        facts: dict[str, Any] = {"has_open_tool_call": is_open, "changes": play.rules.changes}
        yield Fault.of_error("thread-jams", "hazard", raised, "raised", **facts)
    elif _is_left_open(before):
        how = blamed(before) or "unanswered"
        yield Fault.of_error("thread-jams", "hazard", raised, how, has_open_tool_call=is_open)
    # With no trouble the user has declared this turn. It is a fault if a new thread takes its input.
    elif last.troubles or (last.kind == "input" and fresh and not fresh.through(0).end.raised):
        yield Fault.of_error("thread-jams", severity(last), raised, "finished")


def lost_turns(play: JudgedPlay) -> Iterator[Fault]:
    """Only where the thread collects something. Otherwise the later turn replaces the earlier in any case."""
    if "two turns" not in play.history.troubles:
        return
    *_, before, first, rival = play.history.exchanges
    if not (before.stop and first.stop and rival.stop) or first.stop.raised or rival.stop.raised:
        return
    began = [exchange.saw(Started)[:1] for exchange in (first, rival)]
    if (
        all(began)
        and began[0][0].step == began[1][0].step
        and _has_grown(before.stop.state, first.stop.state)
    ):
        yield Fault("turn-lost", "hazard", "", began[0][0].by.node)


def _has_grown(before: Any, after: Any) -> bool:
    """True if a list or a dict in the state keeps what it held, and holds more."""
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return isinstance(before, list) and _extends(before, after)
    return any(_extends(held, after.get(key)) for key, held in before.items())


def _extends(before: Any, after: Any) -> bool:
    if not before or type(before) is not type(after) or not isinstance(before, list | dict):
        return False
    keeps = after[: len(before)] == before if isinstance(before, list) else before.keys() <= after.keys()
    return keeps and len(after) > len(before)


def _open_tool_calls(value: Any) -> int:
    """How many more tool calls than results it holds."""
    if isinstance(value, list):
        return sum(map(_open_tool_calls, value))
    if not isinstance(value, dict):
        return 0
    if "tool_call_id" in value:
        return -1
    calls = value.get("tool_calls")
    return len(calls) if isinstance(calls, list) else _open_tool_calls(list(value.values()))


def _is_left_open(last: Exchange) -> bool:
    return bool(last.mishap or (last.stop and last.stop.waits))


def _asks_again_in(runs: Sequence[History], deed: Deed, nodes: set[str], play: JudgedPlay) -> bool:
    """True if another answer or another turn is asked about, so that the approval is meant to stand."""
    if play.history.through(deed.attempts[0].request - 1).has_rejection:
        return False
    for run in runs:
        alike = [other for other in deeds_of(run, play.rules.generated) if by_the_same_code(deed, other)]
        asked = {other.turn for other in alike if nodes <= _asked_before(run, other)}
        if {0, deed.turn} <= asked:
            return True
    return False


def _asked_before(history: History, deed: Deed) -> set[str]:
    earlier = history.through(deed.attempts[0].request).of_turn(deed.turn)
    return {given.question.node for given in earlier.deliveries}
