"""Gives each case a store of its own."""

import contextlib
from pathlib import Path
from typing import Any

from replayproof.stores.store import Errand, Lease, Store, StoreServer


class StoreHost:
    """Owns whatever servers a run's stores need. `lease` is used from several threads, after `prepare`."""

    def __init__(self) -> None:
        self._servers: dict[type[StoreServer], StoreServer] = {}
        self._closing = contextlib.ExitStack()

    def prepare(self, store: Store, errand: Errand) -> None:
        if store.server:
            if store.server not in self._servers:
                self._servers[store.server] = self._closing.enter_context(contextlib.closing(store.server()))
            self._servers[store.server].prepare(store, errand)

    def lease(
        self, store: Store, folder: Path, needs: frozenset[str]
    ) -> contextlib.AbstractContextManager[Lease]:
        spec: dict[str, Any] = {"kind": store.kind, "async": "sync" not in (store.capabilities or ())}
        if store.file:
            spec["path"] = str(folder / store.file)
        if store.factory_file:
            spec |= {"file": str(store.factory_file), "name": store.factory_name}
        if store.server:
            return self._servers[store.server].lease(store, spec, needs)
        return contextlib.nullcontext(Lease(spec))

    def drop_leftovers(self) -> None:
        for server in self._servers.values():
            server.drop_leftovers()

    def close(self) -> None:
        self._closing.close()
