"""Starts the processes of one environment, and sees that none outlives it."""

import contextlib
import os
import threading
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path

from replayproof.processes.child import Child, ProcessFailure
from replayproof.processes.forking import ForkServer
from replayproof.processes.spawning import BOOT, spawn
from replayproof.wire.messages import IMPORT_TIME_PREFIXES

# Forks share their server's hash seed and real restarts do not, so a case's processes take turns.
# Three, so that pausing, looking and resuming each have their own.
_HASH_SEEDS = (1, 2, 3)

_INHERITED = (
    "HOME",
    "USER",
    "LOGNAME",
    "LANG",
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
)
_FIXED = {
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    # With no proxy variable at all, Python asks macOS for its settings, and that crashes a forked process.
    "NO_PROXY": "replayproof.invalid",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUTF8": "1",
}


def hash_seed(position: int) -> int:
    """The seed of a case's first, second, ... process."""
    return _HASH_SEEDS[position % len(_HASH_SEEDS)]


class Launcher:
    def __init__(self, python: Path, scratch: Path, *, fork: bool = True) -> None:
        self._python = python
        self._scratch = scratch
        self._fork = fork
        self._lock = threading.Lock()
        self._closed = False
        self._preloads: list[str] = []
        self._may_preload = True
        self._servers: dict[frozenset[tuple[str, str]], ForkServer] = {}
        self._cold: weakref.WeakSet[Child] = weakref.WeakSet()

    def warm(self, position: int, variables: Mapping[str, str]) -> None:
        """Start importing now what a later `worker` will need."""
        if self._fork:
            self._server(position, variables)

    def preload(self, modules: Sequence[str]) -> None:
        """Each fork server imports these too, before its next worker. If one cannot, none does any more."""
        if self._may_preload:
            self._preloads = [*dict.fromkeys([*self._preloads, *modules])]

    def worker(self, position: int, cwd: Path, variables: Mapping[str, str], *, cold: bool = False) -> Child:
        if self._fork and not cold:
            server = self._server(position, variables)
            if server.is_forkable() and self._preloads:
                server.preload(self._preloads)
                if server.broken:
                    self._preloads, self._may_preload = [], False
                    server = self._server(position, variables)
            if server.is_forkable():
                return server.fork(cwd, variables)
        server = self._server(0, {}, cold=True)
        server.is_forkable()
        return server.fork(cwd, self._variables(position, variables))

    def script(
        self, position: int, arguments: Sequence[str], cwd: Path, variables: Mapping[str, str]
    ) -> Child:
        """Always cold, because a script may set variables before it imports."""
        with self._lock:
            self._refuse_if_closed()
            child = spawn(
                "script", [str(self._python), *arguments], cwd, self._variables(position, variables)
            )
            self._cold.add(child)
        return child

    def close(self) -> None:
        """End every process and start no more, but for errands that tidy up."""
        with self._lock:
            self._closed = True
            servers, cold = list(self._servers.values()), list(self._cold)
            self._servers.clear()
        for server in servers:
            server.stop()
        for child in cold:
            child.end()
        for server in servers:
            server.close()

    def errand(self, variables: Mapping[str, str]) -> Child:
        """A worker that belongs to no case. It starts even when the run is stopping, to tidy up."""
        if not self._closed:
            with contextlib.suppress(ProcessFailure):
                return self.worker(0, self._scratch, variables)
        with self._lock:
            command = [str(self._python), str(BOOT), "worker"]
            child = spawn("cold", command, self._scratch, self._variables(0, variables))
            self._cold.add(child)
        return child

    def _server(self, position: int, variables: Mapping[str, str], *, cold: bool = False) -> ForkServer:
        # Strict mode is read when langgraph is imported, so each setting needs its own fork server.
        settings = {name: value for name, value in variables.items() if name.startswith(IMPORT_TIME_PREFIXES)}
        complete = self._variables(position, settings)
        key = frozenset(() if cold else complete.items())
        with self._lock:
            self._refuse_if_closed()
            if key in self._servers and self._servers[key].broken:
                self._servers.pop(key).close()
            if key not in self._servers:
                self._servers[key] = ForkServer(self._python, self._scratch, complete, cold=cold)
            return self._servers[key]

    def _variables(self, position: int, chosen: Mapping[str, str]) -> dict[str, str]:
        """An allow-list, so that neither the user's keys nor their tracing reach a process unasked."""
        return {
            **{name: os.environ[name] for name in _INHERITED if name in os.environ},
            **_FIXED,
            "PATH": os.pathsep.join([str(self._python.parent), os.environ.get("PATH", os.defpath)]),
            "TMPDIR": str(self._scratch),
            "PYTHONHASHSEED": str(hash_seed(position)),
            **chosen,
        }

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise ProcessFailure("could not start, because the run is stopping")
