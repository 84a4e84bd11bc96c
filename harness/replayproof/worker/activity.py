"""Knowing, without a clock, that nothing in this process can run.

LangGraph saves on background threads and tasks, so what has reached the store at a given moment is
a race. To decide that race, operations wait their turn here, and the next is admitted only when
everything else is blocked. `_running` counts what could run: the main thread, each job of a thread
pool, and the event loop. Whoever wakes another thread counts it in before going to sleep itself, so
the count is zero only when all is still. Only the standard library is patched, never LangGraph.
"""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextlib
import functools
import selectors
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

# The default follows the number of cores, and held saves would fill a small pool.
_POOL_SIZE = 1024

_lock = threading.Lock()
_running = 0
_waiting: list[tuple[Any, Callable[[], None]]] = []
_this_thread = threading.local()
prepare_job: Callable[[], Callable[[], None]] | None = None
"""Called where a job is submitted. What it returns is called on the job's thread, before the job."""


def is_counted() -> bool:
    """False on threads that the code under test started by hand: they are not made to wait."""
    return getattr(_this_thread, "counted", False)


def wait_turn(rank: Any) -> None:
    """Block until all is still and nothing with a lower rank waits."""
    turn = threading.Lock()
    turn.acquire()
    with _lock:
        _waiting.append((rank, turn.release))
    _leave()
    turn.acquire()


async def await_turn(rank: Any) -> None:
    loop = asyncio.get_running_loop()
    turn = loop.create_future()

    def admit() -> None:
        loop.call_soon_threadsafe(lambda: None if turn.done() else turn.set_result(None))
        _leave()  # The loop has counted itself in.

    with _lock:
        _waiting.append((rank, admit))
    await turn


@contextlib.contextmanager
def busy() -> Iterator[None]:
    """Count a saver's call as running while it waits for its database."""
    _enter()
    try:
        yield
    finally:
        _leave()


@contextlib.contextmanager
def counting() -> Iterator[None]:
    """Count the calling thread for the length of a request."""
    _this_thread.counted = True
    try:
        with busy():
            yield
    finally:
        _this_thread.counted = False


def _enter() -> None:
    global _running
    with _lock:
        _running += 1


def _leave() -> None:
    global _running
    with _lock:
        if _running > 1 or not _waiting:
            _running -= 1
            return
        # The last one running hands its place in the count to the one it admits.
        first = min(range(len(_waiting)), key=lambda index: _waiting[index][0])
        _, admit = _waiting.pop(first)
    admit()


class _Selector(selectors.DefaultSelector):
    asleep = False
    poked = False

    def select(self, timeout: float | None = None) -> Any:
        with _lock:
            if self.poked:
                self.poked, timeout = False, 0
            self.asleep = sleeps = is_counted() and (timeout is None or timeout > 0)
        if sleeps:
            _leave()
        try:
            return super().select(timeout)
        finally:
            self.wake(poke=False)

    def wake(self, *, poke: bool) -> bool:
        """Count the loop in, and tell whether it was asleep. Poked while awake, it skips its next sleep."""
        global _running
        with _lock:
            was_asleep, self.asleep = self.asleep, False
            _running += was_asleep
            self.poked |= poke and not was_asleep
        return was_asleep


class CountedLoop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._counted_selector = _Selector()
        super().__init__(self._counted_selector)
        self._pool = ThreadPoolExecutor(thread_name_prefix="asyncio")
        self.set_default_executor(self._pool)

    async def shutdown_default_executor(self, timeout: float | None = None) -> None:
        self._pool.shutdown()  # asyncio would do this on a thread that is not counted.

    def call_soon_threadsafe(self, *arguments: Any, **options: Any) -> asyncio.Handle:  # type: ignore[override]
        with busy():
            handle = super().call_soon_threadsafe(*arguments, **options)
            if self._counted_selector.wake(poke=True):
                # It may have run the callback and fallen asleep again; counted in, it must not stay so.
                with contextlib.suppress(RuntimeError):  # Closed meanwhile.
                    super().call_soon_threadsafe(int)
        return handle


def install() -> None:
    _count_pool_jobs()
    _count_condition_waits()
    asyncio.events.new_event_loop = CountedLoop  # For a node that calls asyncio.run().


