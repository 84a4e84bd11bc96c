"""Savers with one planted fault each, of kinds that real ones have. The catalogue must catch them all.

replayproof run --store examples/savers/planted_faults.py:NeverCommits
"""

from __future__ import annotations

import copy
import itertools
import json
from collections.abc import Iterator, Sequence
from typing import Any

from langgraph.checkpoint.base import CheckpointTuple
from plain_saver import Key, PlainSaver


class Planted(PlainSaver):
    """A context manager made from a folder, so each subclass is its own factory."""

    def __enter__(self) -> Planted:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class NeverCommits(Planted):
    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        self.database.execute("PRAGMA busy_timeout = 0")  # Another's lock is never given up, so do not wait.

    def write(self, statement: str, rows: Sequence[Any]) -> None:
        with self.lock:
            self.database.executemany(statement, rows)


class CommitsOnClose(NeverCommits):
    def close(self) -> None:
        self.database.commit()
        super().close()


class BuffersWrites(Planted):
    """Saves a round trip by sending pending writes along with the next call of another kind."""

    buffered: tuple[Any, ...] = ()

    def put_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        self.buffered += ((config, list(writes), task_id),)

    def flush(self) -> None:
        buffered, self.buffered = self.buffered, ()
        for call in buffered:
            super().put_writes(*call)

    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        self.flush()
        return super().put(config, checkpoint, metadata, new_versions)

    def load(self, key: Key) -> CheckpointTuple:
        self.flush()
        return super().load(key)

    def close(self) -> None:
        self.flush()
        super().close()


class DropsPendingWrites(Planted):
    def put_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        pass


class FindsNothing(Planted):
    """Reads from another place than it writes to."""

    def read(self, query: str, *values: Any) -> list[Any]:
        return []


class LosesValues(Planted):
    """Takes the values out to store them apart, and never joins them back."""

    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        return super().put(config, {**checkpoint, "channel_values": {}}, metadata, new_versions)


class ListsNothing(Planted):
    def list(self, config: Any, **options: Any) -> Iterator[CheckpointTuple]:
        return iter(())


class KeysWritesByChannel(Planted):
    def slot(self, channel: str, position: int) -> Any:
        return channel


class SortsWritesAsText(Planted):
    def slot(self, channel: str, position: int) -> Any:
        return str(super().slot(channel, position))


class KeepsTheFirstQuestion(Planted):
    """ON CONFLICT DO NOTHING for every write, special ones too."""

    def write(self, statement: str, rows: Sequence[Any]) -> None:
        super().write(statement.replace("REPLACE INTO writes", "IGNORE INTO writes"), rows)


class IgnoresSpecialSlots(Planted):
    def slot(self, channel: str, position: int) -> Any:
        return position


class ForgetsParents(Planted):
    def load(self, key: Key) -> CheckpointTuple:
        return super().load(key)._replace(parent_config=None)


class KeepsOnlyTheStep(Planted):
    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        return super().put(config, checkpoint, {"step": metadata["step"]}, new_versions)


class StoresOnlyChangedChannels(Planted):
    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        changed = {name: each for name, each in checkpoint["channel_values"].items() if name in new_versions}
        return super().put(config, {**checkpoint, "channel_values": changed}, metadata, new_versions)


class StoresJson(Planted):
    """Whatever JSON has no type for becomes text."""

    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        values = json.loads(json.dumps(checkpoint["channel_values"], default=str))
        return super().put(config, {**checkpoint, "channel_values": values}, metadata, new_versions)


class CutsLongValues(Planted):
    """A BLOB column of 64 KiB, on a server that truncates."""

    def write(self, statement: str, rows: Sequence[Any]) -> None:
        cut = [[each[:65535] if isinstance(each, bytes) else each for each in row] for row in rows]
        super().write(statement, cut)


class IgnoresNamespaces(Planted):
    def newest_first(self, thread: Any, ns: Any, checkpoint_id: Any) -> Iterator[CheckpointTuple]:
        return super().newest_first(thread, ns or None, checkpoint_id)


class IgnoresCheckpointId(Planted):
    def get_tuple(self, config: Any) -> CheckpointTuple | None:
        return next(self.newest_first(*self.key(config)[:2], None), None)


class FoldsThreadCase(Planted):
    def key(self, config: Any) -> Key:
        thread, ns, checkpoint_id = super().key(config)
        return thread.lower(), ns, checkpoint_id


class CutsThreadIds(Planted):
    def key(self, config: Any) -> Key:
        thread, ns, checkpoint_id = super().key(config)
        return thread[:64], ns, checkpoint_id


class ListsOldestFirst(Planted):
    def list(self, config: Any, **options: Any) -> Iterator[CheckpointTuple]:
        yield from reversed([*super().list(config, **options)])


class LimitsBeforeFiltering(Planted):
    def list(self, config: Any, *, filter: Any = None, **options: Any) -> Iterator[CheckpointTuple]:
        page = super().list(config, **options)
        return (saved for saved in page if (filter or {}).items() <= saved.metadata.items())


