"""The cross-thread store in a rehearsal. Each play reads the copy, and writes to an overlay of its own."""

from __future__ import annotations

import contextlib
import copy
import datetime
import json
import sqlite3
import sys
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from langgraph.store.base import GetOp, Item, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from replayproof.wire.audits import PRIVATE_DATABASE
from replayproof.worker.apps.store_search import newest_first
from replayproof.worker.copies import databases
from replayproof.worker.session import Session

_COLUMNS = {"prefix", "key", "value", "created_at", "updated_at"}
_ITEMS_AT_A_TIME = 1000


def copy_store(database: databases.OpenDatabase, target: Path) -> bool:
    """The table of `SqliteStore` or `PostgresStore`, if the database has one."""
    if not set(database.columns_of("store")) >= _COLUMNS:
        return False
    target.unlink(missing_ok=True)
    # SQLite's times are whole seconds, and a search gives the items of one second as they were put.
    place = "rowid" if isinstance(database.saver.conn, sqlite3.Connection) else "0"
    columns = f"prefix, key, CAST(value AS text), created_at, updated_at, {place}"
    query = f"SELECT {columns} FROM store {{}} ORDER BY prefix, key LIMIT {_ITEMS_AT_A_TIME}"
    with contextlib.closing(sqlite3.Connection(target)) as made, made:
        made.execute(
            "CREATE TABLE store (prefix, key, value, created, updated, place, PRIMARY KEY (prefix, key))"
        )
        page = database.rows(query.format(""), ())
        while page:
            texts = [(*map(str, item), place) for *item, place in page]
            made.executemany("INSERT INTO store VALUES (?, ?, ?, ?, ?, ?)", texts)
            page = database.rows(query.format("WHERE (prefix, key) > (?, ?)"), page[-1][:2])
    return True


class StoreCopy:
    """Takes over the session's store in place, since the app may hold references to it."""

    def __init__(self, session: Session, file: str | None) -> None:
        store = session.store
        file = _of_its_own(session) or file
        # The class itself, since `sqlite3.connect` would make a private copy of the file.
        self._copy = (
            sqlite3.Connection(f"file:{file}?immutable=1", uri=True, check_same_thread=False)
            if file
            else None
        )
        self._from_import = InMemoryStore()
        for item in store.search((), limit=sys.maxsize):
            self._from_import.put(item.namespace, item.key, item.value)
        self._is_filled = store is session.own_store and bool(store.list_namespaces(limit=1))
        self._lock = threading.RLock()
        self._overlay = InMemoryStore()
        self._is_in_memory = store is session.own_store and self._copy is None
        self._places: dict[tuple[tuple[str, ...], str], int] = {}
        """Of each item that was loaded or put, among those of one second."""
        self.was_missed = False

        async def abatch(_: Any, operations: Iterable[Any]) -> Any:
            return self._batch(operations)

        members = {"__slots__": (), "batch": lambda _, operations: self._batch(operations), "abatch": abatch}
        store.__class__ = type(type(store).__name__, (type(store),), members)

    def _batch(self, operations: Iterable[Any]) -> Any:
        operations = list(operations)
        puts = [operation for operation in operations if isinstance(operation, PutOp)]
        with self._lock:
            for read in (operation for operation in operations if not isinstance(operation, PutOp)):
                self.was_missed |= self._copy is None and not self._is_filled
                for item, place in self._needed_by(read):
                    if (item.namespace, item.key) not in self._places:
                        self._load(item, place)
            self._places |= {(put.namespace, put.key): 0 for put in puts}
            apply = self._overlay.batch
            return apply(operations) if self._is_in_memory else newest_first(apply, self._recency)(operations)

    def _load(self, item: Item, place: int) -> None:
        self._places[item.namespace, item.key] = place
        self._overlay.batch([PutOp(item.namespace, item.key, item.value)])
        loaded: Any = self._overlay.get(item.namespace, item.key)
        loaded.created_at, loaded.updated_at = item.created_at, item.updated_at

    def _recency(self, item: Item) -> tuple[datetime.datetime, int]:
        """SQLite's times are in UTC, and have no zone."""
        zone = item.updated_at.tzinfo or datetime.timezone.utc
        return item.updated_at.replace(tzinfo=zone), -self._places[item.namespace, item.key]

    def _needed_by(self, operation: Any) -> Iterator[tuple[Item, int]]:
        """Only these are loaded, so that a play costs the same however large the store is."""
        if isinstance(operation, GetOp):
            where, given = "prefix = ? AND key = ?", (".".join(operation.namespace), operation.key)
            imported = [self._from_import.get(operation.namespace, operation.key)]
        else:
            above = operation.namespace_prefix if isinstance(operation, SearchOp) else ()
            # "/" follows "." in code order.
            where, given = (
                "prefix >= ? AND prefix < ?",
                (".".join(above), ".".join(above) + "/" if above else "\U0010ffff"),
            )
            imported = list(self._from_import.search(above, limit=sys.maxsize))
        rows = self._copy.execute(f"SELECT * FROM store WHERE {where}", given) if self._copy else ()
        for prefix, key, value, created, updated, place in rows:
            times = {"created_at": created, "updated_at": updated}  # An item parses them.
            yield Item(namespace=tuple(prefix.split(".")), key=key, value=json.loads(value), **times), place
        yield from ((copy.deepcopy(item), 0) for item in imported if item)


def _of_its_own(session: Session) -> str | None:
    """A copy of the `SqliteStore` that the graph was compiled with, read without that store's help."""
    connection = getattr(session.own_store, "conn", None)
    if not isinstance(connection, sqlite3.Connection):
        return None
    file, target = connection.execute("PRAGMA database_list").fetchone()[2], session.dir / "store.sqlite"
    if not file or Path(file).name == PRIVATE_DATABASE:
        return None
    is_copied = databases.read(
        file, None, lambda database: copy_store(database, target), of_checkpoints=False
    )
    return str(target) if is_copied else None
