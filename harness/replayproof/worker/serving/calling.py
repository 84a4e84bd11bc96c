"""One request of the app's client, sent to its real server, and where that has left the thread."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import gc
import http.client
import json
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from replayproof.plays.history import AppError, Stop
from replayproof.plays.host import Request, Response
from replayproof.wire.servers import AdoptGraph
from replayproof.wire.values import decode
from replayproof.worker import loading
from replayproof.worker.apps import arrival
from replayproof.worker.apps.stops import app_error, stop_of
from replayproof.worker.apps.structure import graphs_in
from replayproof.worker.apps.watching import watchers
from replayproof.worker.endings import Refused
from replayproof.worker.handlers import serves
from replayproof.worker.node_watch import NodeWatch
from replayproof.worker.points import announcer
from replayproof.worker.serving.blocking import telling_when_blocked
from replayproof.worker.serving.http import HttpClient, RouteFailed
from replayproof.worker.serving.launching import HOST, RunningServer
from replayproof.worker.serving.protocols import PROTOCOLS, ClientProtocol, SentAnswer
from replayproof.worker.serving.question_ids import with_listed_ids
from replayproof.worker.serving.runs import GraphRun
from replayproof.worker.session import Session

# A server gives no sign that it has noticed something, or that it will do no more, so these are times.
_TO_BEGIN_A_RUN, _TO_END_A_STREAM, _TO_NOTE_AN_END, _TO_NOTICE = 0.5, 2, 3, {"drop": 0.5, "stop": 1.5}


class _ServedRequest:
    def __init__(self, session: Session, server: RunningServer) -> None:
        self._session, self._server, self._runs = session, server, server.runs
        self._file = session.dir / f"client-{session.thread}.json"
        known = json.loads(self._file.read_text()) if self._file.exists() else {"thread": session.thread}
        self._memory: dict[str, Any] = known
        self._http = HttpClient(HOST, server.port, server.spec.headers)
        self._client = self._protocol(self._memory)

    def carry_out(self, request: Request) -> Response:
        witness, runs, server = watchers().effects.witness, self._runs, self._server
        runs.on_start, server.error = functools.partial(self._remember, request), None
        witness.cancel = functools.partial(self._befall, request.mishap.kind) if request.mishap else None
        is_recovery = request.kind in ("look", "continue")
        is_busy = is_recovery and self._is_busy(server.spec.recovers_within)
        self._wait_for_its_end()
        with arrival.arriving(backwards=request.backwards), telling_when_blocked(request.contested):
            error = self._sent(functools.partial(self._send, request))
        if request.mishap and request.mishap.kind == "stop" and witness.has_failed:
            server.close()
            return witness.seen()
        if request.kind != "look":
            is_busy = self._is_busy(0 if is_busy else _TO_NOTE_AN_END)
            self._wait_for_its_end(may_begin=not (error or is_recovery))
        made, line = list(runs.runs), server.line
        stop = self._stop(self._raised(error, made), is_busy=is_busy)
        self._file.write_text(json.dumps(self._memory))
        witness.has_failed = False
        return dataclasses.replace(
            witness.seen(), stop=stop, caller=(made[-1].line if made else None) or line
        )

    def intercepted(self, value: Any, thread: str = "") -> GraphRun:
        """The run that the server would begin for this input. It reads `thread` in its place."""
        self._runs.begin()
        self._runs.on_start, self._runs.intercepts_for = lambda run: None, thread
        try:
            with self._aside():
                error = self._sent(
                    lambda: self._protocol({"thread": str(uuid.uuid4()), "input": value}).start(value)
                )
                self._wait_for_its_end(may_begin=not error, patience=_TO_NOTE_AN_END)
        finally:
            self._runs.intercepts_for = None
        if not self._runs.runs:
            raise Refused(
                f"[server] start does not work: {error}{_behind(self._server.error)}"
                if error
                else "[server] start ran no graph that has a saver in the server's own process.\n"
                "Name the route that runs it. A command must not start workers or a reloader."
            )
        return self._runs.runs[0]

    def _protocol(self, memory: dict[str, Any]) -> ClientProtocol:
        given = self._session.base_config.get("configurable")
        run = {**self._session.invoke_options, **({"config": {"configurable": given}} if given else {})}
        return PROTOCOLS[self._server.spec.protocol](self._server.spec, self._http, memory, run)

    def _send(self, request: Request) -> None:
        answers = [(given.question.id, given.answer) for given in request.deliveries]
        if any(answer.kind == "call" for _, answer in answers):
            raise Refused("A call: answer cannot be sent to a server. Give the value that it takes.")
        for _, answer in (pair for pair in answers if pair[1].kind == "edit"):
            self._client.edit(decode(answer.value))
        if request.kind == "input":
            self._memory["input"] = decode(request.value)
            self._client.start(self._memory["input"])
        elif request.kind == "answer":
            values = [
                SentAnswer(id_, decode(answer.value)) for id_, answer in answers if answer.kind == "value"
            ]
            self._client.answer(values, by_id=request.by_id)
        elif request.kind == "continue":
            self._client.recover()

    def _sent(self, work: Callable[[], None]) -> BaseException | None:
        """On a thread that is not counted, since it only waits."""
        ended, errors = threading.Event(), []

        def send() -> None:
            try:
                work()
            except BaseException as error:
                errors.append(error)
            finally:
                ended.set()

        threading.Thread(target=send, daemon=True).start()
        was_over = False
        while not ended.wait(_TO_END_A_STREAM):
            is_over = bool(self._runs.runs) and not self._runs.active
            if is_over and was_over:  # A stream may stay open for what comes later.
                self._http.leave()
            was_over = is_over
        if errors and isinstance(errors[0], Refused):
            raise errors[0]
        is_ours = (
            errors and self._http.has_left and isinstance(errors[0], OSError | http.client.HTTPException)
        )
        return errors[0] if errors and not is_ours else None

    def _befall(self, kind: str) -> None:
        """From within the run, which then dawdles as a slow call would, so that the server can act."""
        witness = watchers().effects.witness
        witness.has_failed = kind == "stop"
        (self._http.leave if kind == "drop" else self._server.ask_to_stop)()
        until = time.monotonic() + _TO_NOTICE[kind]
        witness.dawdle = lambda: self._server.has_ended.wait(until - time.monotonic())

    def _wait_for_its_end(self, *, may_begin: bool = False, patience: float = _TO_BEGIN_A_RUN) -> None:
        runs, server = self._runs, self._server
        with runs.changed:
            runs.changed.wait_for(
                lambda: not server.requests, _TO_END_A_STREAM if self._http.has_left else None
            )
            runs.changed.wait_for(lambda: runs.runs or not may_begin, patience)
            if self._http.has_left:
                gc.collect()  # A stream that nobody reads ends only when it is collected.
            runs.changed.wait_for(lambda: not runs.active, _TO_NOTE_AN_END if self._http.has_left else None)
        announcer().wait("rest", ())

    def _is_busy(self, seconds: float) -> bool:
        with self._aside(mutes=False):
            while (is_busy := self._client.is_busy_after(seconds)) and self._runs.active:
                seconds = _TO_NOTE_AN_END
        return is_busy

    def _remember(self, request: Request, run: GraphRun) -> None:
        """At once, since the process may be killed."""
        self._memory["graph_thread"] = run.thread
        self._file.write_text(json.dumps(self._memory))
        if request.on_the_spot is not None:
            run.config["recursion_limit"] = 10_000

    def _raised(self, error: BaseException | None, made: list[GraphRun]) -> AppError | None:
        if made and made[-1].error:
            return app_error(made[-1].error, "planned" if watchers().effects.witness.has_failed else "graph")
        if error is None:
            return None
        raised = app_error(error, "caller")
        kind = error.what if isinstance(error, RouteFailed) else raised.type
        return dataclasses.replace(raised, type=kind, text=raised.text + _behind(self._server.error))

    def _stop(self, raised: AppError | None, *, is_busy: bool) -> Stop:
        listed, runs = None, self._runs
        # In a race the rival may be held with the app's lock, so nothing more is asked of the server.
        may_ask = "graph_thread" in self._memory and not watchers().effects.witness.request.contested
        reading = runs.reading
        with self._aside():
            try:
                listed = self._client.questions() if may_ask else None
            except RouteFailed as failure:
                if reading and not raised:
                    raised = dataclasses.replace(app_error(failure, "caller"), type=failure.what)
        reading = reading or runs.reading
        if not reading and may_ask and self._server.spec.protocol != "agent":
            with contextlib.suppress(Refused):
                self.intercepted(self._memory["input"], self._memory["graph_thread"])
            reading = runs.reading
        if not reading:
            return Stop([], None, None, raised=raised, is_stalled=is_busy)
        stop = stop_of(reading.graph, reading.snapshot, None, raised)
        if (
            reading.snapshot.tasks and not stop.questions
        ):  # They are done, and the step after them was never begun.
            return dataclasses.replace(stop, is_stalled=True)
        return _as_served(stop, reading.graph, listed, self._server.spec.protocol, is_busy=is_busy)

    @contextlib.contextmanager
    def _aside(self, *, mutes: bool = True) -> Iterator[None]:
        witness, was = watchers().effects.witness, self._runs.is_aside
        self._runs.is_aside, witness.is_muted = True, mutes
        try:
            yield
        finally:
            self._runs.is_aside, witness.is_muted = was, False


def send_to_the_server(session: Session, request: Request) -> Response:
    server, witness = watchers().server, watchers().effects.witness
    if server.is_new:
        witness.take_up(request)
        server.is_new = False
    else:
        watchers().begin(request)
    try:
        return _ServedRequest(session, server).carry_out(request)
    finally:
        server.runs.begin()
        witness.dawdle = witness.cancel = None


def input_of_the_graph(session: Session, value: Any) -> Any:
    """What the server makes of an input."""
    return _ServedRequest(session, watchers().server).intercepted(value).given


@serves(AdoptGraph)
def adopt(session: Session, request: AdoptGraph) -> None:
    server = watchers().server
    run = _ServedRequest(session, server).intercepted(decode(request.input))
    given = {name: value for name, value in run.config["configurable"].items() if name != "thread_id"}
    session.base_config = {"configurable": given}
    session.invoke_options |= {
        name: run.options[name] for name in ("context", "durability") if run.options.get(name)
    }
    session.callbacks.append(NodeWatch())
    session.graph = server.runs.direct = loading.with_storage(run.graph, session)


def _as_served(
    stop: Stop, graph: Any, listed: list[str | None] | None, protocol: str, *, is_busy: bool
) -> Stop:
    """A client sees only what the server shows it. Work that is due, with nobody to be asked, has stalled."""
    questions = stop.questions
    if questions and questions[0].kind == "breakpoint":
        if not _waits_at_a_breakpoint(graph, questions[0].node):
            return dataclasses.replace(stop, questions=[], is_stalled=True)
        if protocol in ("routes", "class"):  # Their route takes a value, and makes its own edit of that.
            questions = [dataclasses.replace(questions[0], kind="interrupt")]
    if is_busy or (questions and listed == []):
        return dataclasses.replace(stop, questions=[], is_stalled=True)
    return dataclasses.replace(stop, questions=with_listed_ids(questions, listed or []))


def _waits_at_a_breakpoint(graph: Any, due: str) -> bool:
    return any(
        inner.interrupt_after_nodes
        or inner.interrupt_before_nodes == "*"
        or f"{prefix}{name}" in due.split(", ")
        for prefix, inner in graphs_in(graph)
        for name in (*inner.interrupt_before_nodes, *inner.interrupt_after_nodes)
    )


def _behind(error: BaseException | None) -> str:
    return f" (the handler raised {type(error).__name__}: {error})" if error else ""
