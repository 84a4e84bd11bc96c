"""The cases in which a process dies, or its saver loses its connection."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator

from replayproof.commands.check import saver_calls
from replayproof.commands.check.cases import case_of
from replayproof.commands.check.mishaps import Mishaps, is_bare
from replayproof.commands.check.plans import (
    Leg,
    fewer_kill_points,
    kill_points,
    spread,
)
from replayproof.commands.check.player import Player
from replayproof.commands.check.rejection_cases import rejection_move
from replayproof.plays.plan import (
    Mishap,
    Move,
    Order,
    Recover,
    Resend,
    Respond,
    Restart,
)
from replayproof.runner import Case
from replayproof.wire.points import Point

_MOST_KILLS, _MOST_GENERATED_KILLS = 150, 4
# It calls every tool in turn, so most points are the same loop again.
_MOST_KILLS_OF_A_MADE_UP_MODEL = 12
# The sweep tries every one on the saver. Here they are to show what becomes of this app.
_MOST_TEARS, _MOST_TEARS_OF_A_MADE_UP_MODEL, _MOST_CUTS = 32, 8, 3
_MOST_KILLED_REJECTIONS, _MOST_KILLS_OF_A_REJECTION = 4, 5
_MOST_RESENDS, _MOST_STOPS, _MOST_KILLS_OF_A_SERVER = 4, 2, 4


class KillCases(Mishaps):
    def _kills(self) -> Iterator[Case]:
        abilities, server = self._abilities, self._server
        if "kill" not in abilities:  # The other cases know their plans beforehand, and then do not apply.
            return
        case = functools.partial(case_of, self._trial, covers=False)
        about = "A process is killed around each effect, and around and inside each save. Another takes over."
        if self._trial.is_generated:
            yield from self._kills_after_calls()
            return
        orders: tuple[Order, ...] = ("eager",) if server and not server.orders_its_saves else ("eager", "lag")
        for leg, order in itertools.product(self._legs, orders):
            # The order changes which effects have fired, and not what half a save leaves.
            play, inside = functools.partial(self._kill, leg, order), order == "eager" and not server
            yield case(
                "killed_at_every_point", about, play, looks_inside=inside, request=leg.number, order=order
            )
        about = "A process is killed while it carries out a rejection. Another takes over."
        rejections = [(leg, number) for leg in self._pauses for number in self._completed_rejections(leg)[:1]]
        rejections = [] if server and server.known else rejections
        for leg, number in self._limits.at_most(rejections, _MOST_KILLED_REJECTIONS, "rejections met kills"):
            play = functools.partial(self._kill_a_rejection, leg, number)
            yield case("killed_during_a_rejection", about, play, pause=leg.number)
        about = (
            "A process is killed while it carries out an answer, and a new one gets the same request again."
        )
        for leg in self._pauses if not self._trial.has_a_caller else ():
            if leg.exchange.stop and leg.exchange.stop.waits and is_bare(leg):
                yield case(
                    "killed_and_sent_again", about, functools.partial(self._resend, leg), pause=leg.number
                )
        about = "The server gets SIGTERM during a call. Once it has ended, a new one takes over."
        for leg in self._legs if "stop" in abilities else ():
            plans = [
                self._recovering(leg, Mishap("stop", point)) for point, _ in self._effects(leg)[:_MOST_STOPS]
            ]
            yield from self._case("the_server_is_stopped_during_a_call", about, plans, request=leg.number)
        about = "The saver's connection breaks during one request. If that fails, a new process takes over."
        for leg in self._legs if self._trial.store.file is None and "cut" in abilities else ():
            play = functools.partial(self._cut, leg)
            yield case("the_saver_loses_its_connection", about, play, looks_inside=True, request=leg.number)

    def _kills_after_calls(self) -> Iterator[Case]:
        about = "A process is killed right after a call. Another takes over."
        for leg in self._legs:
            points = spread([point for point, _ in self._effects(leg)], _MOST_GENERATED_KILLS)
            plans = [self._recovering(leg, Mishap("kill", point)) for point in points]
            yield from self._case("killed_after_each_call", about, plans, request=leg.number)

    def _kill(self, leg: Leg, order: Order, player: Player) -> None:
        passed, is_made_up = self._points_of(leg.cut_by(None), player, order), self._trial.guesses.model
        if self._server and self._server.known:  # Each takes seconds to start, and saves in no fixed order.
            points = [
                point for point in passed if point.kind in ("node", "effect") and point.edge != "before"
            ]
            what = f"nodes and calls of request {leg.number} had a kill"
            points = player.limits.at_most(points, _MOST_KILLS_OF_A_SERVER, what)
        else:
            most = _MOST_KILLS_OF_A_MADE_UP_MODEL if is_made_up else _MOST_KILLS
            hint = f" With --replies, up to {_MOST_KILLS} are." if is_made_up else ""
            what = f"request {leg.number} were tried with {order} saves"
            points = _kill_points(passed, most, player, what, hint)
        if player.host.looks_inside:
            points += self._inside_saves(leg, passed, player)
        plans = [self._trial.plan(self._recovering(leg, Mishap("kill", point)), order) for point in points]
        player.try_all(plans, self._references, essential=True)

    def _resend(self, leg: Leg, player: Player) -> None:
        passed = self._points_of(leg.cut_by(None), player)
        points = spread([point for point in passed if point.has_fired or point.kind == "node"], _MOST_RESENDS)
        plans = (
            [*leg.cut_by(Mishap("kill", point)), Resend(), Respond(before=leg.next_question)]
            for point in points
        )
        player.try_all(map(self._trial.plan, plans), self._references, essential=False)

    def _inside_saves(self, leg: Leg, passed: list[Point], player: Player) -> list[Point]:
        if any(point.has_saved for point in passed) and not any(point.edge == "inside" for point in passed):
            player.limits.note(
                "No kill fell inside a save: the saver's statements and requests cannot be seen."
            )
        most = _MOST_TEARS_OF_A_MADE_UP_MODEL if self._trial.guesses.model else _MOST_TEARS
        what = f"points at which a save of request {leg.number} is half done had a kill"
        tears = player.limits.at_most(saver_calls.tearing_points(passed), most, what)
        return tears + saver_calls.uncommitted_point(passed)

    def _completed_rejections(self, leg: Leg) -> list[int]:
        """The questions whose rejection takes a request, and does not raise."""
        return [
            number
            for number in leg.questions
            if (history := self._references.rejected.get((leg.exchange.turn, number)))
            and not history.end.raised
            and any(given.rejects and given.answer.kind != "leave" for given in history.deliveries)
        ]

    def _kill_a_rejection(self, leg: Leg, number: int, player: Player) -> None:
        move = rejection_move(self._trial, leg, number)

        def cut_by(mishap: Mishap | None) -> list[Move]:
            return [*leg.approach(), Restart(), dataclasses.replace(move, pauses=1, mishap=mishap)]

        passed, what = (
            self._points_of(cut_by(None), player),
            f"the rejection at pause {leg.number} were tried",
        )
        points = _kill_points(passed, _MOST_KILLS_OF_A_REJECTION, player, what)
        plans = ([*cut_by(Mishap("kill", point)), Recover(self._breakpoints), move] for point in points)
        player.try_all(map(self._trial.plan, plans), self._references, essential=True)

    def _cut(self, leg: Leg, player: Player) -> None:
        if not (points := saver_calls.cutting_points(self._points_of(leg.cut_by(None), player))):
            player.host.lab.require("saver:connection")
        what = f"points at which request {leg.number} can lose its connection were tried"
        points = player.limits.at_most(points, _MOST_CUTS, what)
        plans = (self._recovering(leg, Mishap("cut", point)) for point in points)
        player.try_all(map(self._trial.plan, plans), self._references, essential=False)

    def _points_of(self, moves: list[Move], player: Player, order: Order = "eager") -> list[Point]:
        """The points that the last of these moves passes."""
        return player.play(self._trial.plan(moves, order)).exchanges[-1].points


def _kill_points(passed: list[Point], most: int, player: Player, what: str, hint: str = "") -> list[Point]:
    points = kill_points([point for point in passed if point.edge != "inside"])
    if len(points) <= most:
        return points
    player.limits.note(
        f"Only {most} of the {len(points)} kill points of {what}, those right after a call first.{hint}"
    )
    return fewer_kill_points(points, most)