class ListsOnePage(Planted):
    """Never asks the server for a second page of ten."""

    def list(self, config: Any, **options: Any) -> Iterator[CheckpointTuple]:
        return itertools.islice(super().list(config, **options), 10)


class DeleteLeavesWrites(Planted):
    def delete_thread(self, thread_id: str) -> None:
        self.write("DELETE FROM checkpoints WHERE thread = ?", [(thread_id,)])


class DeletesByPrefix(Planted):
    def delete_thread(self, thread_id: str) -> None:
        for table in ("checkpoints", "writes"):
            self.write(f"DELETE FROM {table} WHERE thread LIKE ?", [(f"{thread_id}%",)])


class CachesReads(Planted):
    """Its own writes clear the cache. Another process's do not."""

    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        self.cache: dict[Key, CheckpointTuple | None] = {}

    def write(self, statement: str, rows: Sequence[Any]) -> None:
        super().write(statement, rows)
        self.cache.clear()

    def get_tuple(self, config: Any) -> CheckpointTuple | None:
        if (key := self.key(config)) not in self.cache:
            self.cache[key] = super().get_tuple(config)
        return copy.deepcopy(self.cache[key])


class FindsNoSubgraphs(Planted):
    def get_tuple(self, config: Any) -> CheckpointTuple | None:
        return None if self.key(config)[1] else super().get_tuple(config)


class TakesZeroForNoLimit(Planted):
    def list(self, config: Any, *, limit: int | None = None, **options: Any) -> Iterator[CheckpointTuple]:
        return super().list(config, limit=limit or None, **options)


class DropsATasksAnswers(Planted):
    """Keeps only a bare answer, whose task is all zeros. Older LangGraph releases lose them too."""

    def put_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        if task_id.strip("0-"):
            writes = [(channel, value) for channel, value in writes if channel != "__resume__"]
        super().put_writes(config, writes, task_id, task_path)


class DeletesByPattern(Planted):
    """Like SCAN MATCH with the id in its pattern."""

    def delete_thread(self, thread_id: str) -> None:
        for table in ("checkpoints", "writes"):
            self.write(f"DELETE FROM {table} WHERE thread GLOB ?", [(thread_id,)])


class DeletesUpToAColon(Planted):
    """Takes the thread's id back out of a key by splitting it."""

    def delete_thread(self, thread_id: str) -> None:
        super().delete_thread(thread_id.partition(":")[0])


class OrdersByArrival(Planted):
    def newest_first(self, thread: Any, ns: Any, checkpoint_id: Any) -> Iterator[CheckpointTuple]:
        arrived = [key for (key,) in self.read("SELECT id FROM checkpoints ORDER BY rowid DESC")]
        found = super().newest_first(thread, ns, checkpoint_id)
        return iter(sorted(found, key=lambda saved: arrived.index(saved.checkpoint["id"])))


class SharesValuesBetweenForks(Planted):
    """Stores each value under its channel's version, and counts versions with plain integers."""

    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        self.database.execute("CREATE TABLE IF NOT EXISTS blobs (key PRIMARY KEY, type, body)")

    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        rows = [
            (repr([*self.key(config)[:2], name, new_versions[name]]), *self.serde.dumps_typed(value))
            for name, value in checkpoint["channel_values"].items()
            if name in new_versions
        ]
        self.write("INSERT OR REPLACE INTO blobs VALUES (?, ?, ?)", rows)
        return super().put(config, checkpoint, metadata, new_versions)

    def load(self, key: Key) -> CheckpointTuple:
        saved = super().load(key)
        for name, version in saved.checkpoint["channel_versions"].items():
            for row in self.read(
                "SELECT type, body FROM blobs WHERE key = ?", repr([*key[:2], name, version])
            ):
                saved.checkpoint["channel_values"][name] = self.serde.loads_typed(row)
        return saved


class RewritesAllWrites(Planted):
    """Keeps a checkpoint's writes as one value, which it reads, extends and stores without a lock."""

    def put_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        key, where = self.key(config), "thread = ? AND ns = ? AND id = ?"
        tasks = json.dumps(
            [task_id, *(task for (task,) in self.read(f"SELECT task FROM writes WHERE {where}", *key))]
        )
        super().put_writes(config, writes, task_id, task_path)
        unseen = "task NOT IN (SELECT value FROM json_each(?))"
        self.write(f"DELETE FROM writes WHERE {where} AND {unseen}", [(*key, tasks)])


class WipesEarlyWrites(Planted):
    """Starts each checkpoint with an empty list of writes, although some may have arrived already."""

    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        saved = super().put(config, checkpoint, metadata, new_versions)
        self.write("DELETE FROM writes WHERE thread = ? AND ns = ? AND id = ?", [self.key(saved)])
        return saved


class RefusesEarlyWrites(Planted):
    """Like a foreign key from the writes to their checkpoint."""

    def put_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        if not self.get_tuple(config):
            raise LookupError("no such checkpoint")
        super().put_writes(config, writes, task_id, task_path)
