"""Decides the calls at which the kernel has stopped a worker, its threads or its children.

It runs in the worker's parent, since many systems let only an ancestor read a process's memory. Another
thread could change an argument after it was read, so this holds against accidents and not against attacks.
"""

from __future__ import annotations

import contextlib
import ctypes
import errno
import os
import re
import socket
import struct
from collections.abc import Iterator

from replayproof.confinement import kernel, process_tree, seccomp
from replayproof.confinement.addresses import Addresses, canonical
from replayproof.confinement.case_log import CaseLog
from replayproof.confinement.grants import Confine
from replayproof.confinement.project_copy import is_within
from replayproof.confinement.refusals import Refusal
from replayproof.confinement.seccomp import StoppedCall
from replayproof.confinement.system_calls import SUPERVISED, FileArgument

_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_LONGEST_PATH, _LONGEST_ADDRESS, _MOST_MESSAGES = 4096, 128, 1024
_MESSAGE_BYTES = 64  # Of an mmsghdr, which starts with the name and its length as a msghdr does.
_OWN_VIEW = re.compile(r"^/proc/(self|thread-self)/|^/dev/(?=fd/)")


class Supervisor:
    def __init__(self, grants: Confine, worker: int, listener: int) -> None:
        self._copy, self._listener = grants.copy, listener
        self._log = CaseLog(grants.copy.case, worker)
        self._addresses = Addresses(grants.allowed, grants.copy.case, self._log)
        self._shared: set[str] = set()
        """What it has made in shared memory."""
        self._has_started_a_program = False

    def answer_one(self) -> None:
        with contextlib.suppress(OSError):  # Its process was killed meanwhile.
            call = seccomp.receive(self._listener)
            try:
                error = self._decide(call)
            except Exception:  # What cannot be read or understood does not pass.
                error = errno.EACCES
            seccomp.answer(self._listener, call, error)

    def let_go(self) -> None:
        os.close(self._listener)
        self._log.close()

    def tidy_up(self) -> None:
        for path in self._shared:
            with contextlib.suppress(OSError):
                os.unlink(path)

    def _decide(self, call: StoppedCall) -> int:
        """The error with which the call fails, or 0."""
        if files := SUPERVISED[call.name].files:
            return next(filter(None, (self._file_argument(call, file) for file in files)), 0)
        if call.name == "kill":
            return self._signal(call.thread, _signed(call.arguments[0]))
        if call.name == "chdir":
            self._copy.own(_absolute(call.thread, _AT_FDCWD, _text(call.thread, call.arguments[0])))
            return 0
        if call.name == "execve":
            if not self._has_started_a_program:
                self._has_started_a_program = True
                self._copy.fill_for_programs()
            return 0
        return next(filter(None, (self._address(call, raw) for raw in _addresses_in(call))), 0)

    def _file_argument(self, call: StoppedCall, file: FileArgument) -> int:
        arguments, open_flags = call.arguments, SUPERVISED[call.name].open_flags
        folder = _AT_FDCWD if file.folder is None else _signed(arguments[file.folder])
        written = "" if file.path is None else _text(call.thread, arguments[file.path])
        stays_at_a_link = file.flags is not None and arguments[file.flags] & _AT_SYMLINK_NOFOLLOW
        creates = call.name == "creat" or bool(open_flags and arguments[open_flags] & os.O_CREAT)
        path = _absolute(call.thread, folder, written)
        use = "write link" if stays_at_a_link else file.use
        opens = call.name in ("open", "openat", "creat")
        return self._change(
            call.thread, path, use, creates=creates or use in ("make", "replace"), opens=opens
        )

    def _change(self, thread: int, path: str, use: str, *, creates: bool, opens: bool = False) -> int:
        # Removing one of the copy's links to a file needs no copy of that file.
        self._copy.own(path, follow=use.startswith("write") or os.path.isdir(path))
        folder, name = os.path.split(path.rstrip("/"))
        real = os.path.realpath(path) if use == "write" else os.path.join(os.path.realpath(folder), name)
        is_a_pipe = real.startswith("/proc/")  # Or a file of /proc, which Landlock refuses.
        if is_within(os.path.normpath(real), self._copy.case) or is_a_pipe or real in self._shared:
            return 0
        exists = os.path.lexists(real)
        if real in kernel.DEVICES and opens:
            return 0
        if exists and use == "make":
            return errno.EEXIST
        if not exists and not (creates and os.path.isdir(os.path.dirname(real))):
            return errno.ENOENT
        if not exists and os.path.dirname(real) == os.path.realpath(kernel.SHARED_MEMORY):
            self._shared.add(real)
            return 0
        if "/__pycache__" not in real:  # Python does without.
            self._log.refuse(thread, Refusal("change", real))
        return errno.EACCES

    def _signal(self, thread: int, target: int) -> int:
        """A negative target is a group, which has the id of the process that began it."""
        if target == 0 or abs(target) in process_tree.family_of(self._log.worker):
            return 0
        if target != -1 and not os.path.exists(f"/proc/{abs(target)}"):
            return errno.ESRCH
        self._log.refuse(thread, Refusal("signal", str(target)))
        return errno.EPERM

    def _address(self, call: StoppedCall, raw: bytes) -> int:
        family = int.from_bytes(raw[:2], "little")
        if family == socket.AF_UNIX and raw[2:3] not in (b"", b"\0"):
            path = _absolute(call.thread, _AT_FDCWD, os.fsdecode(raw[2:].partition(b"\0")[0]))
            if call.name == "bind":
                return self._change(call.thread, path, "make", creates=True)
            return self._addresses.refusal(os.path.realpath(path), None, call.thread)
        if call.name == "bind":
            return 0
        if family == socket.AF_UNIX:
            name = os.fsdecode(raw[2:].replace(b"\0", b"@"))
            return self._addresses.refusal(name, None, call.thread)
        if family == socket.AF_UNSPEC and call.name != "connect":
            family = socket.AF_INET  # As UDP reads it.
        if family not in (socket.AF_INET, socket.AF_INET6):
            return 0
        host = socket.inet_ntop(family, raw[4:8] if family == socket.AF_INET else raw[8:24])
        protocol = os.getxattr(f"/proc/{call.thread}/fd/{_signed(call.arguments[0])}", "system.sockprotoname")
        only_routes = call.name == "connect" and protocol.startswith(b"UDP")
        port = int.from_bytes(raw[2:4], "big")
        return self._addresses.refusal(canonical(host), port, call.thread, only_routes=only_routes)


