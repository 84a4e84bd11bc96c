"""Leads Python's own file calls, and sqlite3's, to where `CaseFiles` says that a path is."""

from __future__ import annotations

import builtins
import contextlib
import fcntl
import functools
import io
import os
import sqlite3
import stat
import subprocess
import sys
import types
import urllib.parse
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from replayproof.confinement.case_files import CaseFiles, Use
from replayproof.confinement.listings import Listing
from replayproof.confinement.project_copy import copying
from replayproof.confinement.seccomp import WRITING


class _PathArgument(NamedTuple):
    position: int
    keyword: str
    use: Use
    follows: bool = True
    folder: str = "dir_fd"


_FUNCTIONS = {
    **{name: [_PathArgument(0, "path", "read")] for name in ("stat", "access", "statvfs")},
    **{name: [_PathArgument(0, "path", "read")] for name in ("getxattr", "listxattr")},
    **{name: [_PathArgument(0, "path", "read", follows=False)] for name in ("lstat", "readlink")},
    **{name: [_PathArgument(0, "path", "write")] for name in ("chmod", "chown", "utime", "truncate")},
    **{name: [_PathArgument(0, "path", "write")] for name in ("setxattr", "removexattr")},
    **{name: [_PathArgument(0, "path", "make", follows=False)] for name in ("mkdir", "mkfifo", "mknod")},
    **{name: [_PathArgument(0, "path", "unlink", follows=False)] for name in ("remove", "unlink")},
    **{
        name: [
            _PathArgument(0, "src", source, follows=False, folder="src_dir_fd"),
            _PathArgument(1, "dst", target, follows=False, folder="dst_dir_fd"),
        ]
        for name, source, target in list[tuple[str, Use, Use]](
            [("rename", "move", "replace"), ("replace", "move", "replace"), ("link", "write", "make")]
        )
    },
    "lchown": [_PathArgument(0, "path", "write", follows=False)],
    "rmdir": [_PathArgument(0, "path", "replace", follows=False)],
    "symlink": [_PathArgument(1, "dst", "make", follows=False)],
    "chdir": [_PathArgument(0, "path", "enter")],
}
# These keep references of their own, and a fork server has imported them.
_EARLY_BINDERS = (
    "pathlib",
    "pathlib._local",
    "glob",
    "tarfile",
    "bz2",
    "tokenize",
    "sqlite3",
    "sqlite3.dbapi2",
)
_FEATURE_SETS = (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids)
_BESIDE_A_DATABASE = ("-wal", "-journal")
_LARGE_DATABASE = 16 * 2**20
_os_open = os.open

_files: CaseFiles
_preloaded_binders: list[str] = []


class _Redirected:
    """Like the built-in that it replaces, it does not bind as a method, and is pickled by name."""

    def __init__(self, module: str, real: Any, redirected: Callable[..., Any]) -> None:
        functools.update_wrapper(self, real)
        self.__module__, self._real, self._redirected = module, real, redirected

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        if copying.get():
            return self._real(*arguments, **options)
        return self._redirected(self._real, *arguments, **options)

    def __reduce__(self) -> str:
        return str(self._real.__name__)


def note_early_binders(modules: Iterable[str]) -> None:
    """Among modules that a fork server has just imported. To look in each fork would be slow."""
    names = [*_FUNCTIONS, "open", "listdir", "scandir"]
    real = {
        id(function) for function in (*(getattr(os, name, open) for name in names), open, sqlite3.connect)
    }
    for name in modules:
        if type(module := sys.modules[name]) is types.ModuleType and real & set(
            map(id, vars(module).values())
        ):
            _preloaded_binders.append(name)


def install(files: CaseFiles) -> None:
    """For the rest of the process."""
    global _files
    _files = files
    of_os: dict[str, Callable[..., Any]] = {"open": _open, "listdir": _listdir, "scandir": _scandir}
    of_os |= {name: functools.partial(_with_paths, paths) for name, paths in _FUNCTIONS.items()}
    new = {
        id(real): _Redirected("os", real, redirected)
        for name, redirected in of_os.items()
        if (real := getattr(os, name, None))
    }
    new[id(io.open)] = _Redirected("io", io.open, _open_file)
    new[id(sqlite3.connect)] = _Redirected("sqlite3", sqlite3.connect, _connect)
    for features in _FEATURE_SETS:
        features.update([new[id(real)] for real in features if id(real) in new])
    binders = [module for name in (*_EARLY_BINDERS, *_preloaded_binders) if (module := sys.modules.get(name))]
    classes = [
        value
        for name in ("pathlib", "glob")
        for value in vars(sys.modules.get(name, builtins)).values()
        if isinstance(value, type) and value.__module__ == name
    ]
    for owner in (os, io, builtins, *binders, *classes):
        for name, value in list(vars(owner).items()):
            if replacement := new.get(id(value.__func__ if type(value) is staticmethod else value)):
                setattr(owner, name, replacement)
    subprocess.Popen.__init__ = _starting(subprocess.Popen.__init__)  # type: ignore[method-assign]


@contextlib.contextmanager
def _unredirected() -> Iterator[None]:
    token = copying.set(True)
    try:
        yield
    finally:
        copying.reset(token)


def _absolute(given: Any, folder: int | None = None) -> str | None:
    """`None` for what is no path, which the real call then takes or refuses."""
    if not isinstance(given, (str, bytes, os.PathLike)) or not (path := os.fsdecode(given)):
        return None
    if path.startswith("/"):
        return path
    return os.path.join(os.getcwd() if folder is None else _path_of(folder), path)


