"""Keeps the app's connections and writes away from the user's world."""

from __future__ import annotations

import functools
import os
import resource
import sys
import tempfile
from collections.abc import Callable

from replayproof.confinement.refusals import Refusal
from replayproof.wire import kernel
from replayproof.wire.confinement import Confine, HoldNetwork, ListRefusals
from replayproof.wire.project_copy import is_within
from replayproof.worker.apps import landlock
from replayproof.worker.apps.file_guard import FileGuard
from replayproof.worker.apps.guard import Guard
from replayproof.worker.handlers import serves
from replayproof.worker.points import inside_saver
from replayproof.worker.session import Session

_NOT_THE_USERS = (sys.prefix, sys.base_prefix, os.path.dirname(os.path.dirname(os.path.dirname(__file__))))

_guard: Guard
_request: Confine


@serves(Confine)
def confine(session: Session, request: Confine) -> None:
    global _guard, _request
    _request, copy = request, request.copy
    if request.mark and resource.getrlimit(kernel.RLIMIT_LOCKS)[1] == resource.RLIM_INFINITY:
        resource.setrlimit(kernel.RLIMIT_LOCKS, (request.mark, request.mark))
    if request.mounts and len(os.listdir("/proc/self/task")) == 1:
        scratch = os.path.dirname(copy.case)
        kernel.mount_read_only(copy.original, but=scratch if is_within(scratch, copy.original) else None)
    if request.landlock >= kernel.LANDLOCK_FOR_FILES:
        landlock.deny(request.denials, copy.case)
    tempfile.tempdir = None  # The fork server may have chosen one before TMPDIR was set.
    copy.own(request.cwd)
    os.chdir(request.cwd)
    _guard = Guard(
        request.allowed, lambda: request.store_dials and (session.opening_store or inside_saver.get())
    )
    _guard.install()
    FileGuard(copy, request.denials, _guard.refused).install()


@serves(HoldNetwork)
def hold_network(session: Session, request: HoldNetwork) -> None:
    store = landlock.peers() if _request.store_dials else set()
    if _request.store_dials and not store and not _guard.store_has_dialled:
        return  # It connects later, and nobody knows where to.
    landlock.hold_network(_guard.allowed | store, _request.landlock)


@serves(ListRefusals)
def refusals(session: Session, request: ListRefusals) -> list[Refusal]:
    refused = list(dict.fromkeys(_guard.refused))
    if request.forgets:
        _guard.refused.clear()
    return refused


def refusals_from_now() -> Callable[[], list[Refusal]]:
    """Gives what has been refused since this call."""
    start = len(_guard.refused)
    return lambda: list(dict.fromkeys(_guard.refused[start:]))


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
