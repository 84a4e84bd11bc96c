"""The filter that stops a process's calls, and the listener through which another process answers them.

The layouts are those of linux/seccomp.h and linux/filter.h, on a little-endian machine.
"""

from __future__ import annotations

import ctypes
import errno
import fcntl
import functools
import os
import socket
import struct
from typing import NamedTuple

from replayproof.confinement import kernel, system_calls

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
HANDOVER_FLAGS = socket.MSG_DONTROUTE | socket.MSG_EOR | socket.MSG_CTRUNC
"""Let the one `sendmsg` pass that carries the listener, since nobody could answer it yet."""

_LOAD, _IF_EQUAL, _IF_ABOVE, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x25, 0x45, 0x06
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
_SET_MODE_FILTER, _CONTINUE = 1, 1
# TSYNC and TSYNC_ESRCH for all threads, NEW_LISTENER, and WAIT_KILLABLE_RECV against spurious EINTR.
_FILTER_FLAGS = 1 | 1 << 4 | 1 << 3 | 1 << 5
_NOTIFICATION, _RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_FAMILIES = (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, 16)  # Netlink lists a machine's addresses.
_NAMES = {call.number: name for name, call in system_calls.SUPERVISED.items()}

Instruction = tuple[int, int, int, int]
"""An operation, how far to jump if its test is true and if it is false, and its operand."""


class StoppedCall(NamedTuple):
    id: int
    thread: int
    name: str
    arguments: list[int]


def install_filter() -> int:
    """For all threads and all that they start, for good. Returns the listener."""
    program = ctypes.create_string_buffer(_program(), len(_program()))
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(program))
    return kernel.call("syscall", system_calls.SECCOMP.number, _SET_MODE_FILTER, _FILTER_FLAGS, header)


def receive(listener: int) -> StoppedCall:
    buffer = bytearray(_NOTIFICATION.size)
    fcntl.ioctl(listener, _RECEIVE, buffer)
    call_id, thread, _, number, _, _, *arguments = _NOTIFICATION.unpack(buffer)
    return StoppedCall(call_id, thread, _NAMES[number], arguments)


def answer(listener: int, call: StoppedCall, error: int) -> None:
    """With no `error`, the kernel carries the call out."""
    fcntl.ioctl(listener, _SEND, _RESPONSE.pack(call.id, 0, -error, 0 if error else _CONTINUE))


@functools.cache
def _program() -> bytes:
    unknown = _result(_FAIL | errno.ENOSYS)
    program = [_load(_ARCHITECTURE), (_IF_EQUAL, 1, 0, system_calls.ARCHITECTURE), unknown]
    program += [_load(_NUMBER), (_IF_ABOVE, 0, 1, system_calls.LAST_REVIEWED), unknown]
    rules = [(call, _when_to_stop(name, call)) for name, call in system_calls.SUPERVISED.items()]
    rules += [(call, [unknown]) for call in system_calls.WITHHELD.values()]
    rules.append((system_calls.FCHOWN, [_result(_FAIL | 0)]))
    families = [(_IF_EQUAL, len(_FAMILIES) - place, 0, family) for place, family in enumerate(_FAMILIES)]
    other_family = _result(_FAIL | errno.EAFNOSUPPORT)
    rules.append((system_calls.SOCKET, [_argument(0), *families, other_family, _result(_ALLOW)]))
    for call, rule in rules:
        if call.number is not None:
            program += [(_IF_EQUAL, 0, len(rule), call.number), *rule]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in [*program, _result(_ALLOW)])


def _when_to_stop(name: str, call: system_calls.SystemCall) -> list[Instruction]:
    stop, allow = _result(_NOTIFY), _result(_ALLOW)
    if call.open_flags is not None:
        return [_argument(call.open_flags), (_IF_ANY_BIT, 0, 1, WRITING), stop, allow]
    # The argument, and its value, with which a call is harmless: no address, and no signal.
    harmless = {"sendto": (5, 0), "kill": (1, 0), "sendmsg": (2, HANDOVER_FLAGS)}
    if name in harmless:
        position, value = harmless[name]
        return [_argument(position), (_IF_EQUAL, 1, 0, value), stop, allow]
    return [stop]


def _load(offset: int) -> Instruction:
    return _LOAD, 0, 0, offset


def _argument(position: int) -> Instruction:
    return _load(_ARGUMENTS + 8 * position)


def _result(action: int) -> Instruction:
    return _RETURN, 0, 0, action
