"""Where the driver plays a generated graph. It also keeps the truth: which questions are open."""

import collections
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from replayproof.explore.graphs.program import GraphCase, Habit
from replayproof.explore.graphs.source import GraphSource, site_of, source_of
from replayproof.explore.scripts import imports_for
from replayproof.explore.search import Unjudged
from replayproof.explore.workers import Workers, new_name
from replayproof.plays.events import AppEvent, Ask, Call, Execution, Started
from replayproof.plays.history import AppError, Exchange, History, Question, Stop
from replayproof.plays.host import Host, Request, Response
from replayproof.plays.plan import Fork, Mishap, Move, Order, Proceed, Recover, Respond, Send
from replayproof.wire.exploring import InvokeGraph, LoadGraph, Observed
from replayproof.wire.points import Point
from replayproof.wire.values import decode

INPUT = {"log": ["start"]}
EDIT = {"notes": ["edited"]}


@dataclass(frozen=True)
class Sent:
    """One for each exchange of the history."""

    request: InvokeGraph
    answered: list[str]
    seen: Observed
    open: frozenset[str]
    """Asked, and not answered since."""

    @property
    def met_mishap(self) -> bool:
        return ["mishap"] in self.seen.events


class GeneratedHost(Host):
    abilities = frozenset({"restart", "edit", "fork"})

    def __init__(self, case: GraphCase, workers: Workers) -> None:
        self._case, self._workers = case, workers
        self.source: GraphSource = source_of(case)
        self.sent: list[Sent] = []
        self.under_way: Sent | None = None
        self._thread, self._release = new_name(), int(case.release == "second")
        self._open: set[str] = set()
        self._has_queue = False
        self._is_armed, self._reopens = True, False
        self._executions = map(str, itertools.count())
        self._stop: Stop | None = None
        self._most_pauses = 0
        self._imports = imports_for(self.source.text, but=["interrupt"])

    def unpaused(self) -> History:
        has_breakpoints = "interrupt_" in self.source.text
        seen = self._load(source_of(self._case, breakpoints=False) if has_breakpoints else self.source)
        assert seen
        if seen.raised:
            raise Unjudged(f"with no pause and no failure, it raises {seen.raised[0]}: {seen.raised[1]}")
        self._most_pauses = 6 * len(seen.events) + 10
        stop = Stop([], None, self._state(seen.log, seen.log))
        return History([Exchange("input", 0, 0, events=list(self._events(seen)), stop=stop)])

    def moves(self) -> Iterator[Move]:
        """The case's plan, for as long as the thread goes on."""
        case = self._case
        recover = Recover(restarts=case.kills)
        yield from (Send(), recover)
        yield from self._answering(recover)
        if case.fork_at is not None and self._stop and not (self._stop.raised or self._stop.questions):
            yield Fork(case.fork_at)
            yield from self._answering(recover)

    def _answering(self, recover: Recover) -> Iterator[Move]:
        case, first = self._case, len(self.sent)
        for pause, habit in zip(range(self._most_pauses), itertools.cycle(case.habits or [Habit()])):
            given = collections.Counter(each for sent in self.sent[first:] for each in sent.answered)
            # A kill and an edit can each cost one answer. After that, the thread is going round in circles.
            if not (self._stop and self._stop.waits) or any(given[each] > 2 for each in self._open):
                return
            if pause == case.edit_at or habit.idles:
                yield from (Proceed(touch=pause == case.edit_at), recover)
            yield Respond(1, pick=habit.pick, by_id=not habit.is_bare, restarts=habit.restarts)
            yield recover

    def send(self, request: Request, order: Order) -> Response:
        answers = {
            each.question.id: f"yes to {each.question.value}"
            for each in request.deliveries
            if each.question.kind == "interrupt"
        }
        is_bare = len(self._open) == 1 and not request.by_id and not self._has_queue
        if request.touch or request.checkpoint:
            self._open.clear()
        operation = InvokeGraph(
            input=INPUT if request.kind == "input" else None,
            resume=next(iter(answers.values()), None) if is_bare else answers or None,
            checkpoint=request.checkpoint,
            edit=EDIT if request.touch else None,
            only_looks=request.kind == "look",
            reopens=self._reopens,
            is_armed=self._is_armed,
        )
        answered = [each.question.value for each in request.deliveries if each.question.id]
        self.under_way, self._reopens = Sent(operation, answered, Observed([]), frozenset()), False
        seen = self._workers.ask(operation, self._release, order=order)
        events = list(self._events(seen))
        if seen.listed_questions:
            unseen = self._open - {*seen.listed_questions}
            queue = {each for each in unseen if site_of(each) in self.source.queued}
            # These are pending too, so LangGraph rightly refuses a bare answer.
            self._open, self._has_queue = self._open - queue, self._has_queue or bool(queue)
        self.sent.append(Sent(operation, answered, seen, frozenset(self._open)))
        mishap = None
        if self.sent[-1].met_mishap:
            self._is_armed, mishap = False, Mishap("kill" if self._case.kills else "failure", Point("node"))
        if mishap and self._case.kills:
            self._open.clear()
        self._stop = None if mishap and self._case.kills else self._stop_after(seen, is_planned=bool(mishap))
        return Response(events, self._stop, mishap=mishap)

    def restart(self, days_later: int) -> None:
        self._reopens = True
        if self._case.release == "both" and not self._release:
            self._release = 1
            self._load(None)

    def _load(self, unpaused: GraphSource | None) -> Observed | None:
        case = self._case
        operation = LoadGraph(
            source=f"{self._imports}\n{self.source.text}",
            unpaused=f"{self._imports}\n{unpaused.text}" if unpaused else None,
            thread=self._thread,
            is_async=case.is_async,
            in_memory=not case.uses_store,
            durability=case.durability,
            looks_deep=bool(self.source.gated - self.source.outermost),
        )
        return self._workers.ask(operation, self._release)

    def _events(self, seen: Observed) -> Iterator[AppEvent]:
        for kind, *facts in seen.events:
            if kind == "mishap":
                continue
            name = facts[0]
            by = Execution(site_of(name), name, next(self._executions))
            yield Started(by, 0, "")
            if kind == "work":
                yield Call(by, name, None)
            else:
                (self._open.add if kind == "asks" else self._open.discard)(name)
                yield Ask(by, 0, name, kind == "answered", facts[-1] if kind == "answered" else None)

    def _stop_after(self, seen: Observed, *, is_planned: bool) -> Stop:
        ids = seen.listed_questions
        # A client can answer only what it is shown.
        questions = [
            Question("interrupt", site_of(each), each, 0, each, ids[each])
            for each in sorted(self._open & {*ids})
        ]
        if seen.next and not self._open:
            questions = [Question("breakpoint", ", ".join(seen.next), next(self._executions))]
        raised = None
        if seen.raised:
            kind, message, method = seen.raised
            is_refusal = method == "update_state" and "Ambiguous update" in message  # As documented.
            origin: Any = (
                "planned" if is_planned and message == "planned" else "edit" if is_refusal else "graph"
            )
            raised = AppError(kind, message, origin=origin)
        stored = decode(seen.stored)
        state = self._state(stored.get("log") if isinstance(stored, dict) else None, seen.log)
        return Stop(questions, seen.step, state, checkpoint=seen.checkpoint, raised=raised)

    def _state(self, stored: Any, returned: Any) -> dict[str, Any]:
        """The order in which a delta channel replays parallel writes can depend on random ids."""
        logs = {"stored": stored, "returned": returned}
        if not self._case.has_delta:
            return logs
        return {name: sorted(log, key=str) if isinstance(log, list) else log for name, log in logs.items()}