def _addresses_in(call: StoppedCall) -> Iterator[bytes]:
    arguments = call.arguments
    if call.name in ("sendmsg", "sendmmsg"):
        count = min(arguments[2] & 0xFFFFFFFF, _MOST_MESSAGES) if call.name == "sendmmsg" else 1
        starts = (arguments[1] + place * _MESSAGE_BYTES for place in range(count))
        places = [struct.unpack("PI", _read(call.thread, start, struct.calcsize("PI"))) for start in starts]
    else:
        places = [tuple(arguments[4:6] if call.name == "sendto" else arguments[1:3])]
    for start, length in places:
        if start and _signed(length) > 0:
            yield _read(call.thread, start, min(_signed(length), _LONGEST_ADDRESS))


def _read(thread: int, start: int, length: int) -> bytes:
    memory = os.open(f"/proc/{thread}/mem", os.O_RDONLY)
    try:
        return os.pread(memory, length, start)
    finally:
        os.close(memory)


def _text(thread: int, start: int) -> str:
    return os.fsdecode(_read(thread, start, _LONGEST_PATH).partition(b"\0")[0]) if start else ""


def _absolute(thread: int, folder: int, path: str) -> str:
    if path.startswith("/"):
        return _OWN_VIEW.sub(f"/proc/{thread}/", path)
    start = os.readlink(f"/proc/{thread}/cwd" if folder == _AT_FDCWD else f"/proc/{thread}/fd/{folder}")
    if not start.startswith("/") or start.startswith("/memfd:"):
        return f"/proc/{thread}/no-file"
    return os.path.join(start, path) if path else start


def _signed(argument: int) -> int:
    return ctypes.c_int(argument).value
