"""The files as Python sees them in a case: the project's copy, and copies of what changed elsewhere."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Callable
from typing import Literal

from replayproof.confinement import kernel
from replayproof.confinement.overlay import Overlay
from replayproof.confinement.project_copy import MOST_LINKS_FOLLOWED, ProjectCopy, is_within

Use = Literal["read", "enter", "write", "overwrite", "make", "unlink", "move", "replace"]
"""`replace` is what `rmdir` does, and `rename` to its target."""
_NO_FILES = ("/proc", "/sys", "/dev")
_INSTALLED = (f"{sys.prefix}/", f"{sys.base_prefix}/lib/")


class CaseFiles:
    def __init__(self, copy: ProjectCopy, own: Callable[[str], None]) -> None:
        """`own` puts copies in the place of the links on the way to a path in the project's copy."""
        self._copy, self._own, self._overlay = copy, own, Overlay(copy.case)

    def place(self, path: str, use: Use, *, follow: bool) -> str | None:
        """Where this absolute path leads, made ready for that use. `None` if it is no ordinary file."""
        has_copies = self._overlay.is_in_use()
        if use == "read" and not has_copies and path.startswith(_INSTALLED):
            return None
        resolved = self._resolved(path, has_copies, follow=follow)
        if resolved is None:
            return None
        inside = self._copy.inside(resolved)
        if is_within(inside, self._copy.case):
            return self._in_the_case(inside, use)
        if use in ("read", "enter"):
            return self._outside(resolved, use) if has_copies else resolved
        return self._changed_outside(resolved, use)

    def names_in(self, folder: str) -> list[str] | None:
        """`None` if the folder is what it seems, and holds no link of ours."""
        has_copies = self._overlay.is_in_use()
        if (resolved := self._resolved(folder, has_copies, follow=True)) is None:
            return None
        if is_within(inside := self._copy.inside(resolved), self._copy.case):
            return os.listdir(inside)
        is_changed = has_copies and self._overlay.find(resolved) != resolved
        return self._overlay.names_in(resolved) if is_changed else None

    def is_private(self, place: str) -> bool:
        return is_within(place, self._copy.case)

    def _in_the_case(self, path: str, use: Use) -> str:
        if use == "read":
            return os.path.realpath(path) if self._is_through_our_link(path) else path
        if is_within(path, self._copy.root):
            keeps_the_link = use in ("make", "unlink", "replace") and not os.path.isdir(path)
            self._own(os.path.dirname(path) if keeps_the_link or not os.path.lexists(path) else path)
        return path

    def _is_through_our_link(self, path: str) -> bool:
        """The app sees no such link. A link of its own at the end, it does."""
        return is_within(path, self._copy.root) and (self._copy.is_link(path) or not os.path.islink(path))

    def _outside(self, path: str, use: Use) -> str:
        """A program that starts in the copy of a folder would miss the files that have not changed."""
        enters_the_real_one = use == "enter" and os.path.isdir(path) and not self._overlay.is_hidden(path)
        return path if enters_the_real_one else self._overlay.find(path)

    def _changed_outside(self, path: str, use: Use) -> str:
        overlay, found = self._overlay, self._overlay.find(path)
        is_folder = os.path.isdir(found) and not os.path.islink(found)
        if use == "make" and os.path.lexists(found):
            raise OSError(errno.EEXIST, os.strerror(errno.EEXIST), path)
        if use == "replace" and is_folder and overlay.names_in(path):
            raise OSError(errno.ENOTEMPTY, os.strerror(errno.ENOTEMPTY), path)
        if use in ("move", "replace") or (use == "unlink" and not is_folder):
            return overlay.detached(path, with_contents=use != "unlink")
        return overlay.writable(path, with_contents=use != "overwrite" or not os.path.isfile(found))

    def _resolved(self, path: str, has_copies: bool, *, follow: bool) -> str | None:
        """Without the links that the app can see, which may themselves be private."""
        if is_within(path, self._overlay.top):
            path = path[len(self._overlay.top) :]
        reached, links = "/", 0
        rest = [name for name in reversed(path.split("/")) if name not in ("", ".")]
        while rest:
            name = rest.pop()
            step = os.path.dirname(reached) if name == ".." else os.path.join(reached, name)
            if step in _NO_FILES and not is_within("/".join([step, *rest[-1:]]), kernel.SHARED_MEMORY):
                return None
            target = self._link_at(step, has_copies) if rest or follow else None
            if target is None:
                reached = step
                continue
            if (links := links + 1) > MOST_LINKS_FOLLOWED:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
            rest += [name for name in reversed(target.split("/")) if name not in ("", ".")]
            reached = "/" if target.startswith("/") else reached
        return reached

    def _link_at(self, path: str, has_copies: bool) -> str | None:
        place = self._copy.inside(path)
        if has_copies and not is_within(place, self._copy.case):
            place = self._overlay.find(path)
        try:
            target = os.readlink(place)
        except OSError:
            return None
        return None if is_within(place, self._copy.root) and self._copy.is_original(target) else target
