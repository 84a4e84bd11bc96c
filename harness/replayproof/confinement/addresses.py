"""Where a confined process may connect: to what it was handed, and to the listeners of its own case."""

from __future__ import annotations

import contextlib
import errno
import functools
import ipaddress
import os
import socket
from collections.abc import Iterable, Iterator

from replayproof.confinement import process_tree
from replayproof.confinement.case_log import CaseLog
from replayproof.confinement.grants import Address
from replayproof.confinement.project_copy import is_within
from replayproof.confinement.refusals import Refusal

_LOOPBACK = ("127.0.0.1", "::1")
# The C library asks these about users, and about hosts. It does without them.
_USER_SERVICES = ("/run/systemd/userdb", "/var/lib/sss/pipes")
_HOST_SERVICES = ("/run/nscd", "/var/run/nscd", "/run/systemd/resolve", "/run/avahi-daemon")
_DNS_PORT, _LISTENING = 53, "0A"
_look_up = socket.getaddrinfo  # Before it is guarded.


def canonical(host: str) -> str:
    """One spelling for an address or a name. A socket's path stays, and an abstract one starts with @."""
    if host.startswith(("/", "@")):
        return host
    if (address := as_ip(host)) is None:
        return host.lower().rstrip(".")
    address = getattr(address, "ipv4_mapped", None) or address
    return _LOOPBACK[address.version == 6] if address.is_unspecified else str(address)


def as_ip(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.partition("%")[0])
    except ValueError:
        return None


def spelled(host: str, port: int | None) -> str:
    return host if not port else f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class Addresses:
    def __init__(self, allowed: Iterable[Address], case: str, log: CaseLog) -> None:
        self._case, self._log, self._read_to = case, log, 0
        self._allowed: set[Address] = set()
        for host, port in allowed:
            name = os.path.realpath(host) if host.startswith("/") else canonical(host)
            self._allowed.update((alias, port) for alias in (_LOOPBACK if name == "localhost" else [name]))
        self._names = {host for host, _ in self._allowed if not as_ip(host) and host[0] not in "/@"}
        self._workers: set[int] = set()
        self._store_opening: tuple[int, list[int] | None] | None = None
        """The thread that is opening the store. If new threads count as its own, those that were there."""

    def may_look_up(self, name: str, port: int | None, thread: int) -> bool:
        """Asking a name server is a connection too."""
        if name in self._names or self._is_the_stores(name, port, thread):
            return True
        self._log.refuse(thread, Refusal("connection", spelled(name, port)))
        return False

    def refusal(self, host: str, port: int | None, thread: int, *, only_routes: bool = False) -> int:
        """The error with which the attempt fails, or 0. `host` is canonical.

        With `only_routes` it connects a UDP socket, as the C library does to sort the addresses of a name.
        """
        if self._is_handed(host, port) or self._is_own_listener(host, port):
            return 0
        if any(is_within(host, folder) for folder in _USER_SERVICES):
            return 0
        is_service = any(is_within(host, folder) for folder in _HOST_SERVICES)
        is_name_server = port == _DNS_PORT and host in _name_servers()
        if is_service or is_name_server:
            if self._names:
                return 0
        elif self._is_handed_by_name(host, port):
            return 0
        if not is_service and self._is_the_stores(host, port, thread):
            return 0
        # A client tries each address of "localhost" in turn.
        is_twin = host in _LOOPBACK and any(self._is_handed(twin, port) for twin in _LOOPBACK)
        sorts = only_routes and (not sockets_bound_to(port) if host in _LOOPBACK else bool(self._names))
        if not (is_service or is_twin or sorts):
            self._log.refuse(
                thread, Refusal("look-up" if is_name_server else "connection", spelled(host, port))
            )
        return errno.ECONNREFUSED

    def _is_handed(self, host: str, port: int | None) -> bool:
        return bool({(host, port), (host, None)} & self._allowed) or is_within(host, self._case)

    def _is_handed_by_name(self, host: str, port: int | None) -> bool:
        """Python tells what a name resolved to. For any other client it is looked up here."""
        self._catch_up()
        for name in self._names:
            if not self._is_handed(host, port) and self._is_handed(name, port) and as_ip(host):
                with contextlib.suppress(OSError):
                    self._resolved(name, [str(entry[4][0]) for entry in _look_up(name, None)])
        return self._is_handed(host, port)

    def _resolved(self, name: str, found: list[str]) -> None:
        ports = [port for host, port in list(self._allowed) if host == name]
        self._allowed.update((canonical(address), port) for address in found for port in ports)

    def _is_the_stores(self, host: str, port: int | None, thread: int) -> bool:
        self._catch_up()
        if not self._store_opening:
            return False
        opener, earlier = self._store_opening
        if thread != opener and (earlier is None or thread in earlier):
            return False
        self._log.add(thread, "store dialled", [host, port])
        return True

    def _is_own_listener(self, host: str, port: int | None) -> bool:
        address = as_ip(host)
        if not host.startswith("@") and not (address and address.is_loopback):
            return False
        sockets = sockets_bound_to(port) if address else set(_abstract_sockets(host))
        if not sockets:
            return False
        self._catch_up()
        # The id of a worker that has ended may be another process's by now.
        workers = (worker for worker in self._workers if self._log.path in process_tree.held_by(worker))
        family = (member for worker in workers for member in process_tree.family_of(worker))
        return sockets <= {held for member in family for held in process_tree.held_by(member)}

    def _catch_up(self) -> None:
        entries, self._read_to = self._log.read(self._read_to)
        for entry in entries:
            if entry.kind == "began":
                self._workers = self._workers | {entry.worker}
            elif entry.kind == "resolved":
                self._resolved(*entry.detail)
            elif entry.kind == "store dials" and entry.worker == self._log.worker:
                self._store_opening = entry.detail


def sockets_bound_to(port: int | None) -> set[str]:
    """The sockets that would get what is sent to this port of the machine."""
    return {
        f"socket:[{row[9]}]"
        for table in ("tcp", "tcp6", "udp", "udp6")
        for row in _rows(f"/proc/net/{table}")[1:]
        if int(row[1].rpartition(":")[2], 16) == port and (row[3] == _LISTENING or table.startswith("udp"))
    }


def _abstract_sockets(name: str) -> Iterator[str]:
    # One that has not been accepted yet has no inode.
    return (f"socket:[{row[6]}]" for row in _rows("/proc/net/unix") if row[7:] == [name] and row[6] != "0")


@functools.cache
def _name_servers() -> set[str]:
    listed = {canonical(row[1]) for row in _rows("/etc/resolv.conf") if row[:1] == ["nameserver"] and row[1:]}
    return listed or set(_LOOPBACK)


def _rows(path: str) -> list[list[str]]:
    try:
        with open(path, errors="replace") as file:
            return [line.split() for line in file]
    except OSError:
        return []
