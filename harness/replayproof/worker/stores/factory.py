"""A user's own saver, from `file.py:factory`."""

from __future__ import annotations

import contextlib
import inspect
from pathlib import Path
from typing import Any

from replayproof.wire.stores import ProbeFactory, TryFactory
from replayproof.worker import loading
from replayproof.worker.endings import Refused
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session


@serves(ProbeFactory)
def capabilities(session: Session, request: ProbeFactory) -> list[str]:
    session.dir, name = Path(request.folder), request.name
    factory = loading.attribute(loading.import_target(request.file), name)
    declared = getattr(factory, "capabilities", {"durable"})
    if not isinstance(declared, (set, frozenset, list, tuple)) or {*map(type, declared)} - {str}:
        raise Refused(f'{name}.capabilities must be a set of names, such as {{"sync", "durable"}}.')
    if {"sync", "async"} & set(declared):
        return sorted(declared)
    with session.as_the_store():
        is_async = hasattr(_manager(factory, name, session), "__aenter__")
    return sorted({"async" if is_async else "sync", *declared})


def open_storage(session: Session, spec: dict[str, Any]) -> None:
    factory = loading.attribute(loading.import_target(spec["file"]), spec["name"])
    session.saver = session.enter(_manager(factory, spec["name"], session))
    if not hasattr(session.saver, "get_tuple"):
        raise Refused(f'"{spec["name"]}" yielded a {type(session.saver).__name__}, not a checkpoint saver.')
    if describe := getattr(factory, "server", None):
        if not callable(describe):
            raise Refused(f"{spec['name']}.server must be a function of the saver, which names its database.")
        session.server = str(session.settled(describe(session.saver)))


@serves(TryFactory)
def try_once(session: Session, request: TryFactory) -> None:
    session.dir, session.thread, session.is_async = Path(request.folder), "unused", request.is_async
    open_storage(session, {"file": request.file, "name": request.name})
    # Many clients connect only when they are first used.
    session.call(session.saver, "get_tuple", session.config(checkpoint_ns=""))
    with contextlib.suppress(Exception):  # A failure to close is a finding, which the cases make.
        session.close()


def _manager(factory: Any, name: str, session: Session) -> Any:
    manager = factory(str(session.dir))
    if not hasattr(manager, "__enter__") and not hasattr(manager, "__aenter__"):
        decorator = "asynccontextmanager" if inspect.isasyncgen(manager) else "contextmanager"
        raise Refused(f'"{name}" is not a context manager. Yield the saver, under @contextlib.{decorator}.')
    return manager
