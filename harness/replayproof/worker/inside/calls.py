"""Which call of the saver a statement or a request belongs to."""

from __future__ import annotations

import collections
import contextlib
import contextvars
import functools
import threading
import weakref
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

from replayproof.worker.points import announcer

Step = Literal["statement", "commit", "reply"]


class SaverCall:
    def __init__(self, name: str, *, is_watched: bool) -> None:
        self.name, self.is_watched = name, is_watched
        self._steps: collections.Counter[Step] = collections.Counter()

    def passes(self, step: Step) -> None:
        if self.is_watched:
            self._steps[step] += 1
            announcer().passes(f"inside:{self.name}@{step}{self._steps[step]}")


_caller: contextvars.ContextVar[SaverCall | None] = contextvars.ContextVar("saver_call", default=None)
_threads: weakref.WeakSet[threading.Thread] = weakref.WeakSet()
_latest: SaverCall | None = None


@contextlib.contextmanager
def during(call: SaverCall) -> Iterator[None]:
    global _latest
    _latest = call
    try:
        with _as(call):
            yield
    finally:
        call.is_watched = False  # A task that it started may outlive it.


def own_call() -> SaverCall | None:
    """The watched call that this code runs for. A client's heartbeats and the app's requests have none."""
    call = _caller.get()
    return call if call and call.is_watched else None


def is_the_savers() -> bool:
    """Whether the saver or its factory started this code, or the thread that it runs on."""
    return _caller.get() is not None or threading.current_thread() in _threads


def served_call() -> SaverCall | None:
    """As `own_call`, also on a thread that takes its work from a queue, as aiosqlite's does."""
    return own_call() or (_latest if _latest and _latest.is_watched and is_the_savers() else None)


@functools.cache
def follow_threads() -> None:
    start, submit = threading.Thread.start, ThreadPoolExecutor.submit

    def noted_start(thread: threading.Thread) -> None:
        if _caller.get():
            _threads.add(thread)
        start(thread)

    def noted_submit(pool: Any, function: Any, /, *arguments: Any, **options: Any) -> Any:
        if (call := _caller.get()) is None:
            return submit(pool, function, *arguments, **options)
        with _as(None):  # The job is the saver's. The pool's thread may serve the app next.
            return submit(pool, _as(call)(functools.partial(function, *arguments, **options)))

    threading.Thread.start = noted_start  # type: ignore[assignment,method-assign]
    ThreadPoolExecutor.submit = noted_submit  # type: ignore[method-assign]


@contextlib.contextmanager
def _as(call: SaverCall | None) -> Iterator[None]:
    token = _caller.set(call)
    try:
        yield
    finally:
        _caller.reset(token)
