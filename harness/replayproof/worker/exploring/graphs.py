"""Runs a generated graph, and stands in for the helpers that its script would define.

A kill is played in this process: from then on the saver drops every write, and every helper raises.
A mishap waits until nothing else can run, as the script's does by sleeping.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphInterrupt
from langgraph.types import Command, interrupt

from replayproof.wire.exploring import InvokeGraph, InvokeResult, LoadGraph
from replayproof.wire.values import encode
from replayproof.worker.compat import channels
from replayproof.worker.handlers import serves
from replayproof.worker.opening import reopen_storage
from replayproof.worker.points import announcer, unannounced
from replayproof.worker.session import Session
from replayproof.worker.steps import checkpoint_of, id_of

_RECURSION_LIMIT = 100


class _Helpers:
    def __init__(self) -> None:
        self.begin()

    def begin(self, *, pauses: bool = False, is_armed: bool = False) -> None:
        self.events: list[list[Any]] = []
        self.mishap: Exception | None = None
        self._pauses, self._is_armed, self.is_dead = pauses, is_armed, False

    def names(self, *, is_async: bool) -> dict[str, Any]:
        mishap = self._async_mishap if is_async else self._mishap
        return {
            "work": self._work,
            "interrupt": self._ask,
            "fail_once": functools.partial(mishap, kills=False),
            "die_once": functools.partial(mishap, kills=True),
        }

    def _take_turn(self, name: str) -> None:
        if self._pauses:
            announcer().wait("node", name)
        if self.is_dead:
            raise RuntimeError("killed")

    def _work(self, name: str) -> str:
        self._take_turn(name)
        self.events.append(["work", name])
        return name

    def _ask(self, question: str) -> Any:
        self._take_turn(question)
        try:
            answer = interrupt(question) if self._pauses else f"yes to {question}"
        except GraphInterrupt:
            self.events.append(["asks", question])
            raise
        self.events.append(["answered", question, encode(answer)])
        return answer

    def _mishap(self, *, kills: bool) -> None:
        if self._is_armed:
            self._is_armed = False
            announcer().wait("rest", ())
            self._strike(kills)

    async def _async_mishap(self, *, kills: bool) -> None:
        if self._is_armed:
            self._is_armed = False
            await announcer().await_("rest", ())
            self._strike(kills)

    def _strike(self, kills: bool) -> None:
        self.events.append(["mishap"])
        self.is_dead = kills
        self.mishap = RuntimeError("killed") if kills else ConnectionError("planned")
        raise self.mishap


class _LoadedGraph:
    def __init__(self, session: Session, request: LoadGraph) -> None:
        self._session, self._request = session, request
        self._names = self._executed(request.source)
        self._memory = InMemorySaver() if request.in_memory else None
        self._graph: Any = None

    def unpaused(self, source: str) -> InvokeResult:
        names = self._names if source == self._request.source else self._executed(source)
        _helpers.begin()
        return self._invoked(names["compiled"](None), {"log": ["start"]}, self._config(), {})

    def invoke(self, request: InvokeGraph) -> InvokeResult:
        if request.reopens and self._memory is None:
            reopen_storage(self._session)
        if request.reopens or self._graph is None:
            self._graph = self._names["compiled"](_mortal(self._memory or self._session.saver))
        _helpers.begin(pauses=True, is_armed=request.is_armed)
        seen = InvokeResult([]) if request.only_looks else self._sent(request)
        if _helpers.is_dead:
            return seen
        deep = self._request.looks_deep
        try:
            with unannounced():
                state = self._call(self._graph, "get_state", self._config(), subgraphs=deep)
        except Exception as error:
            return dataclasses.replace(seen, raised=_told(error, "get_state"), raised_the_mishap=False)
        return dataclasses.replace(
            seen,
            stored=encode(state.values),
            listed_questions={each.value: id_of(each) for each in state.interrupts},
            next=list(state.next),
            due=list(_due(state)),
            checkpoint=checkpoint_of(state.config) if state.created_at else None,
            step=(state.metadata or {}).get("step"),
        )

    def _sent(self, request: InvokeGraph) -> InvokeResult:
        if request.edit:
            try:
                self._call(self._graph, "update_state", self._config(), request.edit)
            except Exception as error:
                return InvokeResult([], raised=_told(error, "update_state"))
        value = request.input if request.resume is None else Command(resume=request.resume)
        options = {"durability": self._request.durability} if self._request.durability else {}
        return self._invoked(self._graph, value, self._config(**(request.checkpoint or {})), options)

    def _invoked(self, graph: Any, value: Any, config: Any, options: dict[str, Any]) -> InvokeResult:
        try:
            result = self._call(graph, "invoke", value, config, **options) or {}
        except Exception as error:
            is_planned = error is _helpers.mishap
            return InvokeResult(_helpers.events, raised=_told(error, "invoke"), raised_the_mishap=is_planned)
        finally:
            if self._request.is_async:  # What a pause leaves running belongs to this request.
                self._session.wait_for(announcer().await_("rest", (0,)))
            announcer().forget_points()
        questions = [each.value for each in result.get(channels.INTERRUPT, ())]
        return InvokeResult(_helpers.events, encode(result.get("log")), questions)

    def _call(self, graph: Any, method: str, *arguments: Any, **options: Any) -> Any:
        name = f"a{method}" if self._request.is_async else method
        return self._session.settled(getattr(graph, name)(*arguments, **options))

    def _config(self, **configurable: Any) -> dict[str, Any]:
        thread = {"thread_id": self._request.thread}
        return {"configurable": thread | configurable, "recursion_limit": _RECURSION_LIMIT}

    def _executed(self, source: str) -> dict[str, Any]:
        names = {"__name__": "__main__", **_helpers.names(is_async=self._request.is_async)}
        exec(compile(source, "<generated>", "exec", dont_inherit=True), names)
        return names


_helpers = _Helpers()
_loaded: _LoadedGraph


@serves(LoadGraph)
def load(session: Session, request: LoadGraph) -> InvokeResult | None:
    global _loaded
    _loaded = _LoadedGraph(session, request)
    return _loaded.unpaused(request.unpaused) if request.unpaused else None


@serves(InvokeGraph)
def invoke(session: Session, request: InvokeGraph) -> InvokeResult:
    return _loaded.invoke(request)


def _mortal(saver: Any) -> Any:
    def unless_dead(method: Any, instead: Any) -> Any:
        @functools.wraps(method)
        def call(*arguments: Any, **options: Any) -> Any:
            return instead() if _helpers.is_dead else method(*arguments, **options)

        return call

    async def nothing() -> None:
        pass

    if "put" not in vars(saver):
        for name in ("put", "put_writes"):
            setattr(saver, name, unless_dead(getattr(saver, name), lambda: None))
            setattr(saver, f"a{name}", unless_dead(getattr(saver, f"a{name}"), nothing))
    return saver


def _due(state: Any) -> Iterator[str]:
    yield from state.next
    for task in state.tasks:
        if hasattr(task.state, "tasks"):
            yield from _due(task.state)


def _told(error: Exception, method: str) -> list[str]:
    return [type(error).__name__, str(error).partition("\n")[0][:300], method]
