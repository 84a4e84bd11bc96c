"""What `os.scandir` gives for a folder whose entries lie in several places."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any


class ListedEntry:
    """As `os.DirEntry`, which cannot be made. It asks through the redirected calls."""

    def __init__(self, name: Any, path: Any, absolute: str) -> None:
        self.name, self.path, self._absolute = name, path, absolute

    def __fspath__(self) -> Any:
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self._absolute, follow_symlinks=follow_symlinks)

    def inode(self) -> int:
        return os.lstat(self._absolute).st_ino

    def is_symlink(self) -> bool:
        return os.path.islink(self._absolute)

    def is_junction(self) -> bool:
        return False

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isdir(self._absolute) and (follow_symlinks or not self.is_symlink())

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isfile(self._absolute) and (follow_symlinks or not self.is_symlink())


class Listing(Iterator[ListedEntry]):
    def __init__(self, given: Any, folder: str, names: list[str]) -> None:
        """`given` is what `scandir` was called with, and `folder` its absolute path."""
        self._start = "" if isinstance(given, int) else "." if given is None else os.fspath(given)
        self._folder, self._names = folder, iter(names)

    def __next__(self) -> ListedEntry:
        text = next(self._names)
        name: Any = os.fsencode(text) if isinstance(self._start, bytes) else text
        return ListedEntry(name, os.path.join(self._start, name), os.path.join(self._folder, text))

    def __enter__(self) -> Listing:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._names = iter([])