def _count_pool_jobs() -> None:
    create, submit, shutdown = (
        getattr(ThreadPoolExecutor, name) for name in ("__init__", "submit", "shutdown")
    )

    def roomy_init(pool: Any, max_workers: int | None = None, *arguments: Any, **options: Any) -> None:
        create(pool, _POOL_SIZE if max_workers is None else max_workers, *arguments, **options)

    def counted_submit(pool: Any, function: Any, /, *arguments: Any, **options: Any) -> Any:
        if not is_counted():
            return submit(pool, function, *arguments, **options)
        # A future of our own, so that the job counts until its waiters and callbacks have been told.
        result: Future[Any] = Future()
        begin = prepare_job and prepare_job()

        def job() -> None:
            _this_thread.counted = True
            try:
                if result.set_running_or_notify_cancel():
                    if begin:
                        begin()
                    _run_into(result, functools.partial(function, *arguments, **options))
            finally:
                _this_thread.counted = False
                _job_ended(pool, result)

        def dropped(queued: Future[None]) -> None:
            if queued.cancelled():
                result.cancel()
                result.set_running_or_notify_cancel()
                _job_ended(pool, result)

        _job_added(pool, result)
        try:
            submit(pool, job).add_done_callback(dropped)
        except BaseException:
            _job_ended(pool, result)
            raise
        return result

    def counted_shutdown(pool: Any, wait: bool = True, **options: Any) -> None:
        # Joining a thread does not count as blocked, so a job at a point would never be admitted.
        if wait and is_counted():
            shutdown(pool, wait=False, **options)
            concurrent.futures.wait(list(vars(pool).get("_counted_jobs", ())))
        shutdown(pool, wait=wait, **options)

    ThreadPoolExecutor.__init__ = roomy_init  # type: ignore[assignment,method-assign]
    ThreadPoolExecutor.submit = counted_submit  # type: ignore[method-assign]
    ThreadPoolExecutor.shutdown = counted_shutdown  # type: ignore[assignment,method-assign]


def _run_into(result: Future[Any], work: Callable[[], Any]) -> None:
    """Waiters wake only after the callbacks. Otherwise LangGraph's saving a task races with its run's end."""
    try:
        finish = functools.partial(result.set_result, work())
    except BaseException as error:
        finish = functools.partial(result.set_exception, error)
    postponed: list[tuple[threading.Condition, int]] = []
    _this_thread.postponed = postponed
    try:
        finish()
    finally:
        _this_thread.postponed = None
        for condition, sleepers in postponed:
            with condition:
                condition.notify(sleepers)


def _job_added(pool: Any, result: Future[Any]) -> None:
    global _running
    with _lock:
        vars(pool).setdefault("_counted_jobs", set()).add(result)
        _running += len(pool._counted_jobs) <= pool._max_workers  # A job in the queue cannot run yet.


def _job_ended(pool: Any, result: Future[Any]) -> None:
    with _lock:
        pool._counted_jobs.remove(result)
        replaced = len(pool._counted_jobs) >= pool._max_workers
    if not replaced:
        _leave()


def _count_condition_waits() -> None:
    """Futures, events, semaphores and queues all wait on a Condition."""
    wait, notify, start = threading.Condition.wait, threading.Condition.notify, threading.Thread.start

    def counted_wait(condition: Any, timeout: float | None = None) -> bool:
        sleeps = is_counted() and (timeout is None or timeout > 0)
        sleepers, me = vars(condition).setdefault("_sleepers", {}), object()
        sleepers[me] = sleeps
        if sleeps:
            _leave()
        try:
            return wait(condition, timeout)
        finally:
            if sleepers.pop(me, False):  # Timed out, so no notifier has counted it in.
                _enter()

    def counted_notify(condition: Any, n: int = 1) -> None:
        sleepers = vars(condition).get("_sleepers", {})
        if sleepers and getattr(_this_thread, "postponed", None) is not None:
            _this_thread.postponed.append((condition, n))
            return
        for sleeper in list(sleepers)[:n]:
            if sleepers.pop(sleeper):
                _enter()
        notify(condition, n)

    def counted_start(thread: threading.Thread) -> None:
        with busy():  # It waits for the new thread, which is not counted.
            start(thread)

    threading.Condition.wait = counted_wait  # type: ignore[assignment,method-assign]
    threading.Condition.notify = counted_notify  # type: ignore[assignment,method-assign]
    threading.Thread.start = counted_start  # type: ignore[assignment,method-assign]
