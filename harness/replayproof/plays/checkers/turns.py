"""What one turn of a thread leaves behind for the next."""

from __future__ import annotations

from collections.abc import Iterator

from replayproof.plays.deeds import Deed, deeds_of
from replayproof.plays.faults import Dossier, Fault, blamed, severity
from replayproof.plays.gates import approved_deeds, gates_of
from replayproof.plays.history import Exchange, History


def skipped_questions(dossier: Dossier) -> Iterator[Fault]:
    history, references, rules = dossier.history, dossier.references, dossier.rules
    if history.turns < 2 or not references.approved:
        return
    approved = references.approved[0]
    first = [each for each in approved_deeds(approved, 0, rules) if rules.needs_approval(each.call)]
    gates = [each for each in gates_of(approved, first, 0, references, rules) if each.delivery.can_reject]
    for deed in (each for each in dossier.deeds if each.turn > 0):
        if gates:
            nodes = {
                gate.delivery.question.node
                for gate in gates
                if any(_like(deed, each) for each in gate.stops or ())
            }
        else:  # With no rejection to try, a call that followed a question may well depend on it.
            nodes = {node for each in first if _like(deed, each) for node in _asked_before(approved, each)}
        missing = nodes - _asked_before(history, deed)
        # Such as a small refund, for which a new thread would not ask either.
        if fresh := references.fresh.get(deed.turn):
            twins = [each for each in deeds_of(fresh, rules.generated) if _like(deed, each)]
            missing = missing.intersection(*(_asked_before(fresh, each) for each in twins))
        if missing and (gates or missing == nodes):
            verdict = severity(deed.attempts[0].exchange) if gates else "hazard"
            how = "open" if _is_left_open(history.of_turn(deed.turn - 1).exchanges[-1]) else ""
            yield Fault.of_call("turn-skips-question", verdict, deed.call, how, *sorted(missing))


def jammed_threads(dossier: Dossier) -> Iterator[Fault]:
    history, last = dossier.history, dossier.history.exchanges[-1]
    raised = history.end.raised
    if not raised or raised.origin != "graph" or history.unrealistic or last.turn == 0:
        return
    before = history.of_turn(last.turn - 1).exchanges[-1]
    if _is_left_open(before):
        how = blamed(before) or "unanswered"
        yield Fault("thread-jams", "hazard", raised.type, raised.node, raised.line, how, (str(raised),))


def _is_left_open(last: Exchange) -> bool:
    return bool(last.mishap or (last.stop and last.stop.waits))


def _like(left: Deed, right: Deed) -> bool:
    """Made by the same code, whatever the arguments."""
    ours, theirs = left.call, right.call
    return (ours.effect, ours.by.node, ours.line) == (theirs.effect, theirs.by.node, theirs.line)


def _asked_before(history: History, deed: Deed) -> set[str]:
    earlier = history.exchanges[: deed.attempts[0].request + 1]
    return {given.question.node for each in earlier if each.turn == deed.turn for given in each.deliveries}
