"""Fitting an app to the case's storage: a cross-thread store that outlives a process, and async driving."""

from __future__ import annotations

import asyncio
import functools
import gc
import os
import pickle
import sys
import threading
from collections.abc import AsyncIterator, Iterable
from pathlib import Path
from typing import Any

from langchain_core.runnables import Runnable
from langgraph.store.base import PutOp
from langgraph.store.memory import InMemoryStore

from replayproof.wire.messages import STRICT_MSGPACK
from replayproof.worker.apps.store_search import newest_first
from replayproof.worker.apps.structure import graphs_in, runnables_of
from replayproof.worker.compat.serializers import relist_allowed_classes
from replayproof.worker.session import Session

# Where a runnable keeps others: with_fallbacks, with_retry and with_config, a chain, a ToolNode.
_PARTS = (
    "runnable",
    "fallbacks",
    "bound",
    "first",
    "middle",
    "last",
    "steps",
    "steps__",
    "tools_by_name",
    "_tools_by_name",
)


def make_durable(store: InMemoryStore, journal: Path, *, is_a_database: bool) -> InMemoryStore:
    """In place, so that it keeps what the app put in at import, and the app's references to it."""
    apply = newest_first(store.batch) if is_a_database else store.batch
    lock, read_to = threading.Lock(), 0

    def batch(_: Any, operations: Iterable[Any]) -> Any:
        nonlocal read_to
        operations = list(operations)
        with lock, journal.open("a+b") as file:
            file.seek(read_to)
            while file.peek(1):
                apply(pickle.load(file))
            read_to = file.tell()
            if puts := [operation for operation in operations if isinstance(operation, PutOp)]:
                file.write(pickle.dumps(puts))
            return apply(operations)

    async def abatch(self: Any, operations: Iterable[Any]) -> Any:
        return batch(self, operations)

    members = {"__slots__": (), "batch": batch, "abatch": abatch}
    store.__class__ = type(type(store).__name__, (type(store),), members)
    return store


def restore_allowed_classes(graph: Any, *, has_own_saver: bool) -> None:
    """In strict mode a graph lists the classes that may be loaded, and every copy of it forgets them.

    `create_agent` returns such a copy. A saver that the app gave it has the list or has not, as in
    production; one that we supply gets it, as if it had been passed to `create_agent`.
    """
    if not has_own_saver and os.environ.get(STRICT_MSGPACK):
        relist_allowed_classes(graph)


def is_async_only(graph: Any) -> bool:
    """Whether some node, router, tool or middleware, at any depth, has no sync form."""
    nodes = (runnables_of(inner, name) for _, inner in graphs_in(graph) for name in inner.nodes)
    return any(_has_only_async(runnable) for node in nodes for runnable in node) or _has_async_middleware()


def _has_async_middleware() -> bool:
    """An agent keeps its wrapping hooks in closures, so they are looked for among all objects."""
    base = getattr(sys.modules.get("langchain.agents.middleware.types"), "AgentMiddleware", None)
    classes, lopsided = [base] if base else [], set()
    for each in classes:
        classes += each.__subclasses__()
        for hook in ("wrap_model_call", "wrap_tool_call"):
            has_sync, has_async = (
                getattr(each, name, None) is not getattr(base, name, None) for name in (hook, f"a{hook}")
            )
            if has_async and not has_sync:
                lopsided.add(id(each))
    return bool(lopsided) and any(id(type(each)) in lopsided for each in gc.get_objects())


def drive_async(session: Session) -> None:
    """A sync saver serves `ainvoke` by running its own methods on threads."""
    saver, was_async, session.is_async = session.saver, session.is_async, True
    if was_async or saver is None:
        return

    def on_a_thread(name: str) -> Any:
        @functools.wraps(getattr(type(saver), name))  # LangGraph inspects the signature.
        async def method(self: Any, *arguments: Any, **options: Any) -> Any:
            return await asyncio.to_thread(getattr(self, name), *arguments, **options)

        return method

    async def alist(self: Any, *arguments: Any, **options: Any) -> AsyncIterator[Any]:
        for item in await asyncio.to_thread(lambda: list(self.list(*arguments, **options))):
            yield item

    names = ("get_tuple", "put", "put_writes", "get_delta_channel_history")
    members = {f"a{name}": on_a_thread(name) for name in names if hasattr(saver, name)}
    base: Any = type(saver)
    saver.__class__ = type(base)(base.__name__, (base,), {"__slots__": (), "alist": alist, **members})


def _has_only_async(runnable: Any) -> bool:
    # From its own fields: a wrapper's `__getattr__` evaluates annotations, and a user's may do anything.
    fields = vars(runnable) if issubclass(type(runnable), Runnable) else {}
    if (fields.get("afunc") or fields.get("coroutine")) and fields.get("func") is None:
        return True
    for part in (fields.get(name) for name in _PARTS):
        inner = part.values() if type(part) is dict else part if type(part) in (list, tuple) else [part]
        if part is not None and any(map(_has_only_async, inner or ())):
            return True
    return False