def _path_of(descriptor: int) -> str:
    if sys.platform == "darwin":
        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return os.readlink(f"/proc/self/fd/{descriptor}")


def _placed(given: Any, use: Use, *, follow: bool = True, folder: int | None = None) -> Any:
    with _unredirected():
        path = _absolute(given, folder)
        place = path and _files.place(path, use, follow=follow or path.endswith("/"))
    if not place or (place == path and folder is None):
        return given
    return os.fsencode(place) if isinstance(given, bytes) else place


@contextlib.contextmanager
def _naming(given: Any) -> Iterator[None]:
    """An error names the path that the app gave."""
    try:
        yield
    except OSError as error:
        if error.filename is not None and isinstance(given, (str, bytes, os.PathLike)):
            error.filename = os.fspath(given)
        raise


def _with_paths(paths: list[_PathArgument], real: Any, /, *arguments: Any, **options: Any) -> Any:
    given = [
        (path, arguments[path.position] if path.position < len(arguments) else options.get(path.keyword))
        for path in paths
    ]
    placed = list(arguments)
    with _naming(given[0][1]):
        for path, value in given:
            follow = path.follows and options.get("follow_symlinks", True)
            try:
                place = _placed(value, path.use, follow=follow, folder=options.get(path.folder))
            except OSError:
                if real.__name__ == "access":
                    return False
                raise
            if path.position < len(placed):
                placed[path.position] = place
            elif path.keyword in options:
                options[path.keyword] = place
        return real(*placed, **options)


def _open(real: Any, /, path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> Any:
    is_new = flags & os.O_CREAT and flags & os.O_EXCL
    use: Use = (
        "make" if is_new else "overwrite" if flags & os.O_TRUNC else "write" if flags & WRITING else "read"
    )
    with _naming(path):
        place = _placed(path, use, follow=not (is_new or flags & os.O_NOFOLLOW), folder=dir_fd)
        return real(place, flags, mode, dir_fd=dir_fd)


def _open_file(real: Any, /, *arguments: Any, **options: Any) -> Any:
    """Through an opener, so that the file keeps the name that the app gave."""
    if len(arguments) < 8 and options.get("opener") is None:
        options["opener"] = _opener
    return real(*arguments, **options)


def _opener(path: Any, flags: int) -> Any:
    def quietly(*arguments: Any, **options: Any) -> int:
        with _unredirected():  # `open` has raised its own audit event.
            return _os_open(*arguments, **options)

    return _open(quietly, path, flags, 0o666)


def _names(given: Any) -> tuple[str, list[str]] | None:
    with _unredirected(), _naming(given):
        folder = _path_of(given) if isinstance(given, int) else _absolute("." if given is None else given)
        names = _files.names_in(folder) if folder else None
    return None if folder is None or names is None else (folder, names)


def _listdir(real: Any, /, path: Any = None) -> Any:
    if (found := _names(path)) is None:
        return real(path)
    is_bytes = isinstance(path, (bytes, os.PathLike)) and isinstance(os.fspath(path), bytes)
    return list(map(os.fsencode, found[1])) if is_bytes else found[1]


def _scandir(real: Any, /, path: Any = None) -> Any:
    return real(path) if (found := _names(path)) is None else Listing(path, *found)


def _connect(real: Any, /, database: Any, *arguments: Any, **options: Any) -> Any:
    """SQLite opens its files itself, so the database and its logs are copied first."""
    name = os.fsdecode(database)
    url = urllib.parse.urlsplit(name) if name.startswith("file:") else None
    path, query = (urllib.parse.unquote(url.path), url.query.split("&")) if url else (name, [])
    if path in ("", ":memory:") or "mode=memory" in query:
        return real(database, *arguments, **options)
    path = os.path.realpath(path)
    logs = [path + suffix for suffix in _BESIDE_A_DATABASE if os.path.exists(path + suffix)]
    if {"mode=ro", "immutable=1"} & set(query) and not logs and _is_large_original(path):
        place, query = _placed(path, "read"), [*query, "immutable=1"]  # Else it may make a log beside it.
    else:
        place = _placed(path, "write")
        for log in logs:
            _placed(log, "write")
    opened = f"file:{urllib.parse.quote(place)}?{'&'.join(query)}" if url else place
    return real(opened, *arguments, **options)


def _is_large_original(path: str) -> bool:
    with contextlib.suppress(OSError):
        status = os.stat(path)
        is_large = stat.S_ISREG(status.st_mode) and status.st_size > _LARGE_DATABASE
        return is_large and not _files.is_private(_placed(path, "read"))
    return False


def _starting(start: Any) -> Any:
    """A program sees the real files, so one that is told the path of a changed file gets that of its copy."""

    def for_a_program(argument: Any) -> Any:
        with contextlib.suppress(OSError, ValueError):
            if isinstance(argument, (str, os.PathLike)) and os.fsdecode(argument).startswith("/"):
                place = _placed(argument, "enter")
                return place if _files.is_private(os.fsdecode(place)) else argument
        return argument

    @functools.wraps(start)
    def started(process: Any, args: Any, *arguments: Any, **options: Any) -> None:
        if options.get("cwd") is not None:
            options["cwd"] = _placed(options["cwd"], "enter")
        given = list(map(for_a_program, args)) if isinstance(args, (list, tuple)) else args
        start(process, given, *arguments, **options)

    return started
