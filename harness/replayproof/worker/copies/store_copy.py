"""The cross-thread store in a rehearsal. Each play reads the copy, and writes to an overlay of its own."""

from __future__ import annotations

import contextlib
import copy
import json
import sqlite3
import sys
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from langgraph.store.base import GetOp, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from replayproof.wire.audits import PRIVATE_DATABASE
from replayproof.worker.copies import databases
from replayproof.worker.session import Session

_COLUMNS = {"prefix", "key", "value"}
_ITEMS_AT_A_TIME = 1000


def copy_store(database: databases.OpenDatabase, target: Path) -> bool:
    """The table of `SqliteStore` or `PostgresStore`, if the database has one."""
    if not set(database.columns_of("store")) >= _COLUMNS:
        return False
    target.unlink(missing_ok=True)
    with contextlib.closing(sqlite3.Connection(target)) as made, made:
        made.execute("CREATE TABLE store (prefix TEXT, key TEXT, value, PRIMARY KEY (prefix, key))")
        query = "SELECT prefix, key, CAST(value AS text) FROM store {} ORDER BY prefix, key LIMIT ?"
        page = database.rows(query.format(""), (_ITEMS_AT_A_TIME,))
        while page:
            made.executemany("INSERT INTO store VALUES (?, ?, ?)", page)
            page = database.rows(
                query.format("WHERE (prefix, key) > (?, ?)"), (*page[-1][:2], _ITEMS_AT_A_TIME)
            )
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
        self._known: set[tuple[tuple[str, ...], str]] = set()
        self.was_missed = False

        async def abatch(_: Any, operations: Iterable[Any]) -> Any:
            return self._batch(operations)

        members = {"__slots__": (), "batch": lambda _, operations: self._batch(operations), "abatch": abatch}
        store.__class__ = type(type(store).__name__, (type(store),), members)

    def _batch(self, operations: Iterable[Any]) -> Any:
        operations = list(operations)
        with self._lock:
            for each in operations:
                if isinstance(each, PutOp):
                    continue
                self.was_missed |= self._copy is None and not self._is_filled
                for namespace, key, value in self._needed_by(each):
                    if (namespace, key) not in self._known:
                        self._known.add((namespace, key))
                        self._overlay.batch([PutOp(namespace, key, value)])
            self._known.update((each.namespace, each.key) for each in operations if isinstance(each, PutOp))
            return self._overlay.batch(operations)

    def _needed_by(self, operation: Any) -> Iterator[tuple[tuple[str, ...], str, Any]]:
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
        for prefix, key, value in rows:
            yield tuple(prefix.split(".")), key, json.loads(value)
        for item in filter(None, imported):
            yield item.namespace, item.key, copy.deepcopy(item.value)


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
