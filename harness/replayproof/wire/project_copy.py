"""A case's private copy of the user's project, which the controller makes and the workers extend.

A check makes hundreds, so only a small project is copied whole. The rest is links to the original,
and a link gives way to a copy before anything is written through it.
"""

from __future__ import annotations

import contextlib
import contextvars
import fcntl
import itertools
import os
import shutil
import stat
from collections.abc import Iterator
from dataclasses import dataclass

from replayproof.wire.records import Record

copying = contextvars.ContextVar("copying", default=False)
"""True while files are written for the copy itself, and not by the app."""

_TOOL_FOLDERS = frozenset({"node_modules", "__pycache__", "site-packages", ".git", ".hg", ".tox", ".nox"})
_MOST_LINKS_FOLLOWED = 40


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_tool_folder(path: str) -> bool:
    name = os.path.basename(path)
    return name in _TOOL_FOLDERS or name.endswith("_cache") or os.path.exists(f"{path}/pyvenv.cfg")


@dataclass(frozen=True)
class ProjectCopy(Record):
    original: str
    root: str
    case: str
    """The case's folder, which holds `root` and may itself lie in the project."""

    def inside(self, path: str) -> str:
        """The copy's counterpart of an absolute path in the project. Any other path stays."""
        return self.root + path[len(self.original) :] if self.is_original(path) else path

    def outside(self, path: str) -> str:
        return self.original + path[len(self.root) :] if is_within(path, self.root) else path

    def is_original(self, path: str) -> bool:
        return is_within(path, self.original) and not is_within(path, os.path.dirname(self.case))

    def fill(self, entries: int, size: int) -> None:
        """Copy this many entries and bytes, the shallowest first."""
        with self._alone():
            folders = [self.root]
            for folder in folders:
                if self._is_link(folder):
                    with contextlib.suppress(OSError), os.scandir(os.readlink(folder)) as listing:
                        count = len(list(itertools.islice(listing, max(entries, 0) + 1)))
                        if count <= entries or folder == self.root:
                            size -= self._unfold(folder, entries, size)
                            entries -= count
                    if self._is_link(folder):
                        continue
                else:
                    size -= self._copy_files(folder, size)
                folders += self._subfolders(folder)

    def own(self, path: str, *, follow: bool = True) -> None:
        """Make `path` safe to write to. Without `follow`, only the folder that holds it."""
        for _ in range(_MOST_LINKS_FOLLOWED):
            if not is_within(path, self.root):
                return
            reached, rest = self.root, path[len(self.root) :].split("/")[1:]
            while rest and (follow or len(rest) > 1):
                reached = os.path.normpath(f"{reached}/{rest.pop(0)}")
                if self._is_link(reached):
                    with self._alone():
                        self._replace(reached)
                elif os.path.islink(reached):
                    path = os.path.join(os.path.dirname(reached), os.readlink(reached), *rest)
                    break
            else:
                return

    def reveal(self, folder: str) -> None:
        """Before a folder is walked: `os.walk` and `rglob` pass over links to folders."""
        if is_within(folder, self.root) and not any(map(is_tool_folder, self._down_to(folder))):
            self.own(folder)
            with contextlib.suppress(OSError):
                for each in self._subfolders(folder):
                    self.own(each)

    def _down_to(self, path: str) -> Iterator[str]:
        while path != self.root:
            yield path
            path = os.path.dirname(path)

    def _subfolders(self, folder: str) -> list[str]:
        with os.scandir(folder) as listing:
            found = [each for each in listing if os.path.isdir(each) and not is_tool_folder(each.path)]
        return sorted(each.path for each in found if not each.is_symlink() or self._is_link(each.path))

    def _is_link(self, path: str) -> bool:
        """One of ours, as opposed to the copy of a link that the project has."""
        try:
            return self.is_original(os.readlink(path))
        except OSError:
            return False

    def _replace(self, link: str) -> None:
        if not self._is_link(link):  # Another process of the case came first.
            return
        if os.path.isdir(link):
            self._unfold(link, 0, 0)
        elif os.path.isfile(link):
            _copy_file(os.readlink(link), f"{self.case}/.copying")
            os.replace(f"{self.case}/.copying", link)

    def _copy_files(self, folder: str, size: int) -> int:
        used = 0
        for path in [f"{folder}/{name}" for name in sorted(os.listdir(folder))]:
            with contextlib.suppress(OSError):
                if self._is_link(path) and os.path.isfile(path) and used + os.path.getsize(path) <= size:
                    self._replace(path)
                    used += os.path.getsize(path)
        return used

    def _unfold(self, link: str, files: int, size: int) -> int:
        """Put a real folder in the place of a link, and return how many bytes were copied."""
        with os.scandir(os.readlink(link)) as listing:
            entries = sorted(listing, key=lambda each: each.name)
        made, used = f"{self.case}/.unfolding", 0
        shutil.rmtree(made, ignore_errors=True)  # Left by a process that was killed.
        os.mkdir(made)
        for number, entry in enumerate(entries):
            new = f"{made}/{entry.name}"
            if entry.is_symlink():
                target = os.path.join(os.path.dirname(entry.path), os.readlink(entry.path))
                os.symlink(self.inside(_resolved_folder(target)), new)
                continue
            if number < files and entry.is_file() and used + entry.stat().st_size <= size:
                with contextlib.suppress(PermissionError):
                    _copy_file(entry.path, new)
                    used += entry.stat().st_size
                    continue
            os.symlink(entry.path, new)
        os.unlink(link)
        os.rename(made, link)
        return used

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        token = copying.set(True)
        descriptor = os.open(self.case, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)
            copying.reset(token)


def _resolved_folder(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))


def _copy_file(source: str, target: str) -> None:
    shutil.copyfile(source, target)
    status = os.stat(source)
    os.chmod(target, stat.S_IMODE(status.st_mode))
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
