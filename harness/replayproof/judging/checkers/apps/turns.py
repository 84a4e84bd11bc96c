"""What one turn of a thread leaves behind for the next."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from replayproof.judging.checkers.apps.validity import raises_on_loading
from replayproof.judging.deeds import deeds_of
from replayproof.judging.faults import Fault, blamed, severity
from replayproof.judging.gates import deeds_to_gate, gates_of
from replayproof.judging.matching import Deed, by_the_same_code
from replayproof.judging.references import JudgedPlay
from replayproof.plays.history import Exchange, History


def skipped_questions(play: JudgedPlay) -> Iterator[Fault]:
    history, references, rules = play.history, play.references, play.rules
    if history.turns < 2 or not references.approved:
        return
    approved = references.approved[0]
    first = deeds_to_gate(approved, 0, rules)
    gates = [gate for gate in gates_of(approved, first, 0, references, rules) if gate.delivery.can_reject]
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
            if not how and _asks_after_another_answer(deed, missing, play):
                verdict, how = "hazard", "chosen"
            yield Fault.of_call("turn-skips-question", verdict, deed.call, how, skipped=sorted(missing))


def jammed_threads(play: JudgedPlay) -> Iterator[Fault]:
    history, last = play.history, play.history.exchanges[-1]
    raised = history.end.raised
    if not raised or raised.origin != "graph" or history.unrealistic or last.turn == 0:
        return
    before = history.of_turn(last.turn - 1).exchanges[-1]
    if raises_on_loading(history) or any(given.rejects for given in last.deliveries):
        return  # Each of these has a code of its own.
    fresh = play.references.first_turns.get(last.turn)
    if _is_left_open(before):
        how, is_open = blamed(before) or "unanswered", _open_tool_calls(history.end.state) > 0
        yield Fault.of_error("thread-jams", "hazard", raised, how, has_open_tool_call=is_open)
    # With no trouble the user has declared this turn. It is a fault if a new thread takes its input.
    elif last.troubles or (last.kind == "input" and fresh and not fresh.through(0).end.raised):
        yield Fault.of_error("thread-jams", severity(last), raised, "finished")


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


def _asks_after_another_answer(deed: Deed, nodes: set[str], play: JudgedPlay) -> bool:
    """True if the reviewer chose not to be asked again, as with "always" beside "once"."""
    if play.history.through(deed.attempts[0].request - 1).has_rejection:
        return False
    for run in play.references.otherwise:
        alike = [other for other in deeds_of(run, play.rules.generated) if by_the_same_code(deed, other)]
        asked = {other.turn for other in alike if nodes <= _asked_before(run, other)}
        if {0, deed.turn} <= asked:
            return True
    return False


def _asked_before(history: History, deed: Deed) -> set[str]:
    earlier = history.through(deed.attempts[0].request).of_turn(deed.turn)
    return {given.question.node for given in earlier.deliveries}
