"""The one place that writes to a user's database.

The savers commit after every call, and replace a row that is there. So their rows are written here, with
plain INSERTs in one transaction: a thread gets all of them or none, and no stored row can change.
"""

from __future__ import annotations

import collections
import json
from collections.abc import Iterator
from typing import Any

from langgraph.checkpoint.base import WRITES_IDX_MAP

from replayproof.wire.audits import Exported
from replayproof.wire.migrations import MARK, AppendMove
from replayproof.worker.copies import databases
from replayproof.worker.copies.databases import OpenDatabase
from replayproof.worker.copies.rows import Row, StoredBytes, read_rows
from replayproof.worker.handlers import serves
from replayproof.worker.moves.standings import CheckpointEntry, ThreadIndex, WriteEntry
from replayproof.worker.session import Session


class StoredSnapshot(StoredBytes):
    """A delta channel's whole value. PostgreSQL's saver finds one by a `true` in the checkpoint."""


@serves(AppendMove)
def append_move(session: Session, request: AppendMove) -> Exported:
    rows = read_rows(request.file)[: request.rows]
    try:
        is_done = databases.write(
            request.database.address, lambda database: append(database, rows, request.stamp)
        )
    except databases.UnreadableError as error:
        return Exported(unreadable=str(error))
    return Exported(absent=[] if is_done else [rows[0].thread_id])


def append(database: OpenDatabase, rows: list[Row], stamp: str) -> bool:
    """False if the thread has changed since it was read."""
    stored, mark = ThreadIndex.read(database, rows[0].thread_id), rows[0].metadata[MARK]
    if stored.stamp != stamp:
        return False
    moved = ThreadIndex(
        [CheckpointEntry(row.namespace, row.id, None, row.metadata) for row in rows],
        [
            WriteEntry(row.namespace, row.id, task, channel, len(value.data))
            for row in rows
            for task, channel, value in row.writes
        ],
    )
    mark["source_size"] = stored.under(mark["source"]).size(with_answers=True)
    mark["size"] = moved.under(rows[0].id).size(with_answers=False)
    has_paths = "task_path" in database.columns_of(database.writes_table)
    for row in rows:
        for table, own in (*_checkpoint_rows(database, row), *_write_rows(database, row, has_paths)):
            columns = {"thread_id": row.thread_id, "checkpoint_ns": row.namespace, **own}
            statement = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
            database.rows(statement, tuple(columns.values()))
    return True


def _checkpoint_rows(database: OpenDatabase, row: Row) -> Iterator[tuple[str, dict[str, Any]]]:
    parent = row.parent and row.parent["configurable"]["checkpoint_id"]
    ids, metadata = {"checkpoint_id": row.id, "parent_checkpoint_id": parent}, json.dumps(row.metadata)
    if not database.is_postgres:
        stored = {"type": row.checkpoint.type, "checkpoint": row.checkpoint.data}
        yield "checkpoints", {**ids, **stored, "metadata": metadata.encode()}
        return
    inline = {}
    for channel, value in row.checkpoint["channel_values"].items():
        if isinstance(value, StoredBytes):
            version = row.checkpoint["channel_versions"][channel]
            yield (
                "checkpoint_blobs",
                {"channel": channel, "version": version, "type": value.type, "blob": value.data},
            )
        if type(value) is not StoredBytes:
            inline[channel] = isinstance(value, StoredSnapshot) or value
    checkpoint = json.dumps({**row.checkpoint, "channel_values": inline})
    yield "checkpoints", {**ids, "checkpoint": checkpoint, "metadata": metadata}


def _write_rows(database: OpenDatabase, row: Row, has_paths: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    counts: collections.Counter[str] = collections.Counter()
    for task, channel, value in row.writes:
        columns = {"checkpoint_id": row.id, "task_id": task, "idx": WRITES_IDX_MAP.get(channel, counts[task])}
        columns |= {
            "channel": channel,
            "type": value.type,
            "blob" if database.is_postgres else "value": value.data,
        }
        counts[task] += channel not in WRITES_IDX_MAP
        yield (
            database.writes_table,
            columns | ({"task_path": row.task_paths.get(task, "")} if has_paths else {}),
        )
