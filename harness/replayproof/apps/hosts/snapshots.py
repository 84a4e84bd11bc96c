"""A case's files as the app's import left them, so that each play can start from there.

The app's process may hold any of them open, and Landlock holds the folder itself, so whatever still exists
is put back in place. No link is ever followed: a play may have made one that leads to the user's files.
"""

import os
import shutil
import stat
import time
from pathlib import Path
from typing import NamedTuple

from replayproof.confinement.process_tree import held_by
from replayproof.plays.copy_requests import NextFork
from replayproof.processes import ProcessFailure
from replayproof.story import Lab, Process

# A write through a memory map need not show in a file's times. SQLite's index of its log is such a file.
_MAPPED = "-shm"


class _Entry(NamedTuple):
    status: os.stat_result
    content: str
    """The target of a link, or the path of a file's copy."""


class ImportedApp:
    """A process that has imported the app, and has begun to fork for each play."""

    def __init__(self, lab: Lab, process: Process) -> None:
        copies = lab.dir.with_name("snapshot")
        shutil.rmtree(copies, ignore_errors=True)
        copies.mkdir()
        self._process, self._files = process, CaseSnapshot(lab.dir.resolve(), copies)
        self._held = set(held_by(process.pid))

    def renew(self) -> bool:
        """True if the next request finds the app and its files as the import left them."""
        try:
            self._process.request(NextFork())
            # A play may have removed a file that the import had opened.
            return not self._files.restore() or set(held_by(self._process.pid)) == self._held
        except (ProcessFailure, OSError):  # What the last play left running has ended the process.
            return False


class CaseSnapshot:
    def __init__(self, case: Path, copies: Path) -> None:
        self._case, self._copies = str(case), copies
        self._entries: dict[str, _Entry] = {}
        self._names: dict[str, set[str]] = {}
        self._stamps: dict[str, tuple[int, ...] | None] = {}
        """Of files and folders. A link changes only with its folder."""
        self._take(self._case)
        self._stamp()

    def restore(self) -> bool:
        """Whether anything had changed."""
        if all(_stamp_of(path) == stamp for path, stamp in self._stamps.items()):
            return False
        self._put_back(self._case)
        self._stamp()
        return True

    def _take(self, path: str) -> None:
        status, content = os.lstat(path), ""
        if stat.S_ISLNK(status.st_mode):
            content = os.readlink(path)
        elif stat.S_ISREG(status.st_mode):
            content = str(shutil.copyfile(path, self._copies / str(len(self._entries))))
        self._entries[path] = _Entry(status, content)
        if stat.S_ISDIR(status.st_mode):
            self._names[path] = set(os.listdir(path))
            for name in self._names[path]:
                self._take(f"{path}/{name}")

    def _stamp(self) -> None:
        """File times are coarse. Until their clock has moved on, a change could leave them as they are."""
        links = {path for path, entry in self._entries.items() if stat.S_ISLNK(entry.status.st_mode)}
        self._stamps = {path: _stamp_of(path) for path in self._entries if path not in links}
        clock, newest = self._copies / "clock", max(stamp[0] for stamp in self._stamps.values() if stamp)
        clock.touch()
        while clock.stat().st_ctime_ns == newest:
            time.sleep(0.001)
            clock.touch()

    def _put_back(self, path: str) -> None:
        status, content = self._entries[path]
        kind = stat.S_IFMT(status.st_mode)
        now = os.lstat(path) if os.path.lexists(path) else None
        is_other = now and (
            stat.S_IFMT(now.st_mode) != kind or (now.st_nlink > status.st_nlink and kind == stat.S_IFREG)
        )
        if is_other or (now and kind == stat.S_IFLNK and os.readlink(path) != content):
            _remove(path)
            now = None
        if kind == stat.S_IFLNK:
            if not now:
                os.symlink(content, path)
            return
        has_changed = _stamp_of(path) != self._stamps[path] or path.endswith(_MAPPED)
        if now and has_changed:
            os.chmod(path, stat.S_IMODE(status.st_mode) | stat.S_IRWXU)
        if kind == stat.S_IFDIR:
            os.makedirs(path, exist_ok=True)
            for name in set(os.listdir(path)) - self._names[path] if has_changed else ():
                _remove(f"{path}/{name}")
            for name in self._names[path]:
                self._put_back(f"{path}/{name}")
        elif kind == stat.S_IFREG and has_changed:
            shutil.copyfile(content, path)
        if has_changed and os.path.lexists(path):
            os.chmod(path, stat.S_IMODE(status.st_mode))
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _stamp_of(path: str) -> tuple[int, ...] | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_ino, status.st_size


def _remove(path: str) -> None:
    if not stat.S_ISDIR(os.lstat(path).st_mode):
        os.unlink(path)
        return
    os.chmod(path, stat.S_IRWXU)
    for name in os.listdir(path):
        _remove(f"{path}/{name}")
    os.rmdir(path)
