"""What the controller, which has no database driver, asks a worker to do for a store."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from replayproof.wire.records import Operation

NO_SERVER = "no PostgreSQL server answers"
"""What a worker says when it cannot connect to its store. It counts among a server's signs of an outage."""


@dataclass(frozen=True)
class ProbeFactory(Operation[list[str]]):
    """The capabilities of a user's saver."""

    served_by = "stores.factory"
    file: str
    name: str
    folder: str


@dataclass(frozen=True)
class TryFactory(Operation[None]):
    """Open a user's saver and read from it. Fails as every case would."""

    served_by = "stores.factory"
    file: str
    name: str
    folder: str
    is_async: bool


@dataclass(frozen=True)
class ProbeServer(Operation[str | None]):
    """Why cases could not work on this PostgreSQL server, which is left as it was."""

    served_by = "stores.postgres"
    spec: dict[str, Any]


@dataclass(frozen=True)
class DropSchemas(Operation[None]):
    """A case's schema, or all those of a run: their names are the run's and a number."""

    served_by = "stores.postgres"
    spec: dict[str, Any]
