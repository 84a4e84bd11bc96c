"""Gives each case a PostgreSQL schema of its own, on a throwaway cluster or on the user's server."""

import contextlib
import itertools
import os
import secrets
import threading
from collections.abc import Iterator
from typing import Any

from replayproof.errors import HarnessError, InputError
from replayproof.stores.cluster import Cluster
from replayproof.stores.store import Errand, Lease, Store
from replayproof.wire.stores import DropSchemas, ProbeServer


class PostgresServer:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._servers = contextlib.ExitStack()
        self._shared: Cluster | None = None
        self._run = f"replayproof_{secrets.token_hex(6)}"
        self._schemas = itertools.count(1)
        self._users_server: tuple[Errand, dict[str, Any]] | None = None

    def prepare(self, store: Store, errand: Errand) -> None:
        if store.url is None:
            self._shared_cluster()
        else:
            spec = {**_address(store.url), "schema": self._run}
            if problem := errand(ProbeServer(spec)):
                raise InputError(f"--store postgresql://... cannot be used: {problem}")
            self._users_server = errand, spec

    @contextlib.contextmanager
    def lease(self, store: Store, spec: dict[str, Any], needs: frozenset[str]) -> Iterator[Lease]:
        spec["schema"] = f"{self._run}_{next(self._schemas)}"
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
        if self._users_server:
            (errand, spec), self._users_server = self._users_server, None
            try:
                errand(DropSchemas(spec))
            except HarnessError as error:
                raise HarnessError(
                    f"Schemas named {self._run}_* may be left on the server: {error}"
                ) from None

    def close(self) -> None:
        with self._lock:
            self._servers.close()

    def _shared_cluster(self) -> Cluster:
        with self._lock:
            self._shared = self._shared or self._servers.enter_context(Cluster())
            return self._shared


def _address(url: str) -> dict[str, Any]:
    """It reaches workers over their sockets, so that no process list shows it."""
    return {"url": url, "password": os.environ.get("PGPASSWORD")}
