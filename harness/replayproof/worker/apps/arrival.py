"""The order in which the parallel work inside a node arrives: as it was listed, or backwards.

LangGraph matches answers to `interrupt()` calls, and saved results to `@task` calls, by their order.
"""

from __future__ import annotations

import asyncio
import contextlib
import functools
import inspect
import itertools
import threading
from collections.abc import Callable, Iterator
from typing import Any

from replayproof.worker import activity
from replayproof.worker.points import announcer, current_task

# Only for coroutines that wait for each other, which could otherwise never take turns.
_PATIENCE_SECONDS = 2
_tickets = itertools.count()
_this_job = threading.local()
_backwards = False


def install() -> None:
    activity.prepare_job = _prepare_job
    asyncio.gather = functools.wraps(asyncio.gather)(functools.partial(_gather, asyncio.gather))


@contextlib.contextmanager
def arriving(*, backwards: bool) -> Iterator[None]:
    global _backwards
    _backwards = announcer().backwards = backwards
    try:
        yield
    finally:
        _backwards = announcer().backwards = False


def tool_arrives() -> None:
    """The tools of one reply run on threads, which would otherwise race to `interrupt()`."""
    if not _backwards and (ticket := getattr(_this_job, "ticket", None)) is not None:
        _wait(current_task(), ticket)


def task_arrives(index: Any) -> None:
    if _backwards and isinstance(index, int):
        _wait(current_task().rpartition("|")[0], index)


def _wait(task: str, ticket: int) -> None:
    # "~" sorts after an effect's name, so work that is under way goes first.
    announcer().wait("work", (announcer().place(task), f"~{10**12 - ticket if _backwards else ticket:013}"))


def _prepare_job() -> Callable[[], None]:
    ticket, task = next(_tickets), current_task()

    def begin() -> None:
        _this_job.ticket = ticket
        if _backwards and task:
            _wait(task, ticket)

    return begin


def _gather(gather: Any, *work: Any, **options: Any) -> Any:
    if not (_backwards and current_task() and len(work) > 1 and all(map(inspect.iscoroutine, work))):
        return gather(*work, **options)
    done = [asyncio.Event() for _ in work]

    async def after_the_next(place: int) -> Any:
        try:
            if done[place + 1 :]:
                with contextlib.suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(done[place + 1].wait(), _PATIENCE_SECONDS * len(done[place + 1 :]))
            return await work[place]
        finally:
            done[place].set()

    return gather(*map(after_the_next, range(len(work))), **options)
