"""A private copy of some threads, as the bytes that were stored.

Nothing is decoded on the way. The old code and the new each load the copy with their own classes
and their own serializer, as they would load the database.
"""

from __future__ import annotations

import contextlib
import copy
import functools
import pickle
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, cast

from langgraph.checkpoint.memory import InMemorySaver

from replayproof.wire.audits import ExportThreads
from replayproof.worker.audit import redirect, scanning
from replayproof.worker.audit.databases import OpenDatabase
from replayproof.worker.compat.channels import (
    ERROR,
    INTERRUPT,
    RESUME,
    SCHEDULED,
    SENDS,
)
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session

_SPECIAL_WRITES = (ERROR, INTERRUPT, RESUME, SCHEDULED)


class _Bytes(NamedTuple):
    type: str
    data: bytes


class Undecoded:
    """A serializer that leaves everything as it is stored."""

    def loads_typed(self, stored: tuple[str, bytes]) -> _Bytes:
        return _Bytes(stored[0], bytes(stored[1] or b""))

    def dumps_typed(self, value: Any) -> tuple[str, bytes]:
        raise NotImplementedError("the audited database is never written to")


@serves(ExportThreads)
def export(session: Session, request: ExportThreads) -> str | None:
    threads, folder = request.threads, request.folder

    def write(database: OpenDatabase) -> dict[str, Any]:
        for number, thread_id in enumerate(threads):
            Path(folder, str(number)).write_bytes(rows_of(database, thread_id))
        connection = database.saver.conn
        if isinstance(connection, sqlite3.Connection):
            tables = database.column("SELECT name FROM sqlite_master WHERE type = 'table'", ())
            if set(tables) - {"checkpoints", "writes"}:
                with contextlib.closing(redirect.connect(Path(folder, "app"))) as target:
                    connection.backup(target)
        return {}

    return scanning.reading(Undecoded(), write).get("unreadable")


def rows_of(database: OpenDatabase, thread_id: str) -> bytes:
    """`database` must have been opened with `Undecoded`."""
    rows = database.saver.list({"configurable": {"thread_id": thread_id}})
    return pickle.dumps(
        [(row.config, row.parent_config, row.checkpoint, row.metadata, row.pending_writes) for row in rows]
    )


class _Later(NamedTuple):
    load: Callable[[Any], Any]
    """Takes the serializer."""


class _Replaying:
    """The app's serializer, which also passes on what is yet to be loaded from the copy."""

    def __init__(self, serde: Any) -> None:
        self.serde = serde
        self._later: list[_Later] = []

    def dumps_typed(self, value: Any) -> tuple[str, bytes]:
        if isinstance(value, _Later):
            self._later.append(value)
            return "later", b"%d" % (len(self._later) - 1)
        stored: tuple[str, bytes] = value[:] if isinstance(value, _Bytes) else self.serde.dumps_typed(value)
        return stored

    def loads_typed(self, stored: tuple[str, bytes]) -> Any:
        if stored[0] == "later":
            return self._later[int(stored[1])].load(self.serde)
        return self.serde.loads_typed(stored)


class _Copy(InMemorySaver):
    def with_allowlist(self, extra_allowlist: Any) -> _Copy:
        """In strict mode each subgraph adds its classes, which LangGraph cannot do through our serializer."""
        clone: Any = copy.copy(self)
        clone.serde = copy.copy(self.serde)
        clone.serde.serde = InMemorySaver(serde=clone.serde.serde).with_allowlist(extra_allowlist).serde
        return cast(_Copy, clone)


def saver_with(rows: bytes, serde: Any) -> InMemorySaver:
    """A saver that holds the exported thread and nothing else."""
    saver = _Copy(serde=_Replaying(serde))
    for config, parent, checkpoint, metadata, writes in reversed(pickle.loads(rows)):
        if isinstance(checkpoint, _Bytes):  # SQLite keeps the values inside the checkpoint.
            stored, checkpoint = checkpoint, serde.loads_typed(checkpoint)
            keys = checkpoint["channel_values"]
            checkpoint["channel_values"] = {
                key: _Later(functools.partial(_value, stored, key)) for key in keys
            }
        elif checkpoint.get("pending_sends"):
            checkpoint["pending_sends"] = []  # The saver reads them again from the parent's writes.
        sends = checkpoint["channel_values"].get(SENDS)
        if isinstance(sends, list):  # PostgreSQL's saver has lifted them out of an older format.
            checkpoint["channel_values"][SENDS] = _Later(functools.partial(_each, sends))
        where = {
            **config["configurable"],
            "checkpoint_id": parent and parent["configurable"]["checkpoint_id"],
        }
        saver.put({"configurable": where}, checkpoint, metadata, checkpoint["channel_versions"])
        _put_writes(saver, config, writes or [])
    return saver


def _value(stored: _Bytes, key: str, serde: Any) -> Any:
    return serde.loads_typed(stored)["channel_values"][key]


def _each(stored: list[_Bytes], serde: Any) -> list[Any]:
    return [serde.loads_typed(each) for each in stored]


def _put_writes(saver: InMemorySaver, config: Any, writes: list[tuple[str, str, Any]]) -> None:
    by_task: dict[str, list[tuple[str, Any]]] = {}
    for task, channel, value in writes:
        by_task.setdefault(task, []).append((channel, value))
    for task, own in by_task.items():
        # A write is numbered by its place in the list, so the special ones must not take up a place.
        saver.put_writes(config, sorted(own, key=lambda write: write[0] in _SPECIAL_WRITES), task)
