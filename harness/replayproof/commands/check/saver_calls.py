"""Mishaps inside a saver's call: where to try them, and what is then the saver's fault and not the app's."""

import dataclasses
import itertools
from collections.abc import Sequence

from replayproof.judging.faults import Fault
from replayproof.plays.events import Started
from replayproof.plays.history import History
from replayproof.plays.plan import Mishap, Plan, Respond, Send, call_of, is_inside

_DIFFERS = "recovery-differs"


def tearing_points(points: Sequence[str]) -> list[str]:
    """Where a save has stored something and is not done. A save of one transaction has none."""
    saves = itertools.groupby((each for each in points if each.startswith("inside:put")), call_of)
    return [each for _, own in saves for each in list(own)[:-1] if _step_of(each) != "statement"]


def uncommitted_point(points: Sequence[str]) -> list[str]:
    """One for all in an open transaction, since a kill there leaves what a kill before the call does."""
    return [each for each in points if each.startswith("inside:put") and _step_of(each) == "statement"][-1:]


def cutting_points(points: Sequence[str]) -> list[str]:
    """Before each call that reaches a server, and at each of its replies."""
    replies = {each for each in points if is_inside(each) and _step_of(each) == "reply"}
    starts = {f"before:{call_of(each)}" for each in replies}
    return [each for each in points if each in replies or each in starts]


def edges_to_ask(plan: Plan, history: History, faults: Sequence[Fault]) -> list[Plan]:
    """If a mishap inside a call changed how the run ends: the same plan with a kill at each edge of it."""
    mishap = mishap_of(history)
    if not mishap or not (mishap.kind == "cut" or is_inside(mishap.point)):
        return []
    if not any(each.code == _DIFFERS for each in faults):
        return []
    kills = (Mishap("kill", f"{edge}:{call_of(mishap.point)}") for edge in ("before", "after"))
    return [
        dataclasses.replace(
            plan,
            moves=[
                dataclasses.replace(move, mishap=kill)
                if isinstance(move, Send | Respond) and move.mishap
                else move
                for move in plan.moves
            ],
        )
        for kill in kills
    ]


def blaming_the_saver(
    history: History,
    faults: Sequence[Fault],
    edges: Sequence[tuple[History, Sequence[Fault]]],
    approved: History,
) -> list[Fault]:
    """An ending that a kill at neither edge of the call has is none of the app's doing."""
    (cut,) = (each for each in history.exchanges if each.mishap)
    lost, how = _lost_step(history, approved), "torn" if cut.stop is None else "cut off"
    known = {
        (fault.identity, _ending(edge, approved)) for edge, edge_faults in edges for fault in edge_faults
    }
    # A run that goes on without its saver repeats more than a kill at the edge does, which the app must bear.
    was_reported = cut.stop and cut.stop.raised and not lost and not history.end.raised

    def blamed(fault: Fault) -> Fault:
        if fault.code != _DIFFERS or was_reported or (fault.identity, _ending(history, approved)) in known:
            return fault
        if lost:
            return Fault("work-lost", "hazard", "saver", lost, None, how)
        return dataclasses.replace(fault, subject="saver", how=how)

    return list(map(blamed, faults))


def mishap_of(history: History) -> Mishap | None:
    return next((each.mishap for each in history.exchanges if each.mishap), None)


def _step_of(point: str) -> str:
    return point.rpartition("@")[2].rstrip("0123456789")


def _ending(history: History, approved: History) -> tuple[str | None, str | None]:
    return _lost_step(history, approved), history.end.raised.type if history.end.raised else None


def _lost_step(history: History, approved: History) -> str | None:
    """Of the last turn, if that came to its end as if nothing were wrong."""
    if history.end.raised or history.end.waits:
        return None
    turn = history.turns - 1
    taken = {each.event.by.node for each in history.of_turn(turn).each(Started)}
    due = (each.event.by.node for each in approved.of_turn(turn).each(Started))
    return next((node for node in due if node not in taken), None)
