"""Which of an app's libraries a fork server may import for it, and importing them there.

A fork server is not confined and lacks the app's variables. So a package is preloaded only if its import,
watched in a confined process, touched nothing outside the process and read nothing that is the app's own.
"""

from __future__ import annotations

import builtins
import collections
import contextlib
import importlib
import importlib.abc
import os
import re
import sys
import traceback
from pathlib import Path
from typing import Any

from replayproof.confinement import redirection
from replayproof.confinement.process_tree import keeps_native_threads, threads_of
from replayproof.confinement.seccomp import WRITING
from replayproof.wire.projects import ListPreloadable, WatchImports
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session

_REACHING_OUT = re.compile(
    r"os\.(chdir|chmod|chown|exec|fork|link|mkdir|posix_spawn|remove|rename|rmdir|symlink|system|truncate)"
    r"|socket\.(connect|getaddrinfo|gethostbyname|sendmsg|sendto)|sqlite3\.connect|subprocess\.Popen"
    r"|_thread\.start_\w+"
)
_MAY_BE_MADE_UP = re.compile(r"\w*(KEY|PASSWORD|SECRET|TOKEN)")
_INSTALLED = (sys.prefix, sys.base_prefix)


class _ImportWatch(importlib.abc.MetaPathFinder):
    def __init__(self, case: str) -> None:
        self._case, self._import, self._read = case, builtins.__import__, type(os.environ).__getitem__
        entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
        self._of_the_server = {name: value for name, _, value in (entry.partition("=") for entry in entries)}
        self._begun: list[str] = []
        self._importers: dict[str, set[str]] = collections.defaultdict(set)
        self._unsafe: set[str] = set()
        self._is_on = True

    def install(self) -> None:
        def read(environ: Any, name: str) -> str:
            own, key = os.fsdecode(environ._data.get(os.fsencode(name), b"")), os.fsdecode(name)
            # Confinement holds for a path in either home, the user's or the case's.
            if key != "HOME" and (own != self._of_the_server.get(key, "") or _MAY_BE_MADE_UP.fullmatch(key)):
                self._blame()
            return self._read(environ, name)

        sys.meta_path.insert(0, self)
        sys.addaudithook(self._audit)
        builtins.__import__, type(os.environ).__getitem__ = self._watched_import, read  # type: ignore[method-assign]

    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        self._begun.append(name)
        self._importers[_package(name)].add(_importing())

    def preloadable(self) -> list[str]:
        self._is_on = False
        builtins.__import__, type(os.environ).__getitem__ = self._import, self._read  # type: ignore[method-assign]
        unsafe = list(self._unsafe | {name for name in self._importers if not _is_installed(name)})
        for package in unsafe:
            unsafe += self._importers[package] - {*unsafe}
        return [
            name
            for name in dict.fromkeys(self._begun)
            if name in sys.modules and _package(name) not in unsafe
        ]

    def _watched_import(self, name: str, globals: Any = None, *others: Any, **options: Any) -> Any:
        level = others[2] if others[2:] else options.get("level")
        if level or not name:
            return self._import(name, globals, *others, **options)
        importer, package = _package((globals or {}).get("__name__") or ""), _package(name)
        if importer not in sys.stdlib_module_names:  # It looks for much, and can do without.
            self._importers[package].add(importer)
        threads = None if package in sys.modules else len(threads_of(os.getpid()))
        module = self._import(name, globals, *others, **options)
        if threads and len(threads_of(os.getpid())) > threads:
            self._is_on = False
            self._unsafe |= {package} if keeps_native_threads() else set()
            self._is_on = True
        return module

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        is_own_file = event == "open" and isinstance(arguments[0], str | os.PathLike)
        if self._is_on and (
            _reaches_out(event, arguments)
            or (is_own_file and os.path.abspath(arguments[0]).startswith(self._case))
        ):
            self._blame()

    def _blame(self) -> None:
        if (package := _importing()) not in sys.stdlib_module_names:
            self._unsafe.add(package)


_watch: _ImportWatch


@serves(WatchImports)
def watch_imports(session: Session, request: WatchImports) -> None:
    global _watch
    _watch = _ImportWatch(str(session.dir.resolve()))
    _watch.install()


@serves(ListPreloadable)
def list_preloadable(session: Session, request: ListPreloadable) -> list[str]:
    return _watch.preloadable()


def preload(names: list[str]) -> None:
    """In the fork server. It ends rather than let an import do what it was not seen to do."""
    is_importing, before = True, set(sys.modules)

    def guard(event: str, arguments: tuple[Any, ...]) -> None:
        if is_importing and _reaches_out(event, arguments) and _importing() not in sys.stdlib_module_names:
            os._exit(1)

    sys.addaudithook(guard)
    for name in names:
        with contextlib.suppress(Exception):  # The worker that needs it meets that again, and reports it.
            importlib.import_module(name)
    is_importing = False
    redirection.note_early_binders(sys.modules.keys() - before)


def _reaches_out(event: str, arguments: tuple[Any, ...]) -> bool:
    if event == "open":
        return (
            bool(arguments[2] & WRITING) and not isinstance(arguments[0], int) and arguments[0] != os.devnull
        )
    return bool(_REACHING_OUT.fullmatch(event))


def _importing() -> str:
    """The package whose import is under way, the innermost one."""
    frames = (
        frame for frame, _ in traceback.walk_stack(sys._getframe()) if frame.f_code.co_name == "<module>"
    )
    return next(
        (
            _package(name)
            for frame in frames
            if (name := frame.f_globals.get("__spec__") and frame.f_globals["__name__"])
        ),
        "",
    )


def _is_installed(package: str) -> bool:
    """True also for one that is missing, since the server misses it too."""
    if package not in sys.modules or package in sys.stdlib_module_names:
        return True
    names = getattr(sys.modules[package], "__dict__", {})
    places = [names["__file__"]] if names.get("__file__") else list(names.get("__path__") or [""])
    return all(place.startswith(_INSTALLED) for place in places)


def _package(name: str) -> str:
    return name.partition(".")[0]
