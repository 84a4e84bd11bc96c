"""Which processes descend from which, and what they hold open, as /proc tells it."""

from __future__ import annotations

import contextlib
import os
import signal
from collections.abc import Collection, Iterator


def threads_of(process: int) -> list[int]:
    try:
        return list(map(int, os.listdir(f"/proc/{process}/task")))
    except OSError:
        return []


def keeps_native_threads() -> bool:
    """A library that is ready for forks, as NumPy's BLAS is, ends its threads before one."""
    if len(threads_of(os.getpid())) <= 1:
        return False
    os.waitpid(os.fork() or os._exit(0), 0)
    return len(threads_of(os.getpid())) > 1


def children_of(process: int) -> list[int]:
    children: list[int] = []
    for thread in threads_of(process):
        with contextlib.suppress(OSError), open(f"/proc/{process}/task/{thread}/children", "rb") as file:
            children += map(int, file.read().split())
    return children


def family_of(process: int) -> list[int]:
    family = [process]
    for member in family:
        family += children_of(member)
    return family


def held_by(process: int) -> Iterator[str]:
    """The path of each open file, and `socket:[INODE]` for each socket."""
    with contextlib.suppress(OSError):
        for descriptor in os.listdir(f"/proc/{process}/fd"):
            with contextlib.suppress(OSError):
                yield os.readlink(f"/proc/{process}/fd/{descriptor}")


def end_children(but: Collection[int] = ()) -> None:
    """For a process that adopts orphans: the children of those that it ends become its own in turn."""
    while strays := [child for child in children_of(os.getpid()) if child not in but]:
        for child in strays:  # Unreaped, so its id is still its own.
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
