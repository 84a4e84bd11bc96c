"""Confines this worker, and tells what it has been refused."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator

from replayproof.confinement import process_tree
from replayproof.confinement.case_log import CaseLog
from replayproof.confinement.entering import enter
from replayproof.confinement.grants import Address, Confine, FindStore
from replayproof.confinement.project_copy import is_within
from replayproof.confinement.refusals import Refusal
from replayproof.worker import loading, stores
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session

_NOT_THE_USERS = (sys.prefix, sys.base_prefix, os.path.dirname(os.path.dirname(os.path.dirname(__file__))))
_POOL_THREADS = ("ThreadPoolExecutor", "asyncio")

_request: Confine
_log: CaseLog


@serves(Confine)
def confine(session: Session, request: Confine) -> None:
    global _request, _log
    assert session.keeper, "a confined worker is started by a fork server"
    _request, _log = request, enter(request, session.keeper)
    session.is_confined, session.hides_text = True, not request.shows_values
    session.as_the_store = _as_the_store


@serves(FindStore)
def find_store(session: Session, request: FindStore) -> list[Address]:
    spec, start = request.spec, _log.size()
    session.is_async = spec["async"]
    with contextlib.suppress(Exception):  # The app's own process meets that too, and reports it.
        if "file" in spec:  # What a factory's file dials as it is imported may be the app's.
            loading.import_target(spec["file"])
        with _as_the_store(with_new_threads=True):
            stores.open_storage(session, spec)
            # Many clients connect only when they are first used.
            session.call(session.saver, "get_tuple", session.config(checkpoint_ns=""))
    return [entry.detail for entry in _log.read(start)[0] if entry.kind == "store dialled"]


@contextlib.contextmanager
def _as_the_store(*, with_new_threads: bool = False) -> Iterator[None]:
    """Within it this thread may dial anything. Never around the app's code."""
    _log.add(
        0, "store dials", [threading.get_native_id(), sorted(_other_threads()) if with_new_threads else None]
    )
    try:
        yield
    finally:
        _log.add(0, "store dials", None)


def refusals_from_now() -> Callable[[], list[Refusal]]:
    """Gives what has been refused since this call, but not to the threads that the app's import started."""
    background = _threads_of_the_import()
    return functools.partial(_log.refusals, _log.size(), on=lambda thread: thread not in background)


@functools.cache
def _threads_of_the_import() -> frozenset[int]:
    """A pool's thread works for whoever gives it a job."""
    pooled = {thread.native_id for thread in threading.enumerate() if thread.name.startswith(_POOL_THREADS)}
    return frozenset(_other_threads() - pooled)


def _other_threads() -> set[int]:
    return set(process_tree.threads_of(os.getpid())) - {threading.get_native_id(), os.getpid()}


@functools.cache
def project_file(filename: str) -> str | None:
    """The path from the project's root, if this absolute path is the user's own file or its copy."""
    copy = _request.copy
    path = copy.outside(os.path.normpath(filename))
    if not is_within(path, copy.original) or not (copy.is_original(path) or path != filename):
        return None
    relative = os.path.relpath(path, copy.original)
    # An interpreter at /usr says nothing against a project at /usr/src/app.
    others = [folder for folder in _NOT_THE_USERS if is_within(folder, copy.original)]
    if any(is_within(path, folder) for folder in others):
        return None
    return None if {"site-packages", "dist-packages"} & set(relative.split("/")) else relative
