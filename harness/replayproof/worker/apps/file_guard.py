"""Leads the app's reads and writes to the case's copy of the project, and refuses those that miss it.

Like the connection guard, it listens to the interpreter's audit events.
"""

from __future__ import annotations

import builtins
import errno
import functools
import io
import os
import pathlib
import sqlite3
import sys
import traceback
import urllib.parse
from collections.abc import Callable
from typing import Any

from replayproof.confinement.refusals import Refusal
from replayproof.wire.confinement import Denials
from replayproof.wire.project_copy import ProjectCopy, copying, is_within
from replayproof.worker.apps.landlock import HARMLESS_TO_WRITE

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# For each path that an event changes: its position, that of its folder's descriptor, and
# whether a link at its end is followed.
_CHANGES: dict[str, list[tuple[int, int | None, bool]]] = {
    "os.chmod": [(0, 2, True)],
    "os.chown": [(0, 3, True)],
    "os.link": [(0, 2, True), (1, 3, False)],
    "os.mkdir": [(0, 2, False)],
    "os.remove": [(0, 1, False)],
    "os.removexattr": [(0, None, True)],
    "os.rename": [(0, 2, True), (1, 3, False)],
    "os.rmdir": [(0, 1, True)],
    "os.setxattr": [(0, None, True)],
    "os.symlink": [(1, 2, False)],
    "os.truncate": [(0, None, True)],
    "os.utime": [(0, 3, True)],
    "shutil.rmtree": [(0, None, True)],
}
_STARTS = frozenset({"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn"})
_EVENTS = frozenset({"open", "sqlite3.connect", "os.scandir", *_CHANGES, *_STARTS})
_ENTRIES_FOR_A_PROGRAM, _BYTES_FOR_A_PROGRAM = 1000, 32 * 2**20
# They start programs to learn about the machine, and do without if that fails.
_LOOK_UPS = ("platform", "ctypes.util", "uuid")
_real_path = os.path.realpath


class FileGuard:
    def __init__(self, copy: ProjectCopy, denials: Denials, refused: list[Refusal]) -> None:
        """What `denials` stop is added to `refused`."""
        self._copy, self._denials, self._refused = copy, denials, refused
        self._filled = False

    def install(self) -> None:
        """For the rest of the process."""
        builtins.open = io.open = self._redirecting(io.open)
        sqlite3.connect = sqlite3.dbapi2.connect = self._redirecting(sqlite3.connect)
        os.path.realpath = self._staying_inside(os.path.realpath)
        pathlib.Path.resolve = self._staying_inside(pathlib.Path.resolve)  # type: ignore[method-assign]
        sys.addaudithook(self._audit)

    def _redirecting(self, opener: Any) -> Any:
        """For a path into the project that is written out in full."""

        @functools.wraps(opener)
        def redirected(*arguments: Any, **options: Any) -> Any:
            if arguments and isinstance(arguments[0], (str, pathlib.PurePath)) and not copying.get():
                path = os.path.normpath(arguments[0])
                if self._copy.is_original(path):
                    arguments = (self._copy.inside(path), *arguments[1:])
            return opener(*arguments, **options)

        return staticmethod(redirected)  # A built-in does not bind when it is a class's attribute.

    def _staying_inside(self, resolve: Callable[..., Any]) -> Any:
        @functools.wraps(resolve)
        def resolved(path: Any, *arguments: Any, **options: Any) -> Any:
            found = resolve(path, *arguments, **options)
            if isinstance(found, bytes) or copying.get() or not self._copy.is_original(str(found)):
                return found
            came_from_the_copy = is_within(os.path.abspath(path), self._copy.root)
            return type(found)(self._copy.inside(str(found))) if came_from_the_copy else found

        return resolved

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or copying.get():
            return
        token = copying.set(True)
        try:
            self._prepare_for(event, arguments)
        finally:
            copying.reset(token)

    def _prepare_for(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            if arguments[2] & _WRITING:
                self._before_change(arguments[0])
            elif arguments[2] & os.O_NOFOLLOW and not isinstance(arguments[0], int):
                self._copy.own(_absolute(arguments[0], None))
        elif event == "sqlite3.connect":
            if file := _database_to_write(os.fsdecode(arguments[0])):
                for suffix in ("", "-wal", "-shm", "-journal"):
                    self._before_change(file + suffix)
        elif event == "os.scandir":
            self._copy.reveal(os.path.normpath(_absolute(arguments[0] or ".", None)))
        elif event in _STARTS:
            self._before_program()
        else:
            for path, folder, follow in _CHANGES[event]:
                self._before_change(arguments[path], None if folder is None else arguments[folder], follow)

    def _before_program(self) -> None:
        if self._denials.subprocesses:
            frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
            is_a_look_up = any(frame.f_globals.get("__name__") in _LOOK_UPS for frame in frames)
            self._deny("a subprocess", "subprocesses", noted=not is_a_look_up)
        if not self._filled:
            self._filled = True
            self._copy.fill(_ENTRIES_FOR_A_PROGRAM, _BYTES_FOR_A_PROGRAM)

    def _before_change(self, given: Any, folder: int | None = None, follow: bool = True) -> None:
        if isinstance(given, int):
            return
        path = _absolute(given, folder)
        self._copy.own(path, follow=follow)
        if not follow and os.path.isdir(path) and not os.path.islink(path):
            return  # Making a folder that exists, which fails by itself.
        head, name = os.path.split(path)
        real = _real_path(path) if follow else os.path.join(_real_path(head), name)
        if self._copy.is_original(real):
            raise PermissionError(errno.EACCES, "replayproof refused a change to the project itself", real)
        if self._denials.writes and not any(
            is_within(real, folder) for folder in (self._copy.case, *HARMLESS_TO_WRITE, "/proc")
        ):
            self._deny("a write outside the case", "writes")

    def _deny(self, deed: str, permit: str, *, noted: bool = True) -> None:
        entry = f"{deed} (--permit {permit})"
        if noted:
            self._refused.append(Refusal("change" if permit == "writes" else "subprocess", ""))
        raise PermissionError(errno.EACCES, f"replayproof refused {entry}")


def _absolute(path: Any, folder: int | None) -> str:
    if isinstance(path, int):
        return _real_path(f"/dev/fd/{path}")
    text = os.fsdecode(path)
    if text.startswith("/"):
        return text
    return os.path.join(os.getcwd() if folder is None or folder < 0 else _absolute(folder, None), text)


def _database_to_write(name: str) -> str | None:
    if not name.startswith("file:"):
        return None if name in ("", ":memory:") else name
    url = urllib.parse.urlsplit(name)
    if {"mode=ro", "mode=memory", "immutable=1"} & set(url.query.split("&")):
        return None
    return _database_to_write(urllib.parse.unquote(url.path))
