"""Private copies of the files outside the project that the app has changed, shared by its case's processes.

As in an overlay file system, a copy lies at its file's full path below one folder, and hides the file. A
list names what was removed. Both are in the case's folder, so they go back when that is put back.
All paths here are absolute and have no link before their last name.
"""

from __future__ import annotations

import contextlib
import os
import stat
import threading

from replayproof.confinement.project_copy import copy_file


class Overlay:
    def __init__(self, case: str) -> None:
        self.top = f"{case}/outside"
        self._list = f"{case}/outside.removed"
        self._read_to, self._listed = 0, set[str]()

    def is_in_use(self) -> bool:
        return os.access(self.top, os.F_OK)

    def find(self, path: str) -> str:
        """Where it is now, or would be if it existed."""
        copy = self.top + path
        return copy if os.path.lexists(copy) or self.is_hidden(path) else path

    def is_hidden(self, path: str) -> bool:
        """Whether the real one has been removed, alone or with a folder around it."""
        removed = self._removed()
        while removed and path != "/" and path not in removed:
            path = os.path.dirname(path)
        return path in removed

    def names_in(self, folder: str) -> list[str]:
        names = os.listdir(self.find(folder))
        if self.is_hidden(folder) or self.find(folder) == folder or not os.path.isdir(folder):
            return names
        removed = self._removed()
        real = (name for name in os.listdir(folder) if os.path.join(folder, name) not in removed)
        return list(dict.fromkeys([*real, *names]))

    def writable(self, path: str, *, with_contents: bool = True) -> str:
        """Where to change it or make it. A pipe or a device cannot be copied, and stays where it is."""
        copy = self.top + path
        os.makedirs(self.top, exist_ok=True)
        if os.path.lexists(copy):
            return copy
        if os.path.isdir(self.find(folder := os.path.dirname(path))):
            self.writable(folder)
        if self.is_hidden(path) or not os.path.lexists(path):
            return copy
        mode = os.lstat(path).st_mode
        with contextlib.suppress(FileExistsError):  # Another process of the case came first.
            if stat.S_ISDIR(mode):
                os.mkdir(copy, stat.S_IMODE(mode) | stat.S_IRWXU)
            elif stat.S_ISLNK(mode):
                os.symlink(os.readlink(path), copy)
            elif not with_contents:
                os.close(os.open(copy, os.O_CREAT | os.O_EXCL, stat.S_IMODE(mode)))
            elif stat.S_ISREG(mode):
                self._copy_whole(path, copy)
            else:
                return path
        return copy

    def detached(self, path: str, *, with_contents: bool = True) -> str:
        """Where to remove it or move it from: the real one never shows through again."""
        copy = self.writable(path, with_contents=with_contents)
        if copy != path and os.path.lexists(path) and not self.is_hidden(path):
            if os.path.isdir(copy) and not os.path.islink(copy):
                for name in self.names_in(path):
                    self.detached(os.path.join(path, name))
            with open(self._list, "ab") as file:
                file.write(os.fsencode(path) + b"\0")
        return copy

    def _copy_whole(self, path: str, copy: str) -> None:
        unfinished = f"{self.top}.{threading.get_native_id()}"
        try:
            copy_file(path, unfinished)
            os.link(unfinished, copy)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(unfinished)

    def _removed(self) -> set[str]:
        with contextlib.suppress(FileNotFoundError):
            if os.stat(self._list).st_size > (start := self._read_to):
                with open(self._list, "rb") as file:
                    file.seek(start)
                    whole, end, _ = file.read().rpartition(b"\0")
                self._listed.update(os.fsdecode(whole).split("\0"))
                self._read_to = start + len(whole + end)
        return self._listed
