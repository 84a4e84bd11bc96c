"""A case's private copy of the user's project, which the controller makes and the workers extend.

A check makes hundreds, so only a small project is copied whole. The rest is links to the original,
and a link gives way to a copy before anything is written through it.
"""

from __future__ import annotations

import contextlib
import contextvars
import fcntl
import hashlib
import itertools
import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from replayproof.wire.records import Record

copying = contextvars.ContextVar("copying", default=False)
"""True while confinement itself reads and writes, and not the app."""

_TOOL_FOLDERS = frozenset({"node_modules", "__pycache__", "site-packages", ".git", ".hg", ".tox", ".nox"})
MOST_LINKS_FOLLOWED = 40
# For programs, which see links as links. Each case copies the first; one that starts a program, both.
_AHEAD, _FOR_PROGRAMS = (60, 2 * 2**20), (1000, 32 * 2**20)
_LEVELS_ABOVE, _MOST_NEIGHBOURS = 3, 100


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

    @classmethod
    def made(cls, original: Path, case: Path, masks: Mapping[str, str]) -> ProjectCopy:
        """On the first call for a case. `masks` has the text that the copy holds in place of a file."""
        above = [folder for folder in original.parents[:_LEVELS_ABOVE] if folder != folder.parent]
        top = case / f"app-{hashlib.sha256(bytes(original) + bytes(bool(masks))).hexdigest()[:8]}"
        root = top / original.relative_to(above[-1] if above else original.parent)
        copy = cls(str(original), str(root), str(case))
        if top.exists():
            return copy
        root.parent.mkdir(parents=True)
        root.symlink_to(original)
        for folder, counterpart in zip(above, root.parents, strict=False):
            _link_neighbours(folder, counterpart)
        copy._fill(*_AHEAD)
        for file, text in masks.items():
            place = Path(os.path.normpath(root / os.path.relpath(file, original)))
            copy.own(str(place), follow=False)
            # Beyond a link to a neighbour lies the user's own file.
            if place.parent.resolve().is_relative_to(top) and os.path.lexists(place):
                place.unlink()
                place.write_text(text, "utf-8")
        return copy

    def inside(self, path: str) -> str:
        """The copy's counterpart of an absolute path in the project. Any other path stays."""
        return self.root + path[len(self.original) :] if self.is_original(path) else path

    def outside(self, path: str) -> str:
        return self.original + path[len(self.root) :] if is_within(path, self.root) else path

    def is_original(self, path: str) -> bool:
        return is_within(path, self.original) and not is_within(path, os.path.dirname(self.case))

    def fill_for_programs(self) -> None:
        self._fill(*_FOR_PROGRAMS)

    def _fill(self, entries: int, size: int) -> None:
        """Copy this many entries and bytes, the shallowest first."""
        with self._alone():
            folders = [self.root]
            for folder in folders:
                if self.is_link(folder):
                    with contextlib.suppress(OSError), os.scandir(os.readlink(folder)) as listing:
                        count = len(list(itertools.islice(listing, max(entries, 0) + 1)))
                        if count <= entries or folder == self.root:
                            size -= self._unfold(folder, entries, size)
                            entries -= count
                    if self.is_link(folder):
                        continue
                else:
                    size -= self._copy_files(folder, size)
                folders += self._subfolders(folder)

    def own(self, path: str, *, follow: bool = True) -> None:
        """Make `path` safe to write to. Without `follow`, only the folder that holds it."""
        for _ in range(MOST_LINKS_FOLLOWED):
            if not is_within(path, self.root):
                return
            reached, rest = self.root, path[len(self.root) :].split("/")[1:]
            while rest and (follow or len(rest) > 1):
                reached = os.path.normpath(f"{reached}/{rest.pop(0)}")
                if self.is_link(reached):
                    with self._alone():
                        self._replace(reached)
                elif os.path.islink(reached):
                    path = os.path.join(os.path.dirname(reached), os.readlink(reached), *rest)
                    break
            else:
                return

    def _subfolders(self, folder: str) -> list[str]:
        with os.scandir(folder) as listing:
            found = [each for each in listing if os.path.isdir(each) and not is_tool_folder(each.path)]
        return sorted(each.path for each in found if not each.is_symlink() or self.is_link(each.path))

    def is_link(self, path: str) -> bool:
        """One of ours, as opposed to the copy of a link that the project has."""
        try:
            return self.is_original(os.readlink(path))
        except OSError:
            return False

    def _replace(self, link: str) -> None:
        if not self.is_link(link):  # Another process of the case came first.
            return
        if os.path.isdir(link):
            self._unfold(link, 0, 0)
        elif os.path.isfile(link):
            copy_file(os.readlink(link), f"{self.case}/.copying")
            os.replace(f"{self.case}/.copying", link)

    def _copy_files(self, folder: str, size: int) -> int:
        used = 0
        for path in [f"{folder}/{name}" for name in sorted(os.listdir(folder))]:
            with contextlib.suppress(OSError):
                if self.is_link(path) and os.path.isfile(path) and used + os.path.getsize(path) <= size:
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
                written = os.readlink(entry.path)
                target = self.inside(_resolved_folder(os.path.join(os.path.dirname(entry.path), written)))
                stays_relative = not os.path.isabs(written) and is_within(target, self.root)
                os.symlink(os.path.relpath(target, link) if stays_relative else target, new)
                continue
            if number < files and entry.is_file() and used + entry.stat().st_size <= size:
                with contextlib.suppress(PermissionError):
                    copy_file(entry.path, new)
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


def _link_neighbours(folder: Path, counterpart: Path) -> None:
    """So that `../shared` and a `.env` further up are still found."""
    try:
        with os.scandir(folder) as listing:
            names = [each.name for each in itertools.islice(listing, _MOST_NEIGHBOURS + 1)]
    except PermissionError:
        names = []
    for name in names if len(names) <= _MOST_NEIGHBOURS else [".env"]:
        if not os.path.lexists(counterpart / name):
            os.symlink(folder / name, counterpart / name)


def _resolved_folder(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))


def copy_file(source: str, target: str) -> None:
    shutil.copyfile(source, target)
    status = os.stat(source)
    os.chmod(target, stat.S_IMODE(status.st_mode))
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
