"""Refuses in Python what the supervisor would, so that the error names the host that the app asked for.

Where the kernel cannot hold a process, this is all that does.
"""

from __future__ import annotations

import errno
import os
import socket
import sys
import threading
import traceback
from typing import Any

from replayproof.confinement.addresses import Addresses, as_ip, canonical, spelled
from replayproof.confinement.case_log import CaseLog
from replayproof.confinement.grants import Confine
from replayproof.confinement.refusals import Refusal

_SENDS = frozenset({"socket.connect", "socket.sendto", "socket.sendmsg"})
_LOOK_UPS = frozenset({"socket.getaddrinfo", "socket.gethostbyname"})
_STARTS = frozenset({"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn"})
_EVENTS = _SENDS | _LOOK_UPS | _STARTS
# They start programs to learn about the machine, and do without if that fails.
_CURIOUS_MODULES = ("platform", "ctypes.util", "uuid")
_real_path = os.path.realpath


class RefusedByGuard(ConnectionRefusedError):
    """An `OSError`, so that clients treat it as any other connection that failed."""


class PythonGuard:
    def __init__(self, grants: Confine, log: CaseLog) -> None:
        self._grants, self._log = grants, log
        self._addresses = Addresses(grants.allowed, grants.copy.case, log)

    def install(self) -> None:
        """For the rest of the process: an audit hook cannot be removed."""
        look_up = socket.getaddrinfo

        def getaddrinfo(host: Any, *arguments: Any, **options: Any) -> Any:
            found = look_up(host, *arguments, **options)
            if name := _remote_name(host):  # It may have other addresses a moment later.
                self._log.add(0, "resolved", [name, sorted({entry[4][0] for entry in found})])
            return found

        socket.getaddrinfo = getaddrinfo
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS:
            return
        if event in _STARTS:
            self._before_a_program()
        elif event in _LOOK_UPS:
            self._before_a_look_up(arguments[0], arguments[1] if arguments[1:] else None)
        elif arguments[1] is not None and arguments[0].family in (socket.AF_INET, socket.AF_INET6):
            host, port = arguments[1][:2]
            self._before_a_look_up(host, port)
            name = canonical(os.fsdecode(host) or "0.0.0.0")
            self._before_sending("127.0.0.1" if name == "localhost" else name, port)
        elif arguments[1] is not None and arguments[0].family == socket.AF_UNIX:
            path = os.fsdecode(arguments[1])
            self._before_sending(path.replace("\0", "@") if path[:1] == "\0" else _real_path(path), None)

    def _before_a_look_up(self, host: Any, given_port: Any) -> None:
        port = int(given_port) if str(given_port).isdigit() else None
        name = _remote_name(host)
        if name and not self._addresses.may_look_up(name, port, threading.get_native_id()):
            raise RefusedByGuard(
                errno.ECONNREFUSED, f"replayproof refused a connection to {spelled(name, port)}"
            )

    def _before_sending(self, host: str, port: int | None) -> None:
        if error := self._addresses.refusal(host, port, threading.get_native_id()):
            raise RefusedByGuard(error, f"replayproof refused a connection to {spelled(host, port)}")

    def _before_a_program(self) -> None:
        if not self._grants.starts_programs:
            frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
            if not any(frame.f_globals.get("__name__") in _CURIOUS_MODULES for frame in frames):
                self._log.refuse(threading.get_native_id(), Refusal("subprocess", ""))
            raise PermissionError(errno.EACCES, "replayproof refused a subprocess (--permit subprocesses)")
        if not self._grants.kernel.supervision:
            self._grants.copy.fill_for_programs()


def _remote_name(host: Any) -> str | None:
    """Addresses and this machine's own names need no name server."""
    name = canonical(os.fsdecode(host or "localhost"))
    return None if as_ip(name) or name in ("localhost", socket.gethostname().lower()) else name
