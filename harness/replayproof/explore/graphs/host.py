"""Where the driver plays a generated graph. It also keeps the truth: which questions are open."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

from replayproof.explore.graphs.program import GraphCase
from replayproof.explore.graphs.source import GraphSource, site_of, source_of
from replayproof.explore.scripts import imports_for
from replayproof.explore.search import Unjudged
from replayproof.explore.workers import Hang, Workers, new_name
from replayproof.judging.checkers.runtime.generated_play import answer_to
from replayproof.plays.events import AppEvent, Ask, Call, Execution, Invoked, Started
from replayproof.plays.history import AppError, Exchange, History, Question, Stop
from replayproof.plays.host import Host, Request, Response
from replayproof.plays.plan import Mishap, Order
from replayproof.wire.exploring import InvokeGraph, InvokeResult, LoadGraph
from replayproof.wire.points import Point
from replayproof.wire.values import decode

INPUT = {"log": ["start"]}
EDIT = {"notes": ["edited"]}


class GeneratedHost(Host):
    abilities = frozenset({"restart", "edit", "fork"})

    def __init__(self, case: GraphCase, workers: Workers) -> None:
        self._case, self._workers = case, workers
        self.source = source_of(case)
        self._thread, self._release = new_name(), int(case.release == "second")
        self._open: set[str] = set()
        self._has_queue = self._has_hung = False
        self._is_armed, self._reopens = True, False
        self._executions = map(str, itertools.count())
        self._imports = imports_for(self.source.text, but=["interrupt"])

    def unpaused(self) -> History:
        """Loads the graph, and plays it with no saver and with each question answered on the spot."""
        has_breakpoints = "interrupt_" in self.source.text
        result = self._load(source_of(self._case, breakpoints=False) if has_breakpoints else self.source)
        assert result
        if result.raised:
            raise Unjudged(f"with no pause and no failure, it raises {result.raised[0]}: {result.raised[1]}")
        stop = Stop([], None, self._state(result.log, result.log))
        return History([Exchange("input", 0, 0, events=list(self._events(result)), stop=stop)])

    def send(self, request: Request, order: Order) -> Response:
        asked = [given.question for given in request.deliveries if given.question.kind == "interrupt"]
        is_bare = len(self._open) == 1 and not request.by_id and not self._has_queue
        answers = {question.id: answer_to(question.value) for question in asked}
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
        self._reopens, invoked = False, Invoked(request.kind == "input", request.touch, is_bare)
        if (result := self._unless_hung(operation, order)) is None:
            stop = Stop([], None, None, raised=AppError("Hang", ""))
            return Response([dataclasses.replace(invoked, hangs=True)], stop)
        events, mishap = list(self._events(result)), None
        if ["mishap"] in result.events:
            self._is_armed, mishap = False, Mishap("kill" if self._case.kills else "failure", Point("node"))
        if mishap and self._case.kills:
            self._open.clear()
            return Response([*events, invoked], mishap=mishap)
        if result.listed_questions:
            unseen = self._open - {*result.listed_questions}
            queue = {question for question in unseen if site_of(question) in self.source.queued}
            # These are pending too, so LangGraph rightly refuses a bare answer.
            self._open, self._has_queue = self._open - queue, self._has_queue or bool(queue)
        stored = decode(result.stored)
        stored = stored if isinstance(stored, dict) else {}
        invoked = dataclasses.replace(
            invoked,
            raised_in=result.raised[-1] if result.raised else "",
            unanswered=sorted(self._open),
            returned=result.returned_questions,
            listed=list(result.listed_questions),
            next=result.next,
            due=result.due,
            holds_the_edit=EDIT["notes"][0] in stored.get("notes", ()),
        )
        stop = self._stop_after(result, stored.get("log"))
        return Response([*events, invoked], stop, mishap=mishap)

    def restart(self, days_later: int) -> None:
        self._reopens = True
        if self._case.release == "both" and not self._release:
            self._release = 1
            self._load(None)

    def _unless_hung(self, operation: InvokeGraph, order: Order) -> InvokeResult | None:
        """After a hang the process and its store are gone, so nothing more is sent."""
        try:
            return None if self._has_hung else self._workers.ask(operation, self._release, order=order)
        except Hang:
            self._has_hung = True
            return None

    def _load(self, unpaused: GraphSource | None) -> InvokeResult | None:
        case, rules = self._case, self.source.rules
        operation = LoadGraph(
            source=f"{self._imports}\n{self.source.text}",
            unpaused=f"{self._imports}\n{unpaused.text}" if unpaused else None,
            thread=self._thread,
            is_async=case.is_async,
            in_memory=not case.uses_store,
            durability=case.durability,
            looks_deep=bool(rules.gated - rules.outermost),
        )
        return self._workers.ask(operation, self._release)

    def _events(self, result: InvokeResult) -> Iterator[AppEvent]:
        for kind, *facts in result.events:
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

    def _stop_after(self, result: InvokeResult, stored_log: Any) -> Stop:
        ids = result.listed_questions
        # A client can answer only what it is shown.
        shown = sorted(self._open & {*ids})
        questions = [Question("interrupt", site_of(name), name, 0, name, ids[name]) for name in shown]
        if result.next and not self._open:
            questions = [Question("breakpoint", ", ".join(result.next), next(self._executions))]
        raised = None
        if result.raised:
            kind, message, method = result.raised
            raised = AppError(kind, message)
            if result.raised_the_mishap:
                raised = AppError(kind, message, origin="planned")
            elif method == "update_state" and "Ambiguous update" in message:  # LangGraph documents it.
                raised = AppError(kind, message, origin="edit")
        state = self._state(stored_log, result.log)
        return Stop(questions, result.step, state, checkpoint=result.checkpoint, raised=raised)

    def _state(self, stored: Any, returned: Any) -> dict[str, Any]:
        """The order in which a delta channel replays parallel writes can depend on random ids."""
        logs = {"stored": stored, "returned": returned}
        if not self._case.has_delta:
            return logs
        return {name: sorted(log, key=str) if isinstance(log, list) else log for name, log in logs.items()}
