"""One running process: its socket, its output and its end."""

import contextlib
import os
import select
import signal
import socket
import threading
import time
from collections.abc import Callable
from typing import Any, Literal

from replayproof.errors import HarnessError
from replayproof.wire.messages import MAX_MESSAGE_BYTES, pack, unpack

MAX_OUTPUT_BYTES = 16 * 2**20


class ProcessFailure(HarnessError):
    """A process hung, died unasked or flooded its output. The message is the same on every run."""

    def __init__(self, message: str, detail: str = "") -> None:
        super().__init__(message)
        self.detail = detail
        self.cause = message
        """The message without the name of the process."""
        self.refusal = ""
        """What confinement had refused an app, if that may be the cause."""


class ProcessTimeout(ProcessFailure):
    """A process did not answer in time."""


class OperationFailed(ProcessFailure):
    """A worker tried what it was asked, and could not do it."""

    def __init__(self, process: str, cause: str, detail: str, text: str = "", trace: str = "") -> None:
        """`text` and `trace` are `cause` and `detail` with the app's own words, which are never saved."""
        super().__init__(f'process "{process}" failed: {cause}', detail)
        self.cause, self.text, self.trace = cause, text or cause, trace or detail


class Unjudgeable(OperationFailed):
    """The release under test lacks what the operation relies on."""


def describe_status(status: int) -> str:
    if status >= 0:
        return f"exit {status}"
    return f"signal {signal.Signals(-status).name if -status in set(signal.Signals) else -status}"


class Child:
    """The process never closes its socket, so the end of the socket is its death."""

    def __init__(
        self,
        pid: int,
        launch: Literal["fork", "cold", "script"],
        channel: socket.socket,
        outputs: list[int],
        kill_and_reap: Callable[[], int],
    ) -> None:
        self.pid = pid
        self.launch = launch
        self._channel = channel
        self._outputs = {descriptor: bytearray() for descriptor in outputs}
        self._kill_and_reap = kill_and_reap
        self._status: int | None = None
        self._ending = threading.Lock()
        self._unread = bytearray()
        self._searched = 0
        self._gone = False
        self._poll = select.poll()
        for descriptor in (channel.fileno(), *outputs):
            self._poll.register(descriptor, select.POLLIN)

    def output(self, stream: int = 0) -> str:
        return list(self._outputs.values())[stream].decode(errors="replace")

    def send(self, message: dict[str, Any], timeout: float) -> None:
        self._channel.settimeout(timeout)
        with contextlib.suppress(OSError):  # The next `receive` tells how it died or that it hangs.
            self._channel.sendall(pack(message))

    def receive(self, deadline: float) -> dict[str, Any]:
        while (end := self._unread.find(b"\n", self._searched)) < 0:
            self._searched = len(self._unread)
            if self._searched > MAX_MESSAGE_BYTES:
                raise ProcessFailure(f"sent a message of more than {MAX_MESSAGE_BYTES >> 20} MiB")
            if self._gone:
                raise ProcessFailure(f"died unasked, with {describe_status(self.end())}")
            self._read(deadline)
        line, self._searched = self._unread[:end], 0
        del self._unread[: end + 1]
        try:
            return unpack(line)
        except (ValueError, RecursionError):
            raise ProcessFailure("wrote something that is no message to the harness's socket") from None

    def wait(self, deadline: float) -> int:
        while not self._gone:
            self._read(deadline)
            self._unread.clear()
        return self.end()

    def end(self) -> int:
        """SIGKILL it if it still runs, and reap it. Safe from any thread, any number of times."""
        with self._ending:
            if self._status is None:
                self._status = self._kill_and_reap()
            return self._status

    def close(self) -> None:
        self.end()
        self._channel.close()
        for descriptor, collected in self._outputs.items():
            os.set_blocking(descriptor, False)
            with contextlib.suppress(BlockingIOError):
                collected += os.read(descriptor, 2**20)
            os.close(descriptor)

    def _read(self, deadline: float) -> None:
        remaining = deadline - time.monotonic()
        ready = self._poll.poll(min(remaining, 86400) * 1000) if remaining > 0 else []
        if not ready:
            raise ProcessTimeout("timed out; --timeout gives each step longer")
        for descriptor, _ in ready:
            try:
                chunk = os.read(descriptor, 2**18)
            except ConnectionResetError:
                chunk = b""
            if not chunk:
                self._poll.unregister(descriptor)
            if descriptor not in self._outputs:
                self._unread += chunk
                self._gone = not chunk
                continue
            self._outputs[descriptor] += chunk
            if len(self._outputs[descriptor]) > MAX_OUTPUT_BYTES:
                raise ProcessFailure(f"printed more than {MAX_OUTPUT_BYTES >> 20} MiB")
