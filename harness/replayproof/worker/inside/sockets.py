"""The requests of any client that uses Python's sockets, asyncio's included, whatever its protocol.

A request is all that a call sends on a connection until something comes back. So an HTTP header and
its body are one, and so are the commands of a Redis pipeline.
"""

from __future__ import annotations

import contextlib
import errno
import os
import socket
import ssl
import weakref
from typing import Any

from replayproof.worker.inside.calls import SaverCall, own_call
from replayproof.worker.points import announcer

_unanswered: weakref.WeakKeyDictionary[socket.socket, SaverCall] = weakref.WeakKeyDictionary()


def install() -> None:
    # The other methods of an SSLSocket go through these.
    for kind, sends, receives in (
        (socket.socket, ("send", "sendall", "sendmsg"), ("recv", "recv_into")),
        (ssl.SSLSocket, ("send", "write"), ("read",)),
    ):
        for name in sends:
            setattr(kind, name, _sending(getattr(kind, name)))
        for name in receives:
            setattr(kind, name, _receiving(getattr(kind, name)))


def cut(descriptor: int) -> None:
    """Both ends see the connection break. The descriptor stays its owner's to close."""
    with socket.socket(fileno=os.dup(descriptor)) as twin, contextlib.suppress(OSError):
        twin.shutdown(socket.SHUT_RDWR)


def _sending(method: Any) -> Any:
    def send(connection: socket.socket, /, *arguments: Any, **options: Any) -> Any:
        if (call := own_call()) and _leads_to_a_server(connection):
            _unanswered[connection] = call
            if announcer().take_cut():
                cut(connection.fileno())
        return method(connection, *arguments, **options)

    return send


def _receiving(method: Any) -> Any:
    def receive(connection: socket.socket, /, *arguments: Any, **options: Any) -> Any:
        received = method(connection, *arguments, **options)
        # An event loop reads outside the context of the call, so the connection tells whose reply it is.
        if received and (call := _unanswered.pop(connection, None)):
            call.passes("reply")
            if announcer().take_cut():
                cut(connection.fileno())
                raise ConnectionResetError(errno.ECONNRESET, os.strerror(errno.ECONNRESET))
        return received

    return receive


def _leads_to_a_server(connection: socket.socket) -> bool:
    """Not so the nameless pair with which an event loop wakes itself."""
    try:
        return connection.type == socket.SOCK_STREAM and bool(connection.getpeername())
    except OSError:
        return False
