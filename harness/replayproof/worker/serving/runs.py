"""Sees each run that serving code starts, whichever graph, saver and config it uses."""

from __future__ import annotations

import contextlib
import functools
import sys
import threading
import traceback
import weakref
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from typing import Any

from langgraph.pregel import Pregel

from replayproof.plays.events import CodeLine
from replayproof.worker import saver_watch
from replayproof.worker.apps.code_lines import line_of
from replayproof.worker.compat.runs import saver_of_a_run
from replayproof.worker.points import current_task, inside_saver, unannounced


class Intercepted(Exception):
    """Ends a run before it begins, since only its graph was wanted."""


@dataclass
class GraphRun:
    graph: Any
    given: Any
    config: dict[str, Any]
    options: dict[str, Any]
    line: CodeLine | None
    error: BaseException | None = None

    @property
    def thread(self) -> str:
        return str(self.config["configurable"]["thread_id"])


@dataclass(frozen=True)
class Reading:
    """A thread as the app's own saver has it."""

    graph: Any
    snapshot: Any


class RunWatch:
    def __init__(self, callbacks: list[Any], *, reads: bool) -> None:
        """With `reads` the saver is the app's, which may be open only within a request. It is read then."""
        self._callbacks, self._reads = callbacks, reads
        self._watched: dict[bool, weakref.WeakValueDictionary[int, Any]] = {
            is_async: weakref.WeakValueDictionary() for is_async in (False, True)
        }
        self.changed = threading.Condition()
        self.runs: list[GraphRun] = []
        self.active = 0
        self.reading: Reading | None = None
        self.on_start: Callable[[GraphRun], None] = lambda run: None
        self.is_aside = False
        """True while a request is ours and not the plan's, so that its reads pass no point."""
        self.intercepts_for: str | None = None
        """If set, each run is ended at once, and this thread is read in place of its own."""
        self.direct: Any = None
        """A graph that has the case's saver, and needs no watching."""

    def begin(self) -> None:
        self.runs, self.reading = [], None

    def install(self) -> None:
        self._get_state, self._aget_state = Pregel.get_state, Pregel.aget_state
        wrappers = {
            "stream": self._stream,
            "astream": self._astream,
            **({"get_state": self._looked_at, "aget_state": self._alooked_at} if self._reads else {}),
        }
        for name, wrapper in wrappers.items():
            setattr(Pregel, name, wrapper(getattr(Pregel, name)))

    def _stream(self, stream: Any) -> Any:
        @functools.wraps(stream)
        def watched(graph: Any, input: Any, config: Any = None, **options: Any) -> Iterator[Any]:
            if not self._is_served(graph, config, is_async=False):
                yield from stream(graph, input, config, **options)
                return
            with self._running(graph, input, config, options) as run:
                try:
                    self._intercept()
                    yield from stream(graph, input, run.config, **options)
                except Exception:
                    self._read(graph, config)
                    raise
                self._read(graph, config)

        return watched

    def _astream(self, astream: Any) -> Any:
        @functools.wraps(astream)
        async def watched(graph: Any, input: Any, config: Any = None, **options: Any) -> AsyncIterator[Any]:
            is_served = self._is_served(graph, config, is_async=True)
            running = self._running(graph, input, config, options) if is_served else None
            with running or contextlib.nullcontext() as run:
                try:
                    if run:
                        self._intercept()
                    chunks = astream(graph, input, run.config if run else config, **options)
                    async with contextlib.aclosing(chunks):
                        async for chunk in chunks:
                            yield chunk
                except Exception:
                    if run:
                        await self._aread(graph, config)
                    raise
                if run:
                    await self._aread(graph, config)

        return watched

    def _looked_at(self, get_state: Any) -> Any:
        @functools.wraps(get_state)
        def watched(graph: Any, config: Any, **options: Any) -> Any:
            if self._is_served(graph, config, is_async=False):
                self._read(graph, config)
            with unannounced(self.is_aside):
                return get_state(graph, config, **options)

        return watched

    def _alooked_at(self, aget_state: Any) -> Any:
        @functools.wraps(aget_state)
        async def watched(graph: Any, config: Any, **options: Any) -> Any:
            if self._is_served(graph, config, is_async=True):
                await self._aread(graph, config)
            with unannounced(self.is_aside):
                return await aget_state(graph, config, **options)

        return watched

    def _is_served(self, graph: Any, config: Any, *, is_async: bool) -> bool:
        """Not a subgraph's run, nor one that keeps no thread."""
        configurable = (config or {}).get("configurable") or {}
        saver, is_inner = (
            saver_of_a_run(graph, configurable),
            current_task() or configurable.get("checkpoint_ns"),
        )
        if (
            is_inner
            or inside_saver.get()
            or not saver
            or "thread_id" not in configurable
            or graph is self.direct
        ):
            return False
        if self._reads and self._watched[is_async].get(id(saver)) is not saver:
            self._watched[is_async][id(saver)] = saver
            saver_watch.watch(saver, is_async=is_async)
        return True

    @contextlib.contextmanager
    def _running(self, graph: Any, given: Any, config: Any, options: Any) -> Iterator[GraphRun]:
        lines = (line_of(frame) for frame, _ in traceback.walk_stack(sys._getframe()))
        run = GraphRun(graph, given, self._with_callbacks(config), options, next(filter(None, lines), None))
        with self.changed:
            self.runs.append(run)
            self.active, self.reading = self.active + 1, None
            self.changed.notify_all()
        try:
            self.on_start(run)
            yield run
        except Exception as error:
            run.error = error
            raise
        finally:
            with self.changed:
                self.active -= 1
                self.changed.notify_all()

    def _intercept(self) -> None:
        if self.intercepts_for is not None:
            raise Intercepted("replayproof has ended this run, since it only looked for the graph")

    def _with_callbacks(self, config: dict[str, Any]) -> dict[str, Any]:
        own = config.get("callbacks") or []
        ours = [handler for handler in self._callbacks if handler not in getattr(own, "handlers", own)]
        if isinstance(own, list):
            return {**config, "callbacks": [*own, *ours]}
        manager = own.copy()
        for handler in ours:
            manager.add_handler(handler, inherit=True)
        return {**config, "callbacks": manager}

    def _read(self, graph: Any, config: Any) -> None:
        with unannounced(), contextlib.suppress(Exception):  # Then the thread is read in another way.
            if self._reads:
                self.reading = Reading(graph, self._get_state(graph, self._latest(config), subgraphs=True))

    async def _aread(self, graph: Any, config: Any) -> None:
        with unannounced(), contextlib.suppress(Exception):
            if self._reads:
                self.reading = Reading(
                    graph, await self._aget_state(graph, self._latest(config), subgraphs=True)
                )

    def _latest(self, config: Any) -> Any:
        configurable = {
            name: value for name, value in config["configurable"].items() if name != "checkpoint_id"
        }
        return {
            "configurable": configurable | ({"thread_id": self.intercepts_for} if self.intercepts_for else {})
        }
