"""The cases in which something befalls the thread that nobody asked for. What they find is a hazard,
unless it is an unstable key, or an answer or a saver that depends on timing."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from replayproof.apps.hosts import host_for
from replayproof.commands.check import saver_calls
from replayproof.commands.check.cases import case_of, trying
from replayproof.commands.check.plans import (
    Leg,
    fewer_kill_points,
    kill_points,
    last_load,
    legs_of,
    spread,
    whole_turns,
)
from replayproof.commands.check.player import Player
from replayproof.commands.check.rejection_cases import rejection_move
from replayproof.commands.check.trial import AppTrial, Limits
from replayproof.plays.events import Call
from replayproof.plays.history import History
from replayproof.plays.plan import (
    AnswerAfterEdit,
    ApproveStale,
    Fork,
    ForkTurn,
    Mishap,
    Move,
    Order,
    Race,
    RaceTurns,
    Recover,
    Redeliver,
    Resend,
    Respond,
    Restart,
    Send,
)
from replayproof.runner import Case
from replayproof.wire.points import Point
from replayproof.wire.watching import EFFECT_KINDS

_MOST_REQUESTS, _MOST_KILLS, _MOST_EFFECTS, _MOST_DROPS = 12, 150, 16, 6
# It calls every tool in turn, so most points are the same loop again.
_MOST_KILLS_OF_A_MADE_UP_MODEL = 12
# The sweep tries every one on the saver. Here they are to show what becomes of this app.
_MOST_TEARS, _MOST_TEARS_OF_A_MADE_UP_MODEL, _MOST_CUTS = 32, 8, 3
_MOST_KILLED_REJECTIONS, _MOST_KILLS_OF_A_REJECTION = 4, 5
# Of a path that the search has found, only requests with a call meet mishaps, and only the main ones.
_MOST_GENERATED_REQUESTS, _MOST_GENERATED_KILLS = 3, 4
_MOST_RESENDS, _MOST_STOPS, _MOST_KILLS_OF_A_SERVER = 4, 2, 4
# The first changes the date, and the second the week and the month.
_DAYS = (3, 40)


class MishapCases:
    def __init__(self, trial: AppTrial, limits: Limits) -> None:
        self._trial, self._options, self._limits, baseline = trial, trial.options, limits, trial.baseline
        approved = [trial.approved, baseline.restarted] if baseline.restarted else [trial.approved]
        self._references = dataclasses.replace(baseline.references, approved=approved)
        legs = [leg for leg in legs_of(trial.control) if leg.exchange.saw(Call) or not trial.is_generated]
        most = _MOST_GENERATED_REQUESTS if trial.is_generated else _MOST_REQUESTS
        self._legs = limits.at_most(legs, most, "requests met mishaps")
        self._pauses = [leg for leg in self._legs if leg.is_answer]
        self._has_next_turn = trial.approved.turns > 1 and not trial.approved.of_turn(1).end.raised
        questions = (given.question for given in trial.control.deliveries)
        self._abilities, self._server = host_for(trial.app).abilities_with(trial.app), trial.app.server
        self._breakpoints = [question.node for question in questions if question.kind == "breakpoint"]

    def __iter__(self) -> Iterator[Case]:
        """The longest go first, so that the jobs end together."""
        families: dict[str, Callable[[], Iterator[Case]]] = {
            "kills": self._kills,
            "failures": self._failures,
            "streams": self._streams,
            "races": self._races,
            "turns": self._turns,
            "edits": self._edits,
            "forks": self._forks,
            "delays": self._delays,
            "deliveries": self._deliveries,
            "orders": self._orders,
            "saves": self._early_writes,
        }
        if self._trial.is_generated:
            families = {name: families[name] for name in ("kills", "races", "deliveries")}
        lost = {None: [], "crash": ["kills"], "restart": ["kills", "races", "delays"]}[
            self._trial.baseline.loses_waits
        ]
        needs = {"races": "race", "edits": "edit", "forks": "fork", "delays": "delay", "orders": "order"}
        for name, family in families.items():
            is_able = name not in needs or needs[name] in self._abilities
            if is_able and name not in (*self._options.skip, *lost):
                yield from family()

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
            if leg.exchange.stop and leg.exchange.stop.waits and _is_bare(leg):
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
        most = _MOST_KILLS_OF_A_MADE_UP_MODEL if is_made_up else _MOST_KILLS
        if self._server and self._server.known:  # Each takes seconds to start, and saves in no fixed order.
            passed, most, is_made_up = (
                [point for point in passed if point.kind in ("node", "effect")],
                _MOST_KILLS_OF_A_SERVER,
                False,
            )
            passed = [point for point in passed if point.edge != "before"]
            points = player.limits.at_most(
                passed, most, f"nodes and calls of request {leg.number} had a kill"
            )
            player.try_all(
                map(self._trial.plan, (self._recovering(leg, Mishap("kill", point)) for point in points)),
                self._references,
                essential=True,
            )
            return
        hint = f" With --replies, up to {_MOST_KILLS} are." if is_made_up else ""
        points = _kill_points(
            passed, most, player, f"request {leg.number} were tried with {order} saves", hint
        )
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

    def _failures(self) -> Iterator[Case]:
        about = (
            "Each call does its work and then raises: once an error that retry policies retry, once another."
        )
        for leg in self._legs:
            plans = [
                self._recovering(leg, mishap)
                for point, call in self._effects(leg)
                if EFFECT_KINDS[call.effect.partition(":")[0]].wraps
                for mishap in (Mishap("failure", point), Mishap("lasting failure", point))
            ]
            yield from self._case("an_effect_is_followed_by_an_exception", about, plans, request=leg.number)

    def _streams(self) -> Iterator[Case]:
        for leg in self._legs:
            what = f"nodes of request {leg.number} had the stream dropped after them"
            names = self._limits.at_most(History([leg.exchange]).nodes, _MOST_DROPS, what)
            nodes = [Point("node", name) for name in names]
            about = (
                "The client stops reading after a node. Then it continues the thread, or sends the next turn."
            )
            if self._server:
                about = (
                    "The client disconnects at a call or a node. Then the server gets its chance to recover."
                )
                points = spread([*(point for point, _ in self._effects(leg)), *nodes[-1:]], _MOST_STOPS)
                plans = [self._recovering(leg, Mishap("drop", point)) for point in points]
                yield from self._case("the_client_disconnects", about, plans, request=leg.number)
                continue
            plans = self._abandoned(leg, [Mishap("drop", node) for node in nodes])
            # A server reads the stream itself. If its client leaves, it goes on or cancels the run.
            if not (self._trial.app.project.served and self._trial.anatomy.is_async):
                yield from self._case("the_client_drops_the_stream", about, plans, request=leg.number)
            if self._trial.anatomy.is_async:
                points = [*(point for point, _ in self._effects(leg)), *nodes]
                about = (
                    "The request is cancelled after a call or at a node. Then the thread is continued, or "
                    "gets a new turn."
                )
                plans = self._abandoned(leg, [Mishap("cancel", point) for point in points])
                yield from self._case("the_request_is_cancelled", about, plans, request=leg.number)

    def _races(self) -> Iterator[Case]:
        about = (
            "Two processes load the waiting thread. The first approves and finishes; then the second decides."
        )
        rejections = {rejection.kind for rejection in self._trial.conversation.rejections}
        for leg in self._pauses:
            can_reject = leg.can_reject and rejections != {"leave"}
            for second in ("approves", "rejects")[: 1 + can_reject] if leg.exchange.points else ():
                moves = [*leg.approach(), Race(last_load(leg.exchange.points), second == "rejects")]
                yield from self._case(
                    "two_reviewers_race", about, [moves], essential=True, pause=leg.number, second=second
                )
        about = "A turn has ended. Two processes load the thread, each with a next turn, and both go on."
        if self._has_next_turn and (points := self._trial.approved.of_turn(1).exchanges[0].points):
            moves = [*whole_turns(1), RaceTurns(last_load(points))]
            yield from self._case("two_turns_arrive_at_once", about, [moves])

    def _turns(self) -> Iterator[Case]:
        for leg in (leg for leg in self._pauses if leg.exchange.turn == 0 and self._has_next_turn):
            about = "Nobody answers. The user sends the next message over the open question."
            moves = [*leg.approach(), Send(1), Respond()]
            yield from self._case("a_message_is_typed_over_the_question", about, [moves], pause=leg.number)
            if (0, leg.questions[0]) in self._references.rejected and leg is self._pauses[0]:
                about = "The first question is rejected, and the user sends the next turn."
                moves = [
                    *leg.approach(),
                    rejection_move(self._trial, leg, leg.questions[0]),
                    Send(1),
                    Respond(),
                ]
                yield from self._case("a_turn_follows_a_rejection", about, [moves], pause=leg.number)

    def _edits(self) -> Iterator[Case]:
        about = "While the thread waits, update_state is called with no change. Then it is answered."
        for leg in self._pauses if self._trial.anatomy.has_state else ():
            if all(given.answer.kind in ("value", "continue") for given in leg.exchange.deliveries):
                moves = [*leg.approach(), Respond(pauses=1, touch=True), Respond()]
                yield from self._case("the_state_is_edited_while_it_waits", about, [moves], pause=leg.number)
        about = "After such an edit, the thread is looked at, and its question is answered by id."
        by_site = {leg.exchange.deliveries[0].question.site: leg for leg in reversed(self._pauses)}
        is_offered = not self._trial.has_a_caller or "edit" in self._trial.anatomy.door_offers
        for leg in reversed(by_site.values()) if self._trial.anatomy.has_state and is_offered else ():
            if all(given.answer.kind == "value" and given.question.id for given in leg.exchange.deliveries):
                moves = [*leg.approach(), AnswerAfterEdit()]
                yield from self._case("an_answer_by_id_follows_an_edit", about, [moves], pause=leg.number)

    def _forks(self) -> Iterator[Case]:
        about = "The turn ends. Then the thread is forked from this pause, and rejected there if it can be."
        seen: list[Any] = []
        for leg in self._pauses:
            turn, first = leg.exchange.turn, leg.exchange.deliveries[0]
            if (
                leg.before
                and leg.before.checkpoint not in seen
                and first.answer.kind in ("value", "continue")
            ):
                rejects = (
                    first.question.kind == "interrupt" and (turn, first.number) in self._references.rejected
                )
                answer = rejection_move(self._trial, leg, first.number) if rejects else Respond()
                moves = [*whole_turns(turn + 1), Fork(first.number), answer]
                yield from self._case("the_thread_is_forked", about, [moves], pause=leg.number)
            seen.append(leg.before and leg.before.checkpoint)
        about = "Two turns end. Then the second is sent again, from where the first ended."
        if self._has_next_turn and not self._trial.approved.of_turn(0).end.waits:
            moves = [*whole_turns(2), ForkTurn(), Respond()]
            yield from self._case("the_thread_is_forked_from_an_earlier_turn", about, [moves])

    def _delays(self) -> Iterator[Case]:
        keyed = [(leg, point) for leg in self._legs for point, call in self._effects(leg) if call.has_key]
        spans = _DAYS if keyed else _DAYS[:1]
        about = "The answer arrives at a process whose clock is days ahead."
        for leg in self._pauses:
            plans = [[*leg.approach(), Restart(days), Respond()] for days in spans]
            yield from self._case("the_answer_comes_days_later", about, plans, pause=leg.number)
        about = "The process is killed after a call with a key, and the thread is continued days later."
        plans = [self._recovering(leg, Mishap("kill", point), days) for leg, point in keyed for days in spans]
        yield from self._case("the_recovery_comes_days_later", about, plans)

    def _deliveries(self) -> Iterator[Case]:
        about = "A double click or a redelivered message: a new process gets the same answer once more."
        for leg in self._pauses:
            if any(given.answer.kind != "value" for given in leg.exchange.deliveries):
                continue
            more_follow = bool(leg.exchange.stop and leg.exchange.stop.waits) and not self._trial.has_a_caller
            ways = ["id"] if len(leg.questions) > 1 else ["value", "id"] if more_follow else ["value"]
            for by in ways:
                answer = Respond(by_id=by == "id")
                first = [*leg.approach(by_id=answer.by_id), dataclasses.replace(answer, pauses=1)]
                moves = [*first, Restart(), Redeliver(), answer]
                yield from self._case(
                    "an_answer_is_delivered_twice", about, [moves], essential=True, pause=leg.number, by=by
                )

        about = (
            "A new question takes the place of one that was shown. Then the approval of the old one arrives."
        )
        takes_the_id = self._server or "interrupt_id" in self._trial.anatomy.door_offers
        for leg in (
            self._pauses[:1]
            if takes_the_id and len(self._pauses[0].questions if self._pauses else ()) == 1
            else ()
        ):
            rejected = self._references.rejected.get((leg.exchange.turn, leg.questions[0]))
            redrafts: list[list[Move]] = (
                [[Respond(reject=leg.questions, pauses=1)]]
                if rejected and rejected.through(leg.number).end.waits
                else []
            )
            over: list[list[Move]] = (
                [[Send(1)]]
                if self._has_next_turn and leg.exchange.turn == 0 and "turns" not in self._options.skip
                else []
            )
            plans = [[*leg.approach(), *moves, ApproveStale()] for moves in (*redrafts, *over)]
            yield from self._case("a_stale_approval_arrives", about, plans if _is_bare(leg) else [])

    def _orders(self) -> Iterator[Case]:
        about = "On resume, the tools, tasks and nodes that run side by side arrive in the other order."
        for leg in self._pauses:
            if any(given.question.kind == "interrupt" for given in leg.exchange.deliveries):
                moves = [*leg.approach(), Respond(pauses=1, backwards=True), Respond()]
                yield from self._case(
                    "parallel_work_arrives_in_the_other_order", about, [moves], pause=leg.number
                )

    def _early_writes(self) -> Iterator[Case]:
        if self._trial.store.factory_file:  # The catalogue shows that the built-in savers keep them.
            about = "Each checkpoint is saved as late as it may be, so that its step's writes arrive first."
            plan = self._trial.plan(whole_turns(self._trial.declared_turns, restarts=True), "writes-first")
            play = trying([plan], self._references, essential=False)
            yield case_of(self._trial, "writes_arrive_before_their_checkpoint", about, play)

    def _recovering(self, leg: Leg, mishap: Mishap, days_later: int = 0) -> list[Move]:
        """It is followed to the next pause, from where the other cases take over."""
        rejoins_at = None if self._options.expect else leg.next_question
        return [*leg.cut_by(mishap), Recover(self._breakpoints, days_later), Respond(before=rejoins_at)]

    def _abandoned(self, leg: Leg, mishaps: list[Mishap]) -> list[list[Move]]:
        plans = [self._recovering(leg, mishap) for mishap in mishaps]
        if self._has_next_turn and leg.exchange.turn == 0 and "turns" not in self._options.skip:
            plans += [[*leg.cut_by(mishap), Send(1), Respond()] for mishap in mishaps]
        return plans

    def _effects(self, leg: Leg) -> list[tuple[Point, Call]]:
        """Each call that is done when its point is passed, which one that pauses to ask is not."""
        points = [point for point in leg.exchange.points if point.has_fired]
        calls = zip(points, leg.exchange.saw(Call), strict=False)
        what = f"calls of request {leg.number} met a failure, a cancellation or a delay"
        return self._limits.at_most(
            [(point, call) for point, call in calls if not call.raised], _MOST_EFFECTS, what
        )

    def _case(
        self, name: str, about: str, plans: Sequence[list[Move]], essential: bool = False, **parameters: Any
    ) -> Iterator[Case]:
        if plans:
            play = trying(list(map(self._trial.plan, plans)), self._references, essential=essential)
            yield case_of(self._trial, name, about, play, **parameters)


def _is_bare(leg: Leg) -> bool:
    return [given.answer.kind for given in leg.exchange.deliveries] == ["value"]


def _kill_points(passed: list[Point], most: int, player: Player, what: str, hint: str = "") -> list[Point]:
    points = kill_points([point for point in passed if point.edge != "inside"])
    if len(points) <= most:
        return points
    player.limits.note(
        f"Only {most} of the {len(points)} kill points of {what}, those right after a call first.{hint}"
    )
    return fewer_kill_points(points, most)
