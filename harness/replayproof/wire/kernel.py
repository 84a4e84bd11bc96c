"""What Linux lets a process without privileges give up, for itself and all that it starts.

Run as a script, it prints what this machine offers. Trying a namespace cannot be undone, and some
systems grant one and then refuse every use of it, so that is tried in a process of its own.
"""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import struct
import sys
from collections.abc import Iterable
from typing import Any

# From linux/landlock.h.
EXECUTE, WRITE_FILE, READ_FILE = 1, 1 << 1, 1 << 2
REFER, TRUNCATE, RESOLVE_UNIX = 1 << 13, 1 << 14, 1 << 16
CHANGE = WRITE_FILE | sum(1 << bit for bit in range(4, 13)) | TRUNCATE
"""Writing, and making or removing an entry of any kind."""
LANDLOCK_FOR_FILES, LANDLOCK_FOR_TCP, LANDLOCK_FOR_UNIX = 2, 4, 9
_LANDLOCK_FOR_TRUNCATE, _LANDLOCK_FOR_THREADS = 3, 8
_OF_A_FILE = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | RESOLVE_UNIX
_CONNECT_TCP, _ALL_THREADS = 1 << 1, 1 << 3
# These calls have one number on every architecture but Alpha and MIPS.
_MOUNT_SETATTR, _CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 442, 444, 445, 446
_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_MS_BIND, _MS_REC, _MS_SLAVE = 0x1000, 0x4000, 0x80000
_AT_FDCWD, _MOUNT_ATTR_RDONLY, _CAPABILITY_VERSION = -100, 1, 0x20080522
_PR_SET_CHILD_SUBREAPER, _PR_GET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 36, 37, 38

RLIMIT_LOCKS = 10
"""Linux no longer enforces this limit, but every descendant inherits it, which makes it a mark."""

_libc = ctypes.CDLL(None, use_errno=True)


def landlock_version() -> int:
    try:
        return _call("syscall", _CREATE_RULESET, None, 0, 1) if sys.platform == "linux" else 0
    except OSError:
        return 0


def restrict(handled: int, granted: Iterable[tuple[str, int]], ports: Iterable[int] | None = None) -> None:
    """Keep the `handled` rights only beneath the paths that grant them, and TCP only to `ports`."""
    version = landlock_version()
    if version < _LANDLOCK_FOR_TRUNCATE:
        handled &= ~TRUNCATE
    if handled:  # Any rule on files forbids moving one between folders, unless that is granted.
        handled, granted = handled | REFER, [*granted, ("/", REFER)]
    attributes = struct.pack("QQ", handled, 0 if ports is None else _CONNECT_TCP)
    ruleset = _call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    try:
        for path, rights in granted:
            _grant(ruleset, path, rights & handled)
        for port in ports or ():
            _call("syscall", _ADD_RULE, ruleset, 2, struct.pack("QQ", _CONNECT_TCP, port), 0)
        _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        _call("syscall", _RESTRICT_SELF, ruleset, _ALL_THREADS if version >= _LANDLOCK_FOR_THREADS else 0)
    finally:
        os.close(ruleset)


def mount_read_only(folder: str, but: str | None = None) -> None:
    """In a mount namespace of this process's own. It must have only one thread."""
    user, group = os.geteuid(), os.getegid()
    # In a user namespace, root would lose its access to the files of other users.
    _call("unshare", _CLONE_NEWNS | (_CLONE_NEWUSER if user else 0))
    if user:
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, text in maps.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    _call("mount", None, b"/", None, _MS_REC | _MS_SLAVE, None)
    for each in filter(None, (but, folder)):
        _call("mount", os.fsencode(each), os.fsencode(each), None, _MS_BIND | _MS_REC, None)
    attributes = struct.pack("QQQQ", _MOUNT_ATTR_RDONLY, 0, 0, 0)
    _call("syscall", _MOUNT_SETATTR, _AT_FDCWD, os.fsencode(folder), 0, attributes, len(attributes))
    if user:  # The namespace came with capabilities that the app does not have in production.
        _call("capset", struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24))


def adopt_orphans(adopt: bool) -> bool:
    """Become the parent of each descendant whose own parent ends. Returns the earlier setting."""
    earlier = ctypes.c_int()
    _call("prctl", _PR_GET_CHILD_SUBREAPER, ctypes.byref(earlier), 0, 0, 0)
    _call("prctl", _PR_SET_CHILD_SUBREAPER, int(adopt), 0, 0, 0)
    return bool(earlier.value)


def _grant(ruleset: int, path: str, rights: int) -> None:
    with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        descriptor = os.open(path, os.O_PATH)
        try:
            if rights := rights if os.path.isdir(descriptor) else rights & _OF_A_FILE:
                _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
        finally:
            os.close(descriptor)


def _call(function: str, *arguments: Any) -> int:
    widened = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_libc, function)(*widened)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def _can_mount() -> bool:
    try:
        mount_read_only(os.path.dirname(__file__))
    except OSError:
        return False
    return True


if __name__ == "__main__":
    print(json.dumps({"landlock": landlock_version(), "mounts": sys.platform == "linux" and _can_mount()}))
