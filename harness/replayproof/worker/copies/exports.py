"""Copies out of the user's database, made by a process that runs none of the user's code."""

from __future__ import annotations

import contextlib
import functools
import pickle
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from replayproof.wire import audits
from replayproof.wire.audits import DatabaseAccess, Exported
from replayproof.worker.copies import aegra, databases, handover
from replayproof.worker.copies.databases import OpenDatabase
from replayproof.worker.copies.rows import (
    BeforeMoves,
    Undecoded,
    last_input_of,
    read_rows,
    rows_of,
    whole_rows_of,
    write_rows,
)
from replayproof.worker.copies.store_copy import copy_store
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session

_OF_THREADS = ("checkpoints", "writes")
_PAGE_THREADS, _PAGE_BYTES = 500, 8 * 2**20


_Export = Callable[[Any, OpenDatabase], Exported]


def _exports(kind: type[audits.DatabaseRead], *, of_checkpoints: bool = True) -> Callable[[_Export], _Export]:
    """As `serves`, for a function of the request and its open database."""

    def register(export: _Export) -> _Export:
        @serves(kind)
        def serve(session: Session, request: audits.DatabaseRead) -> Exported:
            work = functools.partial(export, request)
            return reading(request.database, work, of_checkpoints=of_checkpoints)

        return export

    return register


@_exports(audits.FindServers, of_checkpoints=False)
def find_servers(request: audits.FindServers, database: OpenDatabase) -> Exported:
    return Exported(servers=database.servers())


@_exports(audits.ListThreads)
def list_threads(request: audits.ListThreads, database: OpenDatabase) -> Exported:
    return Exported(threads=database.thread_ids(request.after, _PAGE_THREADS))


@_exports(audits.ExportPage)
def export_page(request: audits.ExportPage, database: OpenDatabase) -> Exported:
    nested, until = database.nested(request.threads), time.monotonic() + request.seconds
    page, size = {}, 0
    for thread_id in request.threads:
        page[thread_id] = handover.pack(
            database, thread_id, is_nested=thread_id in nested, whole=request.whole
        )
        size += len(page[thread_id])
        if size > _PAGE_BYTES or time.monotonic() > until:
            break
    Path(request.file).write_bytes(pickle.dumps(page))
    statuses = aegra.refusing_statuses(database, list(page))
    return Exported(
        threads=list(page), statuses=statuses or {}, absent=["thread"] if statuses is None else []
    )


@_exports(audits.ExportThread)
def export_thread(request: audits.ExportThread, database: OpenDatabase) -> Exported:
    rows = []
    with _unless_corrupt(database):
        rows = whole_rows_of(database, request.thread)
    write_rows(rows, Path(request.file))
    return Exported(absent=[] if rows else [request.thread])


@_exports(audits.ExportThreads)
def export_threads(request: audits.ExportThreads, database: OpenDatabase) -> Exported:
    nested, absent = database.nested(request.threads), []
    for number, thread_id in enumerate(request.threads):
        rows = []
        with _unless_corrupt(database):
            rows = rows_of(database, thread_id, is_nested=thread_id in nested)
            if thread_id in request.finished:
                rows += [each for each in last_input_of(database, thread_id) if each not in rows]
        write_rows(rows, Path(request.folder, str(number)))
        absent += [] if rows else [thread_id]
    return Exported(absent=absent)


@_exports(audits.ExportPast)
def export_past(request: audits.ExportPast, database: OpenDatabase) -> Exported:
    copied = read_rows(request.copy)
    thread_id, known = copied[0].thread_id, {row.id: row for row in copied}
    latest = max(known)
    with _unless_corrupt(database):
        # The app may have gone on with the thread since it was copied.
        rows = [known.get(row.id, row) for row in whole_rows_of(database, thread_id) if row.id <= latest]
        write_rows(rows, Path(request.file))
        return Exported(absent=[] if rows else [thread_id])
    return Exported(absent=[thread_id])


@_exports(audits.ExportStore, of_checkpoints=False)
def export_store(request: audits.ExportStore, database: OpenDatabase) -> Exported:
    return Exported(absent=[] if copy_store(database, Path(request.file)) else ["store"])


@_exports(audits.ExportOwnTables)
def export_own_tables(request: audits.ExportOwnTables, database: OpenDatabase) -> Exported:
    if set(database.column("SELECT name FROM sqlite_master WHERE type = 'table'", ())) <= {*_OF_THREADS}:
        return Exported(absent=["tables"])
    with contextlib.closing(sqlite3.connect(request.file, isolation_level=None)) as target:
        database.saver.conn.backup(target)
        target.execute("PRAGMA journal_mode = OFF")
        for table in _OF_THREADS:
            target.execute(f"DELETE FROM {table}")
        target.execute("VACUUM")
    return Exported()


def reading(
    access: DatabaseAccess, work: Callable[[OpenDatabase], Exported], *, of_checkpoints: bool = True
) -> Exported:
    def as_asked(database: OpenDatabase) -> Exported:
        run = access.without_run
        return work(database._replace(saver=BeforeMoves(database.saver, run)) if run else database)

    try:
        scratch = Path(access.scratch)
        return databases.read(access.address, Undecoded(), as_asked, scratch, of_checkpoints=of_checkpoints)
    except databases.UnreadableError as error:
        return Exported(unreadable=str(error), outage=error.outage)


@contextlib.contextmanager
def _unless_corrupt(database: OpenDatabase) -> Iterator[None]:
    try:
        yield
    except database.outages:
        raise
    except Exception:  # One thread's rows, which leaves that thread unrehearsed.
        return
