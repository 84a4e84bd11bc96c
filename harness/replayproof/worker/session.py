"""What one worker process has open."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from replayproof.worker import activity
from replayproof.worker.points import announcer

T = TypeVar("T")


class Session:
    """Handed to each function of a graph file that a story calls."""

    dir: Path
    """The case's own folder."""
    thread: str
    module: ModuleType
    graph: Any = None
    """Compiled, and using `saver`."""
    saver: Any = None
    server: str | None = None
    """The database behind `saver`, with its version."""
    store: Any = None
    """The cross-thread store, if the process asked for one."""
    own_store: Any = None
    """The one that an app's graph was compiled with, which `store` may stand in for."""
    own_saver: Any = None
    """The one that the graph was compiled with, if that is not the case's."""
    served: Any = None
    """An `apps.server.ServerStandIn`, if a server's config names the graph."""
    store_spec: dict[str, Any]
    is_async = False
    is_confined = False
    hides_text = False
    """Whether the text of an exception must be kept apart from what is saved."""

    def __init__(self, keeper: socket.socket | None = None) -> None:
        self.keeper = keeper
        """To the parent that would supervise this process."""
        self.as_the_store: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext
        self.main_job: Callable[[], None] | None = None
        """Takes the main thread over, once the request that sets it is answered."""
        self.callbacks: list[Any] = []
        self.invoke_options: dict[str, Any] = {}
        """Passed to every `invoke`, such as an app's `context`."""
        self.base_config: dict[str, Any] = {}
        self._resources = contextlib.ExitStack()
        self._loop: asyncio.AbstractEventLoop | None = None

    def config(self, thread: str | None = None, **configurable: Any) -> Any:
        """A config for the thread, under which node entries are points."""
        thread_id = self.thread if thread is None else thread
        merged = {**self.base_config.get("configurable", {}), "thread_id": thread_id, **configurable}
        config = {**self.base_config, "configurable": merged, "callbacks": list(self.callbacks)}
        return self.served.config_of_a_run(config) if self.served else config

    def options(self) -> dict[str, Any]:
        """For the thread's next `invoke`."""
        return {**self.invoke_options, **(self.served.options_of_a_run() if self.served else {})}

    def call(self, target: Any, method: str, /, *arguments: Any, **options: Any) -> Any:
        """`target.method(...)`, or `target.amethod(...)` on an async store. Iterators come back as lists."""
        result = getattr(target, f"a{method}" if self.is_async else method)(*arguments, **options)
        if isinstance(result, AsyncIterator):
            return self.wait_for(_collected(result))
        return list(result) if isinstance(result, Iterator) else self.settled(result)

    def settled(self, result: Any) -> Any:
        return self.wait_for(result) if inspect.isawaitable(result) else result

    def wait_for(self, work: Awaitable[T]) -> T:
        if self._loop is None:
            self._loop = activity.CountedLoop()
            asyncio.set_event_loop(self._loop)
        try:
            return self._loop.run_until_complete(work)
        except Exception:
            # LangGraph saves a cancelled task after it has raised. That belongs to this request.
            self._loop.run_until_complete(announcer().await_saves())
            raise

    def enter(self, manager: Any) -> Any:
        """Enter a sync or async context manager until the process ends."""
        if not hasattr(manager, "__aenter__"):
            return self._resources.enter_context(manager)
        entered = self.wait_for(manager.__aenter__())
        self._resources.callback(lambda: self.wait_for(manager.__aexit__(None, None, None)))
        return entered

    def close_storage(self) -> None:
        self._resources.close()

    def close(self) -> None:
        self.close_storage()
        if self._loop is not None:
            self._loop.run_until_complete(self._loop.shutdown_asyncgens())
            self._loop.close()


async def _collected(items: AsyncIterator[T]) -> list[T]:
    return [item async for item in items]
