"""What Linux lets a process without privileges give up, for itself and all that it starts."""

from __future__ import annotations

import contextlib
import ctypes
import os
import struct
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from replayproof.confinement.project_copy import is_within

DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty")
"""Writing to these changes nothing. A worker has no terminal."""
SHARED_MEMORY = "/dev/shm"
"""Where the locks of `multiprocessing` live."""

# From linux/landlock.h.
_WRITE_FILE, _READ_FILE, _REFER, _TRUNCATE = 1 << 1, 1 << 2, 1 << 13, 1 << 14
_MAKE_OR_REMOVE = sum(1 << bit for bit in range(4, 13))
# Version 1 forbids every move between folders.
LEAST_LANDLOCK, _LANDLOCK_FOR_TRUNCATE, _LANDLOCK_FOR_THREADS = 2, 3, 8
_ALL_THREADS = 1 << 3
# These calls have one number on every architecture but Alpha and MIPS.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 36, 38
_CAPABILITY_VERSION = 0x20080522
# CHOWN, DAC_OVERRIDE, DAC_READ_SEARCH, FOWNER and NET_BIND_SERVICE, all of which stay within the rule.
_KEPT_CAPABILITIES = 0b1111 | 1 << 10

_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: Any) -> int:
    widened = [ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments]
    result: int = getattr(_libc, function)(*widened)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def landlock_version() -> int:
    try:
        return call("syscall", _CREATE_RULESET, None, 0, 1) if sys.platform == "linux" else 0
    except OSError:
        return 0


def drop_privileges() -> None:
    """Root could otherwise mount, set the clock or send raw packets."""
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    header, held = struct.pack("Ii", _CAPABILITY_VERSION, 0), ctypes.create_string_buffer(24)
    call("capget", header, held)
    kept = struct.unpack_from("I", held)[0] & _KEPT_CAPABILITIES
    call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))


def restrict_files(writable: Sequence[str], unreadable: Sequence[str]) -> None:
    """From now on only what is in the `writable` folders can be changed. After `drop_privileges`."""
    version = landlock_version()
    writing = _WRITE_FILE | (_TRUNCATE if version >= _LANDLOCK_FOR_TRUNCATE else 0)
    changing, reading = writing | _MAKE_OR_REMOVE | _REFER, _READ_FILE if unreadable else 0
    rules = [*((folder, changing | reading) for folder in writable), (SHARED_MEMORY, changing)]
    rules += [(device, writing) for device in DEVICES]
    rules += [(path, reading) for path in _all_but(unreadable, "/")] if unreadable else []
    ruleset = call("syscall", _CREATE_RULESET, struct.pack("Q", changing | reading), 8, 0)
    try:
        for path, rights in rules:
            _grant(ruleset, path, rights)
        call("syscall", _RESTRICT_SELF, ruleset, _ALL_THREADS if version >= _LANDLOCK_FOR_THREADS else 0)
    finally:
        os.close(ruleset)


def adopt_orphans() -> None:
    """Become the parent of each descendant whose own parent ends."""
    if sys.platform == "linux":
        call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _grant(ruleset: int, path: str, rights: int) -> None:
    with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        descriptor = os.open(path, os.O_PATH)
        try:
            call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
        finally:
            os.close(descriptor)


def _all_but(secret: Iterable[str], folder: str) -> Iterator[str]:
    """Landlock only grants, so a path is denied by granting all that lies beside the way to it."""
    with contextlib.suppress(OSError), os.scandir(folder) as listing:
        for entry in listing:
            if entry.path in secret or entry.is_symlink():
                continue
            below = [path for path in secret if is_within(path, entry.path)]
            yield from _all_but(below, entry.path) if below else [entry.path]
