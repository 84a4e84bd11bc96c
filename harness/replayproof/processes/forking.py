"""The controller's end of a fork server."""

import contextlib
import os
import signal
import socket
import subprocess
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from replayproof.processes.child import Child, ProcessFailure
from replayproof.processes.spawning import BOOT, kill_and_reap
from replayproof.wire.messages import pack, unpack

_PATIENCE_SECONDS = 300


class ForkServer:
    def __init__(self, python: Path, cwd: Path, variables: Mapping[str, str], *, cold: bool) -> None:
        """A `cold` one imports nothing ahead: each of its workers is a new interpreter."""
        self._launch: Literal["fork", "cold"] = "cold" if cold else "fork"
        self._control, theirs = socket.socketpair()
        self._control.settimeout(_PATIENCE_SECONDS)
        self._replies = self._control.makefile("rb")
        self._talking = threading.Lock()
        self._preloading = threading.Lock()
        self._preloaded: set[str] = set()
        self._forkable: bool | None = None
        self.broken = False
        with theirs:
            self._process = subprocess.Popen(
                [str(python), str(BOOT), "cold-server" if cold else "server", str(theirs.fileno())],
                cwd=cwd,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def is_forkable(self) -> bool:
        """Waits for the warm-up. False if that died or left a thread running: use a cold interpreter."""
        with self._talking:
            if self._forkable is None:
                try:
                    self._forkable = bool(unpack(self._replies.readline())["forkable"])
                except (OSError, ValueError):
                    self._forkable = False
            return self._forkable

    def preload(self, names: Sequence[str]) -> None:
        """Has it import those of the modules that it has not been given yet. That may leave it `broken`."""
        with self._preloading, contextlib.suppress(ProcessFailure):
            if new := [name for name in names if name not in self._preloaded]:
                self._preloaded.update(new)
                self.broken = not self._ask({"preload": new})["forkable"]

    def fork(self, cwd: Path, variables: Mapping[str, str]) -> Child:
        ours, theirs = socket.socketpair()
        reading, writing = os.pipe()
        try:
            pid = self._ask({"cwd": str(cwd), "variables": dict(variables)}, [theirs.fileno(), writing])[
                "pid"
            ]
        except BaseException:
            ours.close()
            os.close(reading)
            raise
        finally:
            theirs.close()
            os.close(writing)
        return Child(pid, self._launch, ours, [reading], lambda: self._end(pid))

    def stop(self) -> None:
        """At the end of its socket the server kills and reaps its children, then exits."""
        with contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.stop()
        if self._forkable:
            self._process.wait()
        else:
            kill_and_reap(self._process)  # It has no children, and may still be importing.
        with self._talking:
            self._replies.close()
            self._control.close()

    def _end(self, pid: int) -> int:
        try:
            return int(self._ask({"end": pid})["status"])
        except ProcessFailure:
            return -signal.SIGKILL

    def _ask(self, request: dict[str, Any], descriptors: Sequence[int] = ()) -> dict[str, Any]:
        line = pack(request)
        with self._talking:
            try:
                sent = socket.send_fds(self._control, [line], descriptors) if descriptors else 0
                self._control.sendall(line[sent:])
                return unpack(self._replies.readline())
            except (OSError, ValueError):
                self.broken = True
                raise ProcessFailure("lost its fork server") from None
