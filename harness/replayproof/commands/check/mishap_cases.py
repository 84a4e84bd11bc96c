"""The cases in which something befalls the thread that nobody asked for. What they find is a hazard,
unless it is an unstable key, or an answer or a saver that depends on timing."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

from replayproof.commands.check.cases import case_of, trying
from replayproof.commands.check.kill_cases import KillCases
from replayproof.commands.check.mishaps import is_bare
from replayproof.commands.check.plans import (
    Leg,
    last_load,
    spread,
    whole_turns,
)
from replayproof.commands.check.rejection_cases import rejection_move
from replayproof.plays.history import History
from replayproof.plays.plan import (
    AnswerAfterEdit,
    ApproveStale,
    Fork,
    ForkTurn,
    Mishap,
    Move,
    Race,
    RaceTurns,
    Redeliver,
    Respond,
    Restart,
    Send,
)
from replayproof.runner import Case
from replayproof.wire.points import Point
from replayproof.wire.watching import EFFECT_KINDS

_MOST_DROPS, _MOST_DISCONNECTS = 6, 2
# The first changes the date, and the second the week and the month.
_DAYS = (3, 40)


class MishapCases(KillCases):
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
                points = spread([*(point for point, _ in self._effects(leg)), *nodes[-1:]], _MOST_DISCONNECTS)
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

        takes_the_id = self._server or "interrupt_id" in self._trial.anatomy.door_offers
        if takes_the_id and self._pauses and is_bare(self._pauses[0]):
            yield from self._stale_approvals(self._pauses[0])

    def _stale_approvals(self, leg: Leg) -> Iterator[Case]:
        about = (
            "A new question takes the place of one that was shown. Then the approval of the old one arrives."
        )
        rejected = self._references.rejected.get((leg.exchange.turn, leg.questions[0]))
        replacing: list[Move] = []
        if rejected and rejected.through(leg.number).end.waits:
            replacing.append(Respond(reject=leg.questions, pauses=1))
        if self._has_next_turn and leg.exchange.turn == 0 and "turns" not in self._options.skip:
            replacing.append(Send(1))
        plans = [[*leg.approach(), move, ApproveStale()] for move in replacing]
        yield from self._case("a_stale_approval_arrives", about, plans)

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

    def _abandoned(self, leg: Leg, mishaps: list[Mishap]) -> list[list[Move]]:
        plans = [self._recovering(leg, mishap) for mishap in mishaps]
        if self._has_next_turn and leg.exchange.turn == 0 and "turns" not in self._options.skip:
            plans += [[*leg.cut_by(mishap), Send(1), Respond()] for mishap in mishaps]
        return plans
