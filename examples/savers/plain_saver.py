"""A sound saver, written from the interface alone on two SQLite tables.

replayproof run --store examples/savers/plain_saver.py:saver
"""

from __future__ import annotations

import asyncio
import builtins
import contextlib
import itertools
import sqlite3
import threading
from collections.abc import AsyncIterator, Iterator, Sequence
from pathlib import Path
from typing import Any

from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    CheckpointTuple,
    get_checkpoint_metadata,
)

TABLES = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS checkpoints (thread, ns, id, parent, type, body, PRIMARY KEY (thread, ns, id));
CREATE TABLE IF NOT EXISTS writes (
    thread, ns, id, task, slot, channel, type, body, path, PRIMARY KEY (thread, ns, id, task, slot)
);
"""
Key = tuple[str, str, Any]
"""Thread, namespace and checkpoint id."""


class PlainSaver(BaseCheckpointSaver[int]):
    def __init__(self, folder: str) -> None:
        super().__init__()
        self.lock = threading.Lock()  # LangGraph saves from background threads.
        self.database = sqlite3.connect(Path(folder, "plain.db"), check_same_thread=False)
        self.database.executescript(TABLES)

    def close(self) -> None:
        self.database.close()

    def key(self, config: Any) -> Key:
        where = config["configurable"]
        return str(where["thread_id"]), where.get("checkpoint_ns", ""), where.get("checkpoint_id")

    def slot(self, channel: str, position: int) -> Any:
        return WRITES_IDX_MAP.get(channel, position)

    def read(self, query: str, *values: Any) -> builtins.list[Any]:
        with self.lock:
            return self.database.execute(query, values).fetchall()

    def write(self, statement: str, rows: Sequence[Any]) -> None:
        with self.lock, self.database:
            self.database.executemany(statement, rows)

    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        thread, ns, parent = self.key(config)
        body = self.serde.dumps_typed([checkpoint, get_checkpoint_metadata(config, metadata)])
        row = (thread, ns, checkpoint["id"], parent, *body)
        self.write("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?, ?)", [row])
        return config_of(thread, ns, checkpoint["id"])

    def put_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        rows = [
            (
                *self.key(config),
                task_id,
                self.slot(channel, position),
                channel,
                *self.serde.dumps_typed(value),
                task_path,
            )
            for position, (channel, value) in enumerate(writes)
        ]
        self.write("INSERT OR REPLACE INTO writes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def get_tuple(self, config: Any) -> CheckpointTuple | None:
        return next(self.newest_first(*self.key(config)), None)

    def list(
        self, config: Any, *, filter: Any = None, before: Any = None, limit: int | None = None
    ) -> Iterator[CheckpointTuple]:
        thread, ns, checkpoint_id = self.key(config) if config else (None, None, None)
        in_one_namespace = config and "checkpoint_ns" in config["configurable"]
        matching = (
            saved
            for saved in self.newest_first(thread, ns if in_one_namespace else None, checkpoint_id)
            if (not before or saved.checkpoint["id"] < before["configurable"]["checkpoint_id"])
            and all(saved.metadata.get(name) == value for name, value in (filter or {}).items())
        )
        return itertools.islice(matching, None if limit is None else max(limit, 0))

    def delete_thread(self, thread_id: str) -> None:
        for table in ("checkpoints", "writes"):
            self.write(f"DELETE FROM {table} WHERE thread = ?", [(str(thread_id),)])

    def newest_first(self, thread: Any, ns: Any, checkpoint_id: Any) -> Iterator[CheckpointTuple]:
        """`None` matches anything."""
        query = """SELECT thread, ns, id FROM checkpoints
            WHERE thread = ifnull(?, thread) AND ns = ifnull(?, ns) AND id = ifnull(?, id) ORDER BY id DESC"""
        return map(self.load, self.read(query, thread, ns, checkpoint_id))

    def load(self, key: Key) -> CheckpointTuple:
        where = "WHERE thread = ? AND ns = ? AND id = ?"
        [(parent, kind, body)] = self.read(f"SELECT parent, type, body FROM checkpoints {where}", *key)
        checkpoint, metadata = self.serde.loads_typed((kind, body))
        order = "ORDER BY path, task, slot"  # As a step applies them, which a DeltaChannel relies on.
        rows = self.read(f"SELECT task, channel, type, body FROM writes {where} {order}", *key)
        writes = [(task, channel, self.serde.loads_typed((kind, body))) for task, channel, kind, body in rows]
        return CheckpointTuple(
            config_of(*key), checkpoint, metadata, parent and config_of(*key[:2], parent), writes
        )

    async def aput(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        return await asyncio.to_thread(self.put, config, checkpoint, metadata, new_versions)

    async def aput_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        await asyncio.to_thread(self.put_writes, config, writes, task_id, task_path)

    async def aget_tuple(self, config: Any) -> CheckpointTuple | None:
        return await asyncio.to_thread(self.get_tuple, config)

    async def alist(self, config: Any, **options: Any) -> AsyncIterator[CheckpointTuple]:
        for saved in await asyncio.to_thread(lambda: [*self.list(config, **options)]):
            yield saved

    async def adelete_thread(self, thread_id: str) -> None:
        await asyncio.to_thread(self.delete_thread, thread_id)


def config_of(thread: str, ns: str, checkpoint_id: str) -> Any:
    return {"configurable": {"thread_id": thread, "checkpoint_ns": ns, "checkpoint_id": checkpoint_id}}


def saver(folder: str) -> contextlib.AbstractContextManager[PlainSaver]:
    return contextlib.closing(PlainSaver(folder))


class AsyncOnly(BaseCheckpointSaver[int]):
    """Like many savers on an async client, it leaves the sync methods to raise NotImplementedError."""

    def __init__(self, saver: PlainSaver) -> None:
        super().__init__()
        self.saver = saver

    async def aput(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        return await self.saver.aput(config, checkpoint, metadata, new_versions)

    async def aput_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        await self.saver.aput_writes(config, writes, task_id, task_path)

    async def aget_tuple(self, config: Any) -> CheckpointTuple | None:
        return await self.saver.aget_tuple(config)

    def alist(self, config: Any, **options: Any) -> AsyncIterator[CheckpointTuple]:
        return self.saver.alist(config, **options)

    async def adelete_thread(self, thread_id: str) -> None:
        await self.saver.adelete_thread(thread_id)


@contextlib.asynccontextmanager
async def async_saver(folder: str) -> AsyncIterator[AsyncOnly]:
    with saver(folder) as opened:
        yield AsyncOnly(opened)
