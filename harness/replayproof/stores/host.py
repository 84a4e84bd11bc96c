"""Gives each case a store of its own."""

import contextlib
import os
import secrets
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from replayproof.errors import HarnessError, InputError
from replayproof.stores.cluster import Cluster
from replayproof.stores.names import Store
from replayproof.wire.records import Operation
from replayproof.wire.stores import DropSchemas, ProbeServer

SQLITE_FILE = "checkpoints.sqlite"

Errand = Callable[[Operation[Any]], Any]
"""Has a worker do it. The controller has no database driver of its own."""


@dataclass(frozen=True)
class Lease:
    spec: dict[str, Any]
    """What `worker.stores` needs to open it."""
    restart: Callable[[], None] | None = None
    """Restarts the server, if the case has one to itself."""
    release: Operation[None] | None = None
    """Removes what the case left in a server."""


class StoreHost:
    """Owns whatever servers a run's stores need. Used from several threads."""

    def __init__(self, scratch: Path) -> None:
        self._lock = threading.Lock()
        self._servers = contextlib.ExitStack()
        self._shared: Cluster | None = None
        self._run = f"replayproof_{secrets.token_hex(6)}"
        self._schemas = 0
        self._users_server: tuple[Errand, dict[str, Any]] | None = None

    def prepare(self, store: Store, errand: Errand | None = None) -> None:
        """Called on the main thread before the first case, to fail early and once."""
        if store.url is None and store.kind == "postgres":
            self._shared_cluster()
        elif store.url and errand:
            spec = {**_address(store.url), "schema": self._run}
            if problem := errand(ProbeServer(spec)):
                raise InputError(f"--store postgresql://... cannot be used: {problem}")
            self._users_server = errand, spec

    @contextlib.contextmanager
    def lease(self, store: Store, folder: Path, needs: frozenset[str]) -> Iterator[Lease]:
        spec: dict[str, Any] = {"kind": store.kind, "async": "sync" not in (store.capabilities or ())}
        if store.kind == "sqlite":
            spec["path"] = ":memory:" if store.name == "sqlite-memory" else str(folder / SQLITE_FILE)
        if store.kind == "factory":
            spec |= {"file": str(store.factory_file), "name": store.factory_name}
        if store.kind != "postgres":
            yield Lease(spec)
            return
        spec["schema"] = self._new_schema()
        if store.url:
            spec |= _address(store.url)
            yield Lease(spec, release=DropSchemas(spec))
        elif "restartable" in needs:
            with Cluster(flushes=True) as own:
                with self._lock:  # So that it goes with the run even if its story is stuck.
                    self._servers.callback(own.close)
                yield Lease(spec | {"url": own.url}, restart=own.restart)
        else:
            yield Lease(spec | {"url": self._shared_cluster().url})

    def drop_leftovers(self) -> None:
        """Remove from a user's server what interrupted cases left. Call it while workers can still start."""
        if self._users_server:
            (errand, spec), self._users_server = self._users_server, None
            try:
                errand(DropSchemas(spec))
            except HarnessError as error:
                raise HarnessError(
                    f"Schemas named {self._run}_* may be left on the server: {error}"
                ) from None

    def close(self) -> None:
        """Stops and removes the servers."""
        with self._lock:
            self._servers.close()

    def _new_schema(self) -> str:
        with self._lock:
            self._schemas += 1
            return f"{self._run}_{self._schemas}"

    def _shared_cluster(self) -> Cluster:
        with self._lock:
            self._shared = self._shared or self._servers.enter_context(Cluster())
            return self._shared


def _address(url: str) -> dict[str, Any]:
    """It reaches workers over their sockets, so that no process list shows it."""
    return {"url": url, "password": os.environ.get("PGPASSWORD")}
