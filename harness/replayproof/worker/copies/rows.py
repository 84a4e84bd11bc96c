"""A private copy of some threads, as the bytes that were stored.

Nothing is decoded on the way. The old code and the new each load the copy with their own classes
and their own serializer, as they would load the database.
"""

from __future__ import annotations

import copy
import functools
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, cast

from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.memory import InMemorySaver

from replayproof.wire.migrations import MARK
from replayproof.worker.compat.channels import (
    DELTA_COUNTERS,
    ERROR,
    INTERRUPT,
    RESUME,
    SCHEDULED,
    SENDS,
)
from replayproof.worker.copies.databases import OpenDatabase

_SPECIAL_WRITES = (ERROR, INTERRUPT, RESUME, SCHEDULED)


class StoredBytes(NamedTuple):
    type: str
    data: bytes


class Undecoded:
    """A serializer that leaves everything as it is stored."""

    def loads_typed(self, stored: tuple[str, Any]) -> StoredBytes | list[StoredBytes]:
        return stored[1] if isinstance(stored[1], list) else StoredBytes(stored[0], bytes(stored[1] or b""))

    def dumps_typed(self, value: Any) -> tuple[str, Any]:
        """PostgreSQL's saver packs the sends of an older format into one value, and loads that at once."""
        if not isinstance(value, list):
            raise NotImplementedError("the audited database is never written to")
        return "sends", value


class BeforeMoves:
    """A saver that reads past the checkpoints which one run of `migrate` appended, one to a namespace."""

    def __init__(self, saver: Any, run: str) -> None:
        self.conn, self._saver, self._run = saver.conn, saver, run

    def list(self, config: Any, *, limit: int | None = None, **how: Any) -> Any:
        found = self._saver.list(config, limit=limit and limit + 1, **how)
        return [saved for saved in found if saved.metadata.get(MARK, {}).get("run") != self._run][:limit]

    def get_tuple(self, config: Any) -> Any:
        return next(iter(self.list(config, limit=1)), None)


class Row(NamedTuple):
    """One checkpoint. A copy lists them newest first, and begins with the top level's latest."""

    config: Any
    parent: Any
    checkpoint: Any
    metadata: Any
    writes: Any
    task_paths: Any = None
    """By task id. A saver gives the writes and the sends of parallel tasks back in this order."""

    @property
    def thread_id(self) -> str:
        return str(self.config["configurable"]["thread_id"])

    @property
    def namespace(self) -> str:
        return str(self.config["configurable"]["checkpoint_ns"])

    @property
    def id(self) -> str:
        return str(self.config["configurable"]["checkpoint_id"])


def rows_of(database: OpenDatabase, thread_id: str, *, is_nested: bool = True) -> list[Row]:
    """What a resume reads. `database` must have been opened with `Undecoded`."""
    rows = []
    for namespace in ("", *(database.namespaces(thread_id) if is_nested else ())):
        rows += _listed(database, thread_id, {"checkpoint_ns": namespace}, limit=2)
    # A delta channel is rebuilt from the writes of earlier steps.
    return whole_rows_of(database, thread_id) if _has_deltas(rows) else _with_paths(database, thread_id, rows)


def last_input_of(database: OpenDatabase, thread_id: str) -> list[Row]:
    return _listed(database, thread_id, {"checkpoint_ns": ""}, filter={"source": "input"}, limit=1)


def whole_rows_of(database: OpenDatabase, thread_id: str) -> list[Row]:
    rows = sorted(_listed(database, thread_id, {}), key=lambda row: (not row.namespace, row.id), reverse=True)
    return _with_paths(database, thread_id, rows)


def _with_paths(database: OpenDatabase, thread_id: str, rows: list[Row]) -> list[Row]:
    is_parallel = any(len({task for task, _, _ in row.writes or ()}) > 1 for row in rows)
    paths = database.task_paths(thread_id) if is_parallel else None
    return [row._replace(task_paths=paths) for row in rows]


def _has_deltas(rows: list[Row]) -> bool:
    return any(DELTA_COUNTERS in row.metadata for row in rows)


def _listed(database: OpenDatabase, thread_id: str, where: dict[str, str], **how: Any) -> list[Row]:
    return list(map(row_of, database.saver.list({"configurable": {"thread_id": thread_id, **where}}, **how)))


def row_of(saved: Any) -> Row:
    return Row(saved.config, saved.parent_config, saved.checkpoint, saved.metadata, saved.pending_writes)


