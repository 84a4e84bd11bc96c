"""Keeps the app's connections and writes away from the user's world."""

from __future__ import annotations

import functools
import os
import sys

from replayproof.wire.confinement import Confine, ListRefusals
from replayproof.wire.project_copy import ProjectCopy, is_within
from replayproof.worker.apps.file_guard import FileGuard
from replayproof.worker.apps.guard import Guard
from replayproof.worker.handlers import serves
from replayproof.worker.points import inside_saver
from replayproof.worker.session import Session

_NOT_THE_USERS = (sys.prefix, sys.base_prefix, os.path.dirname(os.path.dirname(os.path.dirname(__file__))))

_guard: Guard
_copy: ProjectCopy


@serves(Confine)
def confine(session: Session, request: Confine) -> None:
    global _guard, _copy
    _copy = request.copy
    _guard = Guard(
        request.allowed, lambda: request.store_dials and (session.opening_store or inside_saver.get())
    )
    _guard.install()
    _copy.own(request.cwd)
    os.chdir(request.cwd)
    FileGuard(_copy).install()


@serves(ListRefusals)
def refusals(session: Session, request: ListRefusals) -> list[str]:
    return list(_guard.refused)


@functools.cache
def project_file(filename: str) -> str | None:
    """The path from the project's root, if this absolute path is the user's own file or its copy."""
    path = _copy.outside(os.path.normpath(filename))
    if not is_within(path, _copy.original) or not (_copy.is_original(path) or path != filename):
        return None
    relative = os.path.relpath(path, _copy.original)
    # An interpreter at /usr says nothing against a project at /usr/src/app.
    others = [folder for folder in _NOT_THE_USERS if is_within(folder, _copy.original)]
    if any(is_within(path, folder) for folder in others):
        return None
    return None if {"site-packages", "dist-packages"} & set(relative.split("/")) else relative
