"""Refuses the connections that nobody allowed.

It listens to the interpreter's audit events, so it sees every use of Python's `socket`, however
that was imported. Clients written in C and subprocesses raise no such event: see `landlock`.
"""

from __future__ import annotations

import contextlib
import contextvars
import ipaddress
import os
import socket
import sys
from collections.abc import Callable, Iterable, Iterator
from os.path import realpath  # Before the file guard replaces it.
from typing import Any

from replayproof.confinement.refusals import Refusal

_SENDS = frozenset({"socket.connect", "socket.sendto", "socket.sendmsg"})
_LOOKUPS = frozenset({"socket.getaddrinfo", "socket.gethostbyname"})
_as_the_store = contextvars.ContextVar("as_the_store", default=False)


class RefusedByGuard(ConnectionRefusedError):
    """An `OSError`, so that clients treat it as any other connection that failed."""


@contextlib.contextmanager
def as_the_store() -> Iterator[None]:
    """What is dialled within is the database. Keep the user's code out of it."""
    token = _as_the_store.set(True)
    try:
        yield
    finally:
        _as_the_store.reset(token)


class Guard:
    def __init__(self, allowed: Iterable[tuple[str, int | None]], for_store: Callable[[], bool]) -> None:
        """Each entry is a host, or the path of a Unix socket, with a port or `None` for any.

        Only a user's saver knows its address, so what is dialled while `for_store()` becomes allowed.
        """
        self._for_store = for_store
        self._allowed = {(_canonical(host), port) for host, port in allowed}
        self.refused: list[Refusal] = []
        self.store_has_dialled = False

    @property
    def allowed(self) -> set[tuple[str, int | None]]:
        return set(self._allowed)

    def install(self) -> None:
        """For the rest of the process: an audit hook cannot be removed."""
        look_up = socket.getaddrinfo

        def getaddrinfo(host: Any, *args: Any, **kwargs: Any) -> Any:
            found = look_up(host, *args, **kwargs)
            # Clients connect to the addresses that an allowed name has at this moment.
            for port in self._ports(host or ""):
                self._allowed |= {(_canonical(entry[4][0]), port) for entry in found}
            return found

        socket.getaddrinfo = getaddrinfo
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _LOOKUPS:
            # Asking a name server is a connection too. Addresses and this machine's name need none.
            host = _canonical(arguments[0] or "localhost")
            if host not in ("localhost", socket.gethostname().lower()) and not _is_address(host):
                port = arguments[1] if len(arguments) > 1 else None
                if not self._ports(host):
                    self._refuse(host, port)
        elif event in _SENDS and arguments[1] is not None:
            address = arguments[1]
            host, port = address[:2] if isinstance(address, tuple) else (address, None)
            if not self._ports(host) & {port, None}:
                self._refuse(_canonical(host), port)

    def _ports(self, host: Any) -> set[int | None]:
        names = {_canonical(host)}
        if names & {"127.0.0.1", "::1", "localhost"}:
            names |= {"127.0.0.1", "::1", "localhost"}
        return {port for name, port in list(self._allowed) if name in names}

    def _refuse(self, host: str, port: Any) -> None:
        if _as_the_store.get() or self._for_store():
            self._allowed.add((host, int(port) if str(port).isdigit() else None))
            self.store_has_dialled = True
            return
        where = host if not port else f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        self.refused.append(Refusal("connection", where))
        raise RefusedByGuard(f"replayproof refused a connection to {where}")


def _canonical(host: Any) -> str:
    text = os.fsdecode(host) if isinstance(host, (bytes, os.PathLike)) else str(host)
    if "/" in text:
        return realpath(text)
    with contextlib.suppress(ValueError):
        return str(ipaddress.ip_address(text))
    return text.lower().rstrip(".")


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
