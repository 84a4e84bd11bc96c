"""Whether a run ends as its reference does."""

from __future__ import annotations

from collections.abc import Iterator

from replayproof.judging.departures import Departure, from_all, unordered_calls
from replayproof.judging.faults import Fault, Severity, blamed
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Made
from replayproof.plays.history import History

# After these a sound app need not end as it otherwise does, or another checker says how it must.
_LEAD_ELSEWHERE = {"race", "fork", "new turn", "two turns", "other answer", "second thread", "stale answer"}


def departures_by_a_pause(play: JudgedPlay) -> list[Departure]:
    """Of a run that approved everything in one process, from the run that never paused."""
    history, unpaused = play.history, play.references.unpaused
    return from_all(play, [unpaused]) if unpaused and unpaused.turns >= history.turns else []


def changed_by_a_pause(play: JudgedPlay) -> Iterator[Fault]:
    history = play.history
    if (
        history.troubles
        or history.unrealistic
        or history.has_rejection
        or history.exchanges[-1].kind == "look"
    ):
        return
    if history.exchanges[-1].process:
        approved = [run.up_to(history.turns - 1) for run in play.references.approved]
        how, found = "release" if approved[1:] else "restart", from_all(play, approved, each_stop=True)
    else:
        how = "resume"
        found = [departure for departure in departures_by_a_pause(play) if not _is_of_type(departure)]
    if found:
        yield departure_fault("pause-changes-result", "violated", how, found, history)


def lost_work(play: JudgedPlay) -> Iterator[Fault]:
    """After an edit or a failure, the run ends without a step that was due."""
    history = play.history
    edits = [given for given in history.deliveries if given.answer.kind == "edit" and not given.rejects]
    how = blamed(history.exchanges[-1])
    if (
        history.end.raised
        or history.end.waits
        or history.end.is_stalled
        or history.unrealistic
        or history.has_rejection
    ):
        return
    # An edit may well route elsewhere, so the user's own is blamed only where an empty one loses work too.
    reference = play.references.unedited if edits and not how else None
    if how == "edit" or (how == "failure" and _recovered(history) and "delay" not in history.troubles):
        reference = next(iter(play.references.approved), None)
    if reference and (lost := lost_step(history, reference.up_to(history.turns - 1))):
        yield Fault("work-lost", "hazard" if how else "violated", "", lost, None, how or "edit")


def errors_after_a_call(play: JudgedPlay) -> Iterator[Fault]:
    """An app may refuse a generated value, but not once it has acted on it."""
    history, rules = play.history.of_turn(0), play.rules
    if not rules.changes or "effects" in rules.guessed or history.unrealistic or history.troubles:
        return
    raised, since = history.end.raised, max((made.position for made in history.each(Made)), default=0)
    calls = [deed.call for deed in play.deeds if deed.turn == 0 and deed.attempts[0].position > since]
    done = [call.effect for call in calls if rules.needs_approval(call) and not call.has_failed]
    if raised and raised.origin == "graph" and done and not history.has_rejection:
        yield Fault.of_error("run-raises", "hazard", raised, "acted", effects=done[:1], changes=rules.changes)


def lost_step(history: History, reference: History) -> str | None:
    """The first node of the reference that never started."""
    taken = set(history.nodes)
    return next((node for node in reference.nodes if node not in taken), None)


def changed_by_a_mishap(play: JudgedPlay) -> Iterator[Fault]:
    history, last = play.history, play.history.exchanges[-1]
    troubles, raised = set(history.troubles), history.end.raised
    if not troubles or troubles & _LEAD_ELSEWHERE or history.unrealistic or last.kind == "look":
        return
    if (raised and (raised.origin != "graph" or last.kind == "again")) or (
        "failure" in troubles and not _recovered(history)
    ):
        return  # The app refused the move, or dealt with the failure in a way of its own.
    if troubles & {"delay", "edit"} and not raised:
        return  # An approval may well expire, and what an edit loses has a code of its own.
    references = _undisturbed(play)
    if "order" in troubles and _same_but_for_order(play, references):
        return
    found = [
        departure for departure in from_all(play, references) if departure.node or "order" not in troubles
    ]
    if found:
        yield departure_fault("recovery-differs", "hazard", blamed(last), found, history)


def _undisturbed(play: JudgedPlay) -> list[History]:
    """The runs with the same answers and no mishap."""
    history, references = play.history, play.references
    if history.first_rejection:
        exchange, rejection = history.first_rejection
        rejected = references.rejected.get((exchange.turn, rejection.number))
        return [rejected] if rejected else []
    return [_as_far(approved, history) for approved in references.approved]


def _as_far(reference: History, history: History) -> History:
    """A recovery may stop at the pause where it has rejoined its reference."""
    turn = history.turns - 1
    answered = [given.number for given in history.of_turn(turn).deliveries]
    return reference.up_to(turn, max(answered, default=-1) + 1 if history.end.waits else None)


def _same_but_for_order(play: JudgedPlay, references: list[History]) -> bool:
    made = unordered_calls(play.history, play.rules)
    return not play.history.end.raised and any(made == unordered_calls(run, play.rules) for run in references)


def departure_fault(
    code: str, verdict: Severity, how: str, found: list[Departure], history: History
) -> Fault:
    first, asked = found[0], next((given.question for given in history.deliveries), None)
    node, line = (first.node, first.line) if first.node or not asked else (asked.node, asked.line)
    # Each point of a kill can end otherwise in a way of its own, and they all have one remedy.
    subject = "" if code == "recovery-differs" else first.subject
    return Fault(code, verdict, subject, node, line, how, {"departures": found})


def _is_of_type(departure: Departure) -> bool:
    return departure.kind == "value" and departure.change is not None and departure.change.kind == "type"


def _recovered(history: History) -> bool:
    return any(exchange.kind in ("recover", "look") for exchange in history.exchanges)
