"""Copies out of the user's database, made by a process that runs none of the user's code."""

from __future__ import annotations

import contextlib
import pickle
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from replayproof.wire.audits import (
    DatabaseAccess,
    Exported,
    ExportOwnTables,
    ExportPage,
    ExportPast,
    ExportStore,
    ExportThread,
    ExportThreads,
    FindServers,
    ListThreads,
)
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


@serves(FindServers)
def find_servers(session: Session, request: FindServers) -> Exported:
    return reading(
        request.database, lambda database: Exported(servers=database.servers()), of_checkpoints=False
    )


@serves(ListThreads)
def list_threads(session: Session, request: ListThreads) -> Exported:
    return reading(
        request.database, lambda database: Exported(threads=database.thread_ids(request.after, _PAGE_THREADS))
    )


@serves(ExportPage)
def export_page(session: Session, request: ExportPage) -> Exported:
    def write(database: OpenDatabase) -> Exported:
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

    return reading(request.database, write)


@serves(ExportThread)
def export_thread(session: Session, request: ExportThread) -> Exported:
    def write(database: OpenDatabase) -> Exported:
        rows = []
        with _unless_corrupt(database):
            rows = whole_rows_of(database, request.thread)
        write_rows(rows, Path(request.file))
        return Exported(absent=[] if rows else [request.thread])

    return reading(request.database, write)


@serves(ExportThreads)
def export_threads(session: Session, request: ExportThreads) -> Exported:
    def write(database: OpenDatabase) -> Exported:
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

    return reading(request.database, write)


@serves(ExportPast)
def export_past(session: Session, request: ExportPast) -> Exported:
    copied = read_rows(request.copy)
    thread_id, latest = copied[0].thread_id, max(each.id for each in copied)

    def write(database: OpenDatabase) -> Exported:
        with _unless_corrupt(database):
            # The app may have gone on with the thread since it was copied.
            known = {each.id: each for each in copied}
            rows = [
                known.get(each.id, each) for each in whole_rows_of(database, thread_id) if each.id <= latest
            ]
            write_rows(rows, Path(request.file))
            return Exported(absent=[] if rows else [thread_id])
        return Exported(absent=[thread_id])

    return reading(request.database, write)


@serves(ExportStore)
def export_store(session: Session, request: ExportStore) -> Exported:
    def write(database: OpenDatabase) -> Exported:
        return Exported(absent=[] if copy_store(database, Path(request.file)) else ["store"])

    return reading(request.database, write, of_checkpoints=False)


@serves(ExportOwnTables)
def export_own_tables(session: Session, request: ExportOwnTables) -> Exported:
    def write(database: OpenDatabase) -> Exported:
        if not set(database.column("SELECT name FROM sqlite_master WHERE type = 'table'", ())) - {
            *_OF_THREADS
        }:
            return Exported(absent=["tables"])
        with contextlib.closing(sqlite3.connect(request.file, isolation_level=None)) as target:
            database.saver.conn.backup(target)
            target.execute("PRAGMA journal_mode = OFF")
            for table in _OF_THREADS:
                target.execute(f"DELETE FROM {table}")
            target.execute("VACUUM")
        return Exported()

    return reading(request.database, write)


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
