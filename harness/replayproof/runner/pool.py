"""Runs work on a few threads. The processes do the heavy part, so threads are enough."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Work = TypeVar("Work")
Result = TypeVar("Result")


class DaemonPool:
    """Daemon threads, unlike an executor's: a stuck story must not keep Ctrl-C from ending the run."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._threads: list[threading.Thread] = []
        self._stopping = threading.Event()

    def map(self, function: Callable[[Work], Result], work: Iterable[Work]) -> Iterator[Result]:
        """Results as they finish. Only a few wait at a time, so memory does not grow with the work."""
        remaining, taking = iter(list(work)), threading.Lock()
        results: queue.SimpleQueue[tuple[Result] | BaseException | None] = queue.SimpleQueue()
        room = threading.Semaphore(4 * self._size)
        abandoned = threading.Event()

        def serve() -> None:
            try:
                while not self._stopping.is_set() and not abandoned.is_set():
                    if room.acquire(timeout=0.2):
                        with taking:
                            item = next(remaining)
                        results.put((function(item),))
            except StopIteration:
                room.release()
            except BaseException as error:
                results.put(error)
            finally:
                results.put(None)

        threads = [threading.Thread(target=serve, daemon=True) for _ in range(self._size)]
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        try:
            for thread in threads:
                thread.start()
                self._threads.append(thread)
            working = len(threads)
            while working:
                result = results.get()
                if isinstance(result, BaseException):
                    raise result
                if result is None:
                    working -= 1
                else:
                    room.release()
                    yield result[0]
        finally:
            abandoned.set()

    def stop(self) -> None:
        self._stopping.set()

    def join(self, seconds: float) -> None:
        for thread in self._threads:
            thread.join(seconds)
