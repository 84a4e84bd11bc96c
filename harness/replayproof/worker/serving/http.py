"""One HTTP request to the worker's own server."""

from __future__ import annotations

import contextlib
import http.client
import json
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_LONGEST_ERROR = 400


class RouteFailed(Exception):
    """The server has turned a request down, or its reply lacks what was to be read from it."""

    def __init__(self, what: str, why: str) -> None:
        super().__init__(why)
        self.what = what
        """Such as `HTTP 409`. It holds none of the app's words."""


@dataclass(frozen=True)
class HttpReply:
    request: str
    status: int
    text: str

    def documents(self) -> Iterator[Any]:
        """The body as JSON, or else each of its server-sent events or lines."""
        for text in (self.text, *(line.removeprefix("data:") for line in self.text.splitlines())):
            with contextlib.suppress(ValueError):
                yield json.loads(text)

    def field(self, path: str | None) -> Any:
        """Dots lead into it. Of a stream, the first event that has it."""
        for document in self.documents():
            with contextlib.suppress(LookupError, TypeError, ValueError):
                return looked_up(document, path)
        raise RouteFailed(
            "a reply of another form", f'{self.request} gave no "{path or "JSON"}": {self.excerpt}'
        )

    @property
    def excerpt(self) -> str:
        return " ".join(self.text.split())[:_LONGEST_ERROR]


class HttpClient:
    def __init__(self, host: str, port: int, headers: dict[str, str]) -> None:
        self.url, self._address, self._headers = f"http://{host}:{port}", (host, port), headers
        self._socket: socket.socket | None = None
        self.has_left = False

    def send(self, method: str, path: str, body: Any = None) -> HttpReply:
        """Reads the reply to its end. A status from 300 on raises."""
        data = None if body is None else json.dumps(body)
        headers = {**({"Content-Type": "application/json"} if data else {}), **self._headers}
        request = " ".join(filter(None, (method, path, data and data[:_LONGEST_ERROR])))
        with contextlib.closing(http.client.HTTPConnection(*self._address)) as connection:
            connection.request(method, path, data, headers)
            self._socket = connection.sock
            response, chunks = connection.getresponse(), []
            # A stream that breaks has said all that it will.
            with contextlib.suppress(http.client.IncompleteRead, ConnectionError):
                while chunk := response.read1():
                    chunks.append(chunk)
        reply = HttpReply(request, response.status, b"".join(chunks).decode(errors="replace"))
        if reply.status >= 300:
            raise RouteFailed(f"HTTP {reply.status}", f"{request} got {reply.status}: {reply.excerpt}")
        return reply

    def leave(self) -> None:
        """From another thread: the client goes away in the middle of its request."""
        self.has_left = True
        with contextlib.suppress(OSError):
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)


def looked_up(value: Any, path: str | None) -> Any:
    for step in path.split(".") if path else ():
        value = value[int(step) if isinstance(value, list) else step]
    return value
