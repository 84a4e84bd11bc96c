"""What a store is, and what a case gets of one."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import parse_qs, unquote

from replayproof.wire.records import Operation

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


class StoreServer(Protocol):
    """The servers of one kind that a run starts or borrows. Used from several threads."""

    def prepare(self, store: "Store", errand: Errand) -> None:
        """Called on the main thread before the first case, to fail early and once."""

    def lease(
        self, store: "Store", spec: dict[str, Any], needs: frozenset[str]
    ) -> AbstractContextManager[Lease]:
        """An empty store, with its address added to `spec`."""

    def drop_leftovers(self) -> None:
        """Remove from a user's server what interrupted cases left, while workers can still start."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Store:
    name: str
    """As shown and saved: no password and no absolute path."""
    kind: str
    """The module of `worker.stores` that opens it."""
    capabilities: frozenset[str] | None
    """`None` for a factory, until a worker has imported it."""
    bytes_are: str
    """What `--cost` counts, to end the sentence "Bytes are ..."."""
    packages: tuple[str, ...] = ()
    file: str | None = None
    """Its name in the case's folder. The worker gets it as `path`."""
    server: type[StoreServer] | None = None
    factory_file: Path | None = None
    factory_name: str | None = None
    url: str | None = field(default=None, repr=False)

    @property
    def secrets(self) -> list[str]:
        """Text that must reach no receipt."""
        if self.url is None:
            return []
        # By hand, because urlsplit refuses some URLs that PostgreSQL takes, such as one with several hosts.
        account, _, address = self.url.partition("://")[2].rpartition("@")
        query = parse_qs(self.url.partition("?")[2])
        passwords = [account.partition(":")[2], *query.get("password", []), os.environ.get("PGPASSWORD", "")]
        servers = address.partition("/")[0].partition("?")[0].split(",")
        hosts = [*(unquote(server.rsplit(":", 1)[0]) for server in servers if server), *query.get("host", [])]
        # A host may be a plain word, so it is hidden only in the two forms in which the driver prints it.
        printed = [form for host in hosts for form in (f"host={host}", f'"{host}"')]
        return list(filter(None, [self.url, *passwords, *map(unquote, passwords), *printed]))