def decoded(row: Row, serde: Any) -> CheckpointTuple:
    """As the database's own saver would return it with this serializer."""

    def loaded(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(loaded, value))
        return serde.loads_typed(value[:]) if isinstance(value, StoredBytes) else value

    checkpoint = loaded(row.checkpoint)
    if checkpoint is row.checkpoint:  # PostgreSQL keeps it as JSON, and each value apart.
        values = {key: loaded(value) for key, value in checkpoint["channel_values"].items()}
        # A migration changes the versions in place.
        checkpoint = {key: copy.copy(loaded(part)) for key, part in checkpoint.items()}
        checkpoint["versions_seen"] = {node: dict(seen) for node, seen in checkpoint["versions_seen"].items()}
        checkpoint["channel_values"] = values
    writes = [(task, channel, loaded(value)) for task, channel, value in row.writes or ()]
    return CheckpointTuple(row.config, checkpoint, row.metadata, row.parent, writes)


def write_rows(rows: list[Row], file: Path) -> None:
    file.write_bytes(pickle.dumps(rows))


def read_rows(file: str) -> list[Row]:
    with open(file, "rb", buffering=0) as stream:
        rows: list[Row] = pickle.loads(stream.read())
    return rows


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
        stored: tuple[str, bytes] = (
            value[:] if isinstance(value, StoredBytes) else self.serde.dumps_typed(value)
        )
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


def saver_with(rows: list[Row], serde: Any, *, whole: bool = False) -> InMemorySaver:
    """A saver that holds the exported thread and nothing else. Without `whole`, what a resume reads of it."""
    saver = _Copy(serde=_Replaying(serde))
    seen: set[str] = set()
    whole = whole or _has_deltas(rows)
    for row in rows:
        config, parent, checkpoint, metadata, writes, _ = row
        if row.namespace in seen and not whole:
            # Older formats keep a step's sends among the writes of the step before.
            _put_writes(saver, row, [write for write in writes or () if write[1] == SENDS])
            continue
        seen.add(row.namespace)
        if isinstance(checkpoint, StoredBytes):  # SQLite keeps the values inside the checkpoint.
            stored, checkpoint = checkpoint, serde.loads_typed(checkpoint)
            values = _InlineValues(stored, serde, checkpoint["channel_values"])
            checkpoint["channel_values"] = {
                key: _Later(functools.partial(values.take, key)) for key in checkpoint["channel_values"]
            }
        else:
            checkpoint = {**checkpoint, "channel_values": dict(checkpoint["channel_values"])}
            if checkpoint.get("pending_sends"):
                checkpoint["pending_sends"] = []  # The saver reads them again from the parent's writes.
        sends = checkpoint["channel_values"].get(SENDS)
        if isinstance(sends, list):  # PostgreSQL's saver has lifted them out of an older format.
            checkpoint["channel_values"][SENDS] = _Later(functools.partial(_each, sends))
        where = {
            **config["configurable"],
            "checkpoint_id": parent and parent["configurable"]["checkpoint_id"],
        }
        saver.put({"configurable": where}, checkpoint, metadata, checkpoint["channel_versions"])
        _put_writes(saver, row, writes or [])
    return saver


class _InlineValues:
    """Decodes a checkpoint once for each time that it is read, not once for each key."""

    def __init__(self, stored: StoredBytes, serde: Any, values: dict[str, Any]) -> None:
        self._stored, self._serde, self._unread = stored, serde, dict(values)

    def take(self, key: str, serde: Any) -> Any:
        if serde is not self._serde or key not in self._unread:
            self._serde, self._unread = serde, serde.loads_typed(self._stored)["channel_values"]
        return self._unread.pop(key)


def _each(stored: list[StoredBytes], serde: Any) -> list[Any]:
    return [serde.loads_typed(each) for each in stored]


def _put_writes(saver: InMemorySaver, row: Row, writes: list[tuple[str, str, Any]]) -> None:
    by_task: dict[str, list[tuple[str, Any]]] = {}
    for task, channel, value in writes:
        by_task.setdefault(task, []).append((channel, value))
    for task, own in by_task.items():
        # A write is numbered by its place in the list, so the special ones must not take up a place.
        own.sort(key=lambda write: write[0] in _SPECIAL_WRITES)
        saver.put_writes(row.config, own, task, (row.task_paths or {}).get(task, ""))
