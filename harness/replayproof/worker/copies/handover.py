"""Threads on their way from the process that reads the database to one that runs the app.

A page is a file of rows as they were stored. It holds what a resume of each thread usually reads, and a
thread that turns out to need more is handed over again, whole.
"""

from __future__ import annotations

import pickle
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple

from replayproof.judging.faults import Fault
from replayproof.worker.copies.databases import OpenDatabase
from replayproof.worker.copies.rows import Row, decoded, row_of, whole_rows_of


class NotHandedOverError(Exception):
    """The thread has checkpoints that the page does not hold."""


class RowError(Exception):
    """A thread's rows cannot be read."""

    def __init__(self, how: str, **facts: Any) -> None:
        self.fault = Fault("unreadable", "violated", how=how, facts=facts)


def pack(database: OpenDatabase, thread_id: str, *, is_nested: bool, whole: bool) -> bytes:
    """`database` must have been opened with `Undecoded`."""
    namespaces = database.namespaces(thread_id) if is_nested else []
    try:
        rows = whole_rows_of(database, thread_id) if whole else _latest(database, thread_id, is_nested)
    except database.outages:
        raise
    except Exception as error:
        return pickle.dumps(([], namespaces, whole, type(error).__name__))
    return handed(rows, namespaces, whole=whole)


def handed(rows: list[Row], namespaces: list[str], *, whole: bool) -> bytes:
    return pickle.dumps((list(map(tuple, rows)), namespaces, whole, None))


def _latest(database: OpenDatabase, thread_id: str, is_nested: bool) -> list[Row]:
    def latest_of(namespace: str) -> list[Row]:
        config = {"configurable": {"thread_id": thread_id, "checkpoint_ns": namespace}}
        saved = database.saver.get_tuple(config)
        return [row_of(saved)] if saved else []

    rows = latest_of("")
    # A long conversation has ended many subgraphs in earlier steps, which no resume reads.
    for namespace in database.namespaces(thread_id, since=rows[0].id) if rows and is_nested else ():
        rows += latest_of(namespace)
    return rows


class HandedThread(BaseCheckpointSaver[Any]):
    """A saver that can only read one thread. Each read decodes anew, as a real one does."""

    def __init__(self, packed: bytes, serde: Any) -> None:
        self.serde = serde
        rows, namespaces, self._is_whole, self._error = pickle.loads(packed)
        self.namespaces: list[str] = namespaces
        """Those of subgraphs."""
        self._rows: dict[tuple[str, str | None], Row] = {}
        for row in map(Row._make, rows):
            self._rows[row.namespace, row.id] = row
            self._rows.setdefault((row.namespace, None), row)

    def get_tuple(self, config: Any) -> CheckpointTuple | None:
        if self._error:
            raise RowError("", error=(self._error, ()))
        where = config["configurable"]
        key = where.get("checkpoint_ns", ""), where.get("checkpoint_id")
        if row := self._rows.get(key):
            return decoded(row, self.serde)
        if self._is_whole:
            return None
        raise NotHandedOverError
