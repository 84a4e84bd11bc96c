"""Savers whose fault takes three conditions at once. A default `explore saver` must find them all.

replayproof explore saver --store examples/savers/subtle_faults.py:RetryDoublesInASubgraph
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from langgraph.checkpoint.base import CheckpointTuple
from plain_saver import Key, PlainSaver

AT = "thread = ? AND ns = ? AND id = ?"


class Complete(PlainSaver):
    """Sound, with the optional methods too. It is its own factory, and so is each subclass."""

    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        self.database.execute("PRAGMA synchronous = OFF")  # It guards only against a loss of power.

    def __enter__(self) -> Complete:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        for thread in thread_ids:
            keys = self.read("SELECT thread, ns, id FROM checkpoints WHERE thread = ? ORDER BY id", thread)
            latest = {key[1]: key for key in keys if strategy == "keep_latest"}
            self.remove([key for key in keys if key not in latest.values()])

    def delete_for_runs(self, run_ids: Sequence[str]) -> None:
        found = (
            saved for saved in self.newest_first(None, None, None) if saved.metadata.get("run_id") in run_ids
        )
        self.remove([self.key(saved.config) for saved in found])

    def copy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        for table in ("checkpoints", "writes"):
            for _, *row in self.read(f"SELECT * FROM {table} WHERE thread = ?", source_thread_id):
                self.write(f"INSERT INTO {table} VALUES (?{', ?' * len(row)})", [(target_thread_id, *row)])

    def remove(self, keys: Sequence[Key]) -> None:
        for table in ("checkpoints", "writes"):
            self.write(f"DELETE FROM {table} WHERE {AT}", keys)

    def writes_at(self, key: Key) -> list[str]:
        return [channel for (channel,) in self.read(f"SELECT channel FROM writes WHERE {AT}", *key)]


class RetryDoublesInASubgraph(Complete):
    """A retried put_writes, of more than ten writes, in a namespace."""

    def put_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        stored = self.writes_at(self.key(config))
        is_doubled = self.key(config)[1] and 10 < len(writes) <= len(stored)
        super().put_writes(config, [*writes, *writes] if is_doubled else writes, task_id, task_path)


class FilteredPageIgnoresBefore(Complete):
    """A filter of two keys, with `before`, and a limit."""

    def list(self, config: Any, *, before: Any = None, **options: Any) -> Iterator[CheckpointTuple]:
        takes_the_index = len(options.get("filter") or ()) > 1 and options.get("limit")
        return super().list(config, before=None if takes_the_index else before, **options)


class FalsyFilterIsDropped(Complete):
    """A filter for 0 or False, across the namespaces of a thread, with `before`."""

    def list(self, config: Any, *, filter: Any = None, **options: Any) -> Iterator[CheckpointTuple]:
        if filter and config and "checkpoint_ns" not in config["configurable"] and options.get("before"):
            filter = {name: value for name, value in filter.items() if value}
        return super().list(config, filter=filter, **options)


class FiltersOnePageOfASubgraph(Complete):
    """A filter, in a namespace, whose match lies behind fifty newer checkpoints."""

    def list(self, config: Any, *, filter: Any = None, **options: Any) -> Iterator[CheckpointTuple]:
        if not (filter and config and self.key(config)[1]):
            return super().list(config, filter=filter, **options)
        page = itertools.islice(super().list(config, before=options.get("before")), 50)
        matches = (saved for saved in page if filter.items() <= saved.metadata.items())
        return itertools.islice(matches, options.get("limit"))


class ReopeningLosesEarlyQuestions(Complete):
    """A special write, that arrives before its checkpoint, and a reopening between the two."""

    def close(self) -> None:
        orphans = "(thread, ns, id) NOT IN (SELECT thread, ns, id FROM checkpoints)"
        self.write(f"DELETE FROM writes WHERE slot < 0 AND {orphans}", [()])
        super().close()


class RetriedForkLosesItsWrites(Complete):
    """A retried put, of a checkpoint that has a sibling, and pending writes."""

    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        thread, ns, parent = self.key(config)
        children = self.read("SELECT id FROM checkpoints WHERE thread = ? AND parent = ?", thread, parent)
        if len(children) > 1 and (checkpoint["id"],) in children:
            self.remove([(thread, ns, checkpoint["id"])])
        return super().put(config, checkpoint, metadata, new_versions)


class LateLongWriteIsCut(Complete):
    """A long value, in a write to a checkpoint that already has a child, in a namespace."""

    def put_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        thread, ns, checkpoint_id = self.key(config)
        if ns and self.read(
            "SELECT 1 FROM checkpoints WHERE thread = ? AND parent = ?", thread, checkpoint_id
        ):
            writes = [(channel, value if len(repr(value)) < 65536 else None) for channel, value in writes]
        super().put_writes(config, writes, task_id, task_path)


class FalsyAnswerReplacesNothing(Complete):
    """A special write, that replaces another, with a falsy value, in a nested namespace."""

    def put_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        stored = self.writes_at(self.key(config)) if "|" in self.key(config)[1] else []
        is_empty = all(name.startswith("__") and name in stored and not value for name, value in writes)
        super().put_writes(config, [] if is_empty else writes, task_id, task_path)


class DeletesSubgraphWritesByPattern(Complete):
    """delete_thread, of an id with % or _, beside a thread with writes in a namespace."""

    def delete_thread(self, thread_id: str) -> None:
        self.write("DELETE FROM writes WHERE ns != '' AND thread LIKE ?", [(thread_id,)])
        super().delete_thread(thread_id)


class CachesAMissInASubgraph(Complete):
    """get_tuple by id, in a namespace, before that checkpoint is put."""

    missed: frozenset[Key] = frozenset()

    def get_tuple(self, config: Any) -> CheckpointTuple | None:
        key = self.key(config)
        saved = None if key in self.missed else super().get_tuple(config)
        if saved is None and all(key):
            self.missed |= {key}
        return saved


class PruneLosesASubgraphsQuestion(Complete):
    """prune, of several threads, where a namespace's latest checkpoint has a special write."""

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        for thread in thread_ids[1:]:
            self.write("DELETE FROM writes WHERE thread = ? AND ns != '' AND slot < 0", [(thread,)])
        super().prune(thread_ids, strategy=strategy)


class CopyStopsAtOnePageOfWrites(Complete):
    """copy_thread, of more than 25 writes, at a checkpoint that is not the latest."""

    def copy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        super().copy_thread(source_thread_id, target_thread_id)
        has_a_child = "id IN (SELECT parent FROM checkpoints WHERE thread = ?1)"
        self.write(
            f"DELETE FROM writes WHERE thread = ?1 AND slot >= 25 AND {has_a_child}", [(target_thread_id,)]
        )


class DeletedRunsLeaveAnswers(Complete):
    """delete_for_runs, of several runs, with a special write."""

    def delete_for_runs(self, run_ids: Sequence[str]) -> None:
        special = self.read("SELECT * FROM writes WHERE slot < 0") if run_ids[1:] else []
        super().delete_for_runs(run_ids)
        self.write("INSERT OR IGNORE INTO writes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", special)


class ListsASubgraphsTasksById(Complete):
    """list, in a namespace, of writes whose tasks have paths. Only newer releases call that a fault."""

    def list(self, config: Any, **options: Any) -> Iterator[CheckpointTuple]:
        for saved in super().list(config, **options):
            if self.key(saved.config)[1]:
                saved.pending_writes.sort(key=lambda write: write[0])
            yield saved
