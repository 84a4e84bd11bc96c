"""Mishaps in and among a saver's calls: where to try them, and what is then its fault and not the app's."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence

from replayproof.judging.checkers.apps.outcomes import lost_step
from replayproof.judging.departures import from_all
from replayproof.judging.faults import Fault
from replayproof.judging.references import JudgedPlay
from replayproof.plays.history import History
from replayproof.plays.plan import Mishap, Move, Plan, Respond, Send
from replayproof.wire.points import Point

_DIFFERS = "recovery-differs"


def tearing_points(points: Sequence[Point]) -> list[Point]:
    """Where a save has stored something and is not done. A save of one transaction has none."""
    inside = (point for point in points if point.is_of_a_save and point.edge == "inside")
    saves = itertools.groupby(inside, lambda point: point.call)
    return [point for _, own in saves for point in list(own)[:-1] if point.step != "statement"]


def uncommitted_point(points: Sequence[Point]) -> list[Point]:
    """One for all in an open transaction, since a kill there leaves what a kill before the call does."""
    return [point for point in points if point.is_of_a_save and point.step == "statement"][-1:]


def cutting_points(points: Sequence[Point]) -> list[Point]:
    """Before each call that reaches a server, and at each of its replies."""
    starts = {point.at("before") for point in points if point.step == "reply"}
    return [point for point in points if point.step == "reply" or point in starts]


def edges_to_ask(plan: Plan, history: History, faults: Sequence[Fault]) -> list[Plan]:
    """If a mishap inside a call changed how the run ends: the same plan with a kill at each edge of it."""
    mishap, differs = history.mishap, any(fault.code == _DIFFERS for fault in faults)
    if not (mishap and differs and (mishap.kind == "cut" or mishap.point.edge == "inside")):
        return []

    def killed(move: Move, edge: str) -> Move:
        if isinstance(move, Send | Respond) and move.mishap:
            return dataclasses.replace(move, mishap=Mishap("kill", mishap.point.at(edge)))
        return move

    return [
        dataclasses.replace(plan, moves=[killed(move, edge) for move in plan.moves])
        for edge in ("before", "after")
    ]


def blaming_the_saver(
    history: History,
    faults: Sequence[Fault],
    edges: Sequence[tuple[History, Sequence[Fault]]],
    approved: History,
) -> list[Fault]:
    """An ending that a kill at neither edge of the call has is none of the app's doing."""
    (cut,) = (exchange for exchange in history.exchanges if exchange.mishap)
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


def lost_early_writes(plan: Plan, early: JudgedPlay, play: Callable[[Plan], History]) -> list[Fault]:
    """The saver's fault, if the app ends as it should where the saves are as late but in their order."""
    last_turn = max(move.turn for move in plan.moves if isinstance(move, Send))
    approved = [run.up_to(last_turn) for run in early.references.approved]
    if not (found := from_all(early, approved, each_stop=True)):
        return []
    in_order = JudgedPlay(play(dataclasses.replace(plan, order="lag")), early.references, early.rules)
    of_the_app = {departure.subject for departure in from_all(in_order, approved, each_stop=True)}
    found = [departure for departure in found if departure.subject not in of_the_app]
    return (
        [Fault("writes-differ", "violated", "saver", how="early", facts={"departures": found})]
        if found
        else []
    )


def _ending(history: History, approved: History) -> tuple[str | None, str | None]:
    return _lost_step(history, approved), history.end.raised.type if history.end.raised else None


def _lost_step(history: History, approved: History) -> str | None:
    """Of the last turn, if that came to its end as if nothing were wrong."""
    if history.end.raised or history.end.waits:
        return None
    return lost_step(history.of_turn(history.turns - 1), approved.of_turn(history.turns - 1))
