"""The guard's rules in the kernel's terms, which bind clients written in C and subprocesses too."""

from __future__ import annotations

import contextlib
import os
import socket
from collections.abc import Iterable, Iterator

from replayproof.wire import kernel
from replayproof.wire.confinement import Denials
from replayproof.wire.project_copy import is_within

HARMLESS_TO_WRITE = ("/dev/null", "/dev/zero", "/dev/tty", "/dev/shm")
"""Locks of `multiprocessing` live in /dev/shm."""
# The C library asks these about users and hosts.
_NAME_SERVICES = ("/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb", "/var/lib/sss/pipes")


def deny(denials: Denials, case: str) -> None:
    handled = kernel.EXECUTE if denials.subprocesses else 0
    granted = [(case, kernel.CHANGE | kernel.READ_FILE)]
    if denials.writes:
        handled |= kernel.CHANGE
        granted += [(path, kernel.CHANGE) for path in HARMLESS_TO_WRITE]
    if denials.secret_paths:
        handled |= kernel.READ_FILE
        granted += [(path, kernel.READ_FILE) for path in _all_but(denials.secret_paths, "/")]
    if handled:
        kernel.restrict(handled, granted)


def hold_network(allowed: Iterable[tuple[str, int | None]], version: int) -> None:
    """Landlock knows ports and not hosts, so a host that is allowed on any port leaves TCP open."""
    sockets = [host for host, _ in allowed if host.startswith("/")]
    wanted = [port for host, port in allowed if not host.startswith(("/", "\0"))]
    ports = None if None in wanted else {port for port in wanted if port}
    if version >= kernel.LANDLOCK_FOR_UNIX:
        reachable = [(path, kernel.RESOLVE_UNIX) for path in (*sockets, *_NAME_SERVICES)]
        kernel.restrict(kernel.RESOLVE_UNIX, reachable, ports)
    elif ports is not None:
        kernel.restrict(0, [], ports)


def peers() -> set[tuple[str, int | None]]:
    """Where this process is connected, also through a client written in C."""
    found: set[tuple[str, int | None]] = set()
    for name in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            borrowed = socket.socket(fileno=int(name))
            try:
                peer = borrowed.getpeername()
            finally:
                borrowed.detach()
            if isinstance(peer, tuple):
                found.add(peer[:2])
            elif peer and isinstance(peer, str):
                found.add((peer, None))
    return found


def _all_but(secret: list[str], folder: str) -> Iterator[str]:
    """Landlock only grants, so a path is denied by granting all that lies beside the way to it."""
    with contextlib.suppress(OSError), os.scandir(folder) as listing:
        for entry in listing:
            if entry.path in secret or entry.is_symlink():
                continue
            below = [path for path in secret if is_within(path, entry.path)]
            yield from _all_but(below, entry.path) if below else [entry.path]
