"""The one driver: it plays a plan on a host, as an app's server and reviewers would, and judges nothing."""

from __future__ import annotations

import collections
import copy
import dataclasses
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from replayproof.plays.conversation import CONTINUE
from replayproof.plays.events import Ask
from replayproof.plays.history import Delivery, Exchange, History, Stop, Trouble
from replayproof.plays.host import Host, Request, Response
from replayproof.plays.plan import (
    AnswerAfterEdit,
    ApproveStale,
    Correct,
    Crash,
    Fork,
    ForkTurn,
    IfEnded,
    Look,
    Meanwhile,
    Move,
    Plan,
    Proceed,
    Race,
    RaceTurns,
    Recover,
    Redeliver,
    Resend,
    Respond,
    Restart,
    Send,
    WhileWaiting,
)
from replayproof.plays.reviewer import Reviewer


def play(plan: Plan, host: Host) -> History:
    return Driver(plan, host).play(plan.moves)


class Driver:
    """A move that finds the thread elsewhere than it expects does nothing; the history shows that."""

    def __init__(self, plan: Plan, host: Host, on_the_spot: History | None = None) -> None:
        """With `on_the_spot`, the questions of that history get their answers without a pause."""
        self._plan, self._conversation, self._host, self._spot = plan, plan.conversation, host, on_the_spot
        self._reviewer = Reviewer(plan.conversation)
        self._exchanges: list[Exchange] = []
        self._troubles: list[Trouble] = []
        self._left: set[tuple[str, int]] = set()
        self._turn = self._branch = self._process = 0
        self._last_answer = Request("continue")
        self._is_second = False
        self._second: Driver | None = None
        self._meanwhile: list[Exchange] = []

    def copy(self) -> Driver:
        """To go on from here more than once, on a host that can be put back."""
        twin = copy.copy(self)
        twin._reviewer, twin._exchanges = self._reviewer.copy(), list(self._exchanges)
        twin._troubles, twin._left = list(self._troubles), set(self._left)
        return twin

    def play(self, moves: Iterable[Move]) -> History:
        for move in moves:
            if lacking := self._host.lacks([move]):
                raise ValueError(f"{type(self._host).__name__} cannot make this move: {lacking[0]}")
            match move:
                case Send():
                    self._send(move)
                case Look():
                    self._exchange("look", Request("look"))
                case Respond():
                    self._respond(move)
                case Proceed() if self._stop and self._stop.waits:
                    self._proceed(move)
                case AnswerAfterEdit():
                    self._answer_after_edit()
                case Correct() if self._stop and self._stop.raised:
                    self._correct()
                case Redeliver() if self._stop and not self._stop.raised:
                    self._resend()
                case Resend() if self._stop is None:
                    self._restart(0)
                    self._resend()
                case ApproveStale() if self._stop and self._stop.waits:
                    self._approve_stale(self._stop)
                case Crash():
                    self._befall("kill")
                    self._process += 1
                    self._host.crash()
                case Race():
                    self._race(move)
                case RaceTurns() if self._stop and not (self._stop.questions or self._stop.raised):
                    self._race_turns(move)
                case Restart():
                    self._restart(move.days_later)
                case Recover():
                    self._recover(move)
                case Fork():
                    self._fork(move)
                case ForkTurn() if self._turn and self._stop and not self._stop.raised:
                    self._fork_turn()
                case Meanwhile():
                    self._on_second_thread(move)
                case IfEnded() if self._stop and not (self._stop.questions or self._stop.raised):
                    self.play(move.moves)
                case WhileWaiting():
                    self._go_round(move)
        return History(list(self._exchanges))

    @property
    def _stop(self) -> Stop | None:
        """A second delivery that the app refuses leaves the thread where it was."""
        for exchange in reversed(self._exchanges):
            if not (exchange.kind == "again" and exchange.stop and exchange.stop.raised):
                return exchange.stop
        return None

    def _send(self, move: Send) -> None:
        failed = self._stop and self._stop.raised
        if failed and failed.origin != "planned":
            return
        if self._exchanges and (
            move.turn >= len(self._conversation.inputs) or failed or (self._stop and self._stop.waits)
        ):
            self._befall("new turn")
        self._exchange("input", dataclasses.replace(self._next_turn(move.turn), mishap=move.mishap))

    def _next_turn(self, turn: int) -> Request:
        self._turn = turn
        self._reviewer.begin_turn()
        return Request("input", self._conversation.input_of(turn))

    def _respond(self, move: Respond) -> None:
        most = self._conversation.most_pauses - self._pauses_answered()
        for _ in range(most if move.pauses is None else min(move.pauses, most)):
            deliveries = self._decisions(move)
            if not deliveries and not move.insists:
                return
            if move.restarts:
                self._restart(0)
            self._answer(move, deliveries)
            still_open = {question.identity for question in self._stop.questions} if self._stop else set()
            if not deliveries or (
                not move.touch and all(given.question.identity in still_open for given in deliveries)
            ):
                return  # No answer was taken, so giving them again would change nothing.

    def _decisions(self, move: Respond) -> list[Delivery]:
        """Nothing if the turn goes no further."""
        if not (self._stop and self._stop.waits):
            return []
        questions = [question for question in self._stop.questions if question.identity not in self._left]
        decided = list(filter(None, (self._reviewer.decide(question, move.reject) for question in questions)))
        if len(decided) < len(questions):
            return []
        if move.pick is not None and decided:
            decided = [decided[move.pick % len(decided)]]
        if move.before is not None and any(given.number >= move.before for given in decided):
            return []
        if move.only_at is not None:
            asked = {given.number: given.question.node for given in (*self._delivered(), *decided)}
            if collections.Counter(asked.values()) - collections.Counter(move.only_at):
                return []
        instead = self._conversation.instead
        return [
            dataclasses.replace(given, answer=instead.get(given.question.site, given.answer))
            for given in decided
        ]

    def _answer(self, move: Respond, deliveries: list[Delivery]) -> None:
        self._left |= {given.question.identity for given in deliveries if given.answer.kind == "leave"}
        if deliveries and all(given.answer.kind == "leave" for given in deliveries):
            self._record("answer", Request("answer", deliveries=deliveries), Response([], self._stop))
            return
        if any(given.answer.change for given in deliveries):
            self._befall("other answer")
        if move.by_id:
            self._befall("answers by id")
        if move.backwards:
            self._befall("order")
        if move.touch:
            self._befall("edit")
            if len(deliveries) > 1 or any(given.question.index for given in deliveries):
                # The edit gives the tasks new ids, so a client has to have the questions asked again.
                self._reviewer.forget(
                    min(self._reviewer.first_of_task(given.question) for given in deliveries)
                )
                deliveries = []
        self._last_answer = Request("answer", deliveries=deliveries, by_id=move.by_id or bool(self._left))
        how: Any = {"touch": move.touch, "backwards": move.backwards, "mishap": move.mishap}
        self._exchange("answer", dataclasses.replace(self._last_answer, **how))

    def _proceed(self, move: Proceed) -> None:
        if move.touch:
            self._befall("edit")
        self._exchange("answer", Request("continue", touch=move.touch))

    def _answer_after_edit(self) -> None:
        if not (shown := self._decisions(Respond())):
            return
        self._befall("edit")
        stop = self._exchange("edit", Request("edit", touch=True))
        if stop and not stop.raised:
            # An inbox shows what the thread lists now. If that is nothing, the reviewer has the old link.
            listed = [question for question in stop.questions if question.kind == "interrupt"]
            if len(listed) == len(shown):
                shown = [
                    dataclasses.replace(given, question=dataclasses.replace(given.question, id=question.id))
                    for given, question in zip(shown, listed, strict=True)
                ]
            self._exchange("answer", Request("answer", deliveries=shown, by_id=True))

    def _resend(self) -> None:
        self._befall("second delivery")
        self._exchange("again", self._last_answer)

    def _approve_stale(self, now: Stop) -> None:
        stops = [stop for stop in History(self._exchanges).stops if stop.waits]
        gone = [asked for stop in stops for asked in stop.questions if asked not in now.questions]
        if gone and (approval := Reviewer(self._conversation).decide(gone[-1])):
            self._befall("stale answer")
            self._exchange("again", Request("answer", deliveries=[approval]))

    def _correct(self) -> None:
        refused = self._exchanges[-1].deliveries
        if any(given.answer.change for given in refused):
            usual = (self._reviewer.decide(given.question) for given in refused)
            self._answer(Respond(), list(filter(None, usual)))
        elif self._turn + 1 < len(self._conversation.inputs):
            self._befall("new turn")
            self._exchange("input", self._next_turn(self._turn + 1))

    def _race_turns(self, move: RaceTurns) -> None:
        turns = self._turn + 1, self._turn + 2
        first, second = (
            Request("input", self._conversation.input_of(turn), contested=True) for turn in turns
        )
        self._befall("two turns")
        responses = self._host.race(first, second, move.loaded_at)
        for kind, turn, response in zip(("input", "rival"), turns, responses, strict=True):
            self._process += 1
            self._record(kind, self._next_turn(turn), response)

    def _on_second_thread(self, move: Meanwhile) -> None:
        if self._second is None:
            own = dataclasses.replace(self._conversation, inputs=self._conversation.other_inputs)
            self._second = Driver(dataclasses.replace(self._plan, conversation=own), self._host)
            self._second._is_second = True
        self._befall("second thread")
        done = len(self._second._exchanges)
        self._meanwhile += self._second.play(move.moves).exchanges[done:]

    def _race(self, move: Race) -> None:
        if not (approvals := self._decisions(Respond())):
            return
        rejected = [approval.number for approval in approvals] if move.second_rejects else []
        second = self._decisions(Respond(reject=rejected))
        requests = [
            Request("answer", deliveries=decisions, contested=True) for decisions in (approvals, second)
        ]
        self._befall("race")
        responses = self._host.race(requests[0], requests[1], move.loaded_at)
        for kind, request, response in zip(("answer", "rival"), requests, responses, strict=True):
            self._process += 1
            self._record(kind, request, response)

    def _restart(self, days_later: int) -> None:
        if days_later:
            self._befall("delay")
        self._process += 1
        self._host.restart(days_later)

    def _recover(self, move: Recover) -> None:
        cut = self._exchanges[-1]
        if self._stop and not (self._stop.is_stalled or (self._stop.raised and cut.mishap)):
            return  # The app got over the mishap, or never met it.
        before = next((exchange.stop for exchange in reversed(self._exchanges[:-1]) if exchange.stop), None)
        if move.restarts:
            self._restart(move.days_later)
        if cut.kind == "input" or move.breakpoints:
            found = self._exchange("look", Request("look"))
            assert found is not None
            if cut.kind == "input" and found.checkpoint == (before.checkpoint if before else None):
                self._exchange("recover", Request("input", self._conversation.input_of(self._turn)))
                return
            stands_at = [question.node for question in found.questions if question.kind == "breakpoint"]
            if set(stands_at) & set(move.breakpoints) and not found.is_edited:
                return
        stop = self._exchange("recover", Request("continue"))
        if stop and stop.is_stalled and cut.kind == "answer":
            self._resend()  # With no recovery of the server's own, all that is left is to click again.
        elif stop and stop.is_edited and stop.waits and self._exchanges[-1].caller:
            # To serving code an edit and the go-ahead are two requests, and only the first has arrived.
            ahead = [
                dataclasses.replace(
                    given, question=dataclasses.replace(given.question, id=now.id), answer=CONTINUE
                )
                for given, now in zip(cut.deliveries, stop.questions, strict=False)
                if now.kind == "breakpoint"
            ]
            if ahead:
                self._exchange("answer", Request("answer", deliveries=ahead))

    def _fork(self, move: Fork) -> None:
        for before, exchange in itertools.pairwise(self._exchanges):
            numbers = [given.number for given in exchange.deliveries]
            if exchange.turn == self._turn and move.question in numbers and before.stop:
                self._befall("fork")
                self._branch += 1
                at_breakpoint = exchange.deliveries[0].question.kind == "breakpoint"
                # Running on from a checkpoint passes its breakpoint, and asks its questions again.
                self._reviewer.forget(min(numbers) + at_breakpoint)
                self._exchange("fork", Request("continue", checkpoint=before.stop.checkpoint))
                return

    def _fork_turn(self) -> None:
        ended = History(self._exchanges).up_to(self._turn - 1).end.checkpoint
        self._befall("fork")
        self._branch += 1
        self._reviewer.forget(0)
        self._exchange(
            "turn fork", Request("input", self._conversation.input_of(self._turn), checkpoint=ended)
        )

    def _go_round(self, move: WhileWaiting) -> None:
        first = len(self._exchanges)
        for moves in move.rounds:
            if not (self._stop and self._stop.waits):
                return
            answered = [given.question.identity for given in History(self._exchanges[first:]).deliveries]
            if any(answered.count(asked.identity) >= move.most_answers for asked in self._stop.questions):
                return
            self.play(moves)

    def _exchange(self, kind: Any, request: Request) -> Stop | None:
        spot = self._spot.of_turn(self._turn).deliveries if self._spot else None
        plan = self._plan
        request = dataclasses.replace(
            request,
            inspects=plan.inspects,
            undoubles=plan.undoubles,
            on_the_spot=spot,
            on_second_thread=self._is_second,
            is_direct=plan.is_direct,
        )
        return self._record(kind, request, self._host.send(request, self._plan.order))

    def _record(self, kind: Any, request: Request, response: Response) -> Stop | None:
        if mishap := request.mishap or response.mishap:
            self._befall("failure" if mishap.kind == "lasting failure" else mishap.kind)
        stop = response.stop and self._recognised(response.stop, response)
        if stop and stop.raised and stop.raised.origin == "caller" and kind in ("again", "rival"):
            stop = dataclasses.replace(stop, raised=None)  # To turn these down is right.
        exchange = Exchange(
            kind=kind,
            turn=self._turn,
            process=self._process,
            deliveries=request.deliveries,
            events=response.events,
            points=response.points,
            stop=stop,
            caller=response.caller,
            mishap=mishap,
            troubles=list(self._troubles),
            checkpoint=request.checkpoint,
            branch=self._branch,
            meanwhile=self._meanwhile,
        )
        self._meanwhile = []
        self._exchanges.append(exchange)
        return stop

    def _recognised(self, stop: Stop, response: Response) -> Stop:
        """Of a question that this request has not asked, an earlier one tells the task and the line."""
        asked_now = {event.by.task for event in response.events if isinstance(event, Ask)}
        latest = {ask.by.task: ask for ask in History(self._exchanges).events(Ask) if not ask.answered}
        earlier = [ask for ask in reversed(latest.values()) if ask.by.task not in asked_now]
        questions = []
        for question in stop.questions:
            is_unknown = question.kind == "interrupt" and question.task not in asked_now
            own = [ask for ask in earlier if is_unknown and f"{ask.by.node}/".startswith(f"{question.node}/")]
            if ask := next((ask for ask in own if ask.value == question.value), own[0] if own else None):
                earlier.remove(ask)
                known: Any = {
                    "node": ask.by.node,
                    "task": ask.by.task,
                    "index": ask.index,
                    "value": ask.value,
                }
                question = dataclasses.replace(question, line=ask.line, by_library=ask.by_library, **known)
            questions.append(question)
        return dataclasses.replace(stop, questions=questions)

    def _befall(self, trouble: Trouble) -> None:
        if trouble not in self._troubles:
            self._troubles.append(trouble)

    def _delivered(self) -> Sequence[Delivery]:
        return [
            given
            for exchange in self._exchanges
            if exchange.turn == self._turn
            for given in exchange.deliveries
        ]

    def _pauses_answered(self) -> int:
        """One that had to be answered twice counts once."""
        own = (
            exchange
            for exchange in self._exchanges
            if (exchange.turn, exchange.branch) == (self._turn, self._branch)
        )
        return len(
            {exchange.deliveries[0].number for exchange in own if exchange.deliveries and not exchange.mishap}
        )
