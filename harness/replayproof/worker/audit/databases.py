"""Read-only access to the user's checkpoints, through the environment's own savers."""

from __future__ import annotations

import contextlib
import os
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from replayproof.worker.apps.guard import as_the_store
from replayproof.worker.audit import redirect
from replayproof.worker.compat.savers import sqlite_reader

_T = TypeVar("_T")
_COLUMNS = {"thread_id", "checkpoint_ns", "checkpoint_id", "checkpoint"}


class UnreadableError(Exception):
    """The database as a whole cannot be audited. The message is safe to show."""


class OpenDatabase(NamedTuple):
    saver: Any
    column: Callable[[str, tuple[Any, ...]], list[Any]]
    """Run a query with `?` for its parameters, and return its first column."""
    outages: tuple[type[Exception], ...]
    """Errors of the connection, which say nothing about the thread being read."""

    def thread_ids(self, after: str | None, limit: int) -> list[str]:
        where, given = ("", ()) if after is None else ("WHERE thread_id > ?", (after,))
        query = f"SELECT DISTINCT thread_id FROM checkpoints {where} ORDER BY thread_id LIMIT ?"
        return self.column(query, (*given, limit))

    def namespaces(self, thread_id: str) -> list[str]:
        query = "SELECT DISTINCT checkpoint_ns FROM checkpoints WHERE thread_id = ? AND checkpoint_ns > ''"
        return self.column(query, (thread_id,))


def read(address: str, serde: Any, work: Callable[[OpenDatabase], _T]) -> _T:
    """Do `work` on one consistent view. Keep it short: an open view holds back the app's housekeeping."""
    if address.startswith(("postgres://", "postgresql://")):
        with _postgres(address, serde) as database:
            return work(database)
    path = Path(address).resolve()
    if (idle := _state_if_idle(path)) is not None:
        # Even a read-only connection would leave -wal and -shm files behind, owned by us, and
        # would fail in a read-only folder. An immutable one takes no locks, so check afterwards.
        try:
            with _sqlite(path, "immutable=1", serde) as database:
                result = work(database)
            if _state_if_idle(path) == idle:
                return result
        except UnreadableError:
            if _state_if_idle(path) == idle:
                raise
    with _sqlite(path, "mode=ro", serde) as database:
        return work(database)


def _state_if_idle(path: Path) -> tuple[int, ...] | None:
    if any(os.path.exists(f"{path}{suffix}") for suffix in ("-wal", "-journal")):
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


@contextlib.contextmanager
def _sqlite(path: Path, mode: str, serde: Any) -> Iterator[OpenDatabase]:
    try:
        opened = redirect.connect(f"{path.as_uri()}?{mode}", uri=True, timeout=20, isolation_level=None)
        with contextlib.closing(opened) as connection:

            def column(query: str, parameters: tuple[Any, ...]) -> list[Any]:
                return [row[0] for row in connection.execute(query, parameters)]

            connection.execute("PRAGMA query_only = ON")
            connection.execute("BEGIN")
            _require_tables(lambda table: column("SELECT name FROM pragma_table_info(?)", (table,)), "writes")
            saver = sqlite_reader(connection, serde)
            yield OpenDatabase(saver, column, (sqlite3.OperationalError,))
    except sqlite3.Error as error:
        raise UnreadableError(f"SQLite says: {error}") from None


@contextlib.contextmanager
def _postgres(url: str, serde: Any) -> Iterator[OpenDatabase]:
    import psycopg
    from langgraph.checkpoint.postgres import PostgresSaver
    from psycopg.conninfo import conninfo_to_dict

    try:
        settings: dict[str, Any] = {"connect_timeout": 20, **conninfo_to_dict(url)}
    except psycopg.Error:
        # The parser's message quotes the URL, password and all.
        raise UnreadableError("the URL is not one that PostgreSQL understands") from None
    try:
        with as_the_store():
            opened = psycopg.connect(**settings, prepare_threshold=None)
        with contextlib.closing(opened) as connection:
            connection.read_only = True
            connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ

            def column(query: str, parameters: tuple[Any, ...]) -> list[Any]:
                return [row[0] for row in connection.execute(query.replace("?", "%s"), parameters)]

            query = "SELECT attname::text FROM pg_attribute WHERE attrelid = to_regclass(?)"
            _require_tables(lambda table: column(query, (table,)), "checkpoint_writes")
            saver = PostgresSaver(connection, serde=serde)
            yield OpenDatabase(saver, column, (psycopg.Error,))
    except psycopg.Error as error:
        raise UnreadableError(f"PostgreSQL says: {' '.join(str(error).split())}") from None


def _require_tables(columns_of: Callable[[str], list[str]], writes: str) -> None:
    columns = set(columns_of("checkpoints"))
    if not columns:
        raise UnreadableError('it has no table "checkpoints", so no LangGraph saver has written to it')
    if lacking := _COLUMNS - columns:
        raise UnreadableError(
            f'its table "checkpoints" lacks {", ".join(sorted(lacking))}, so it is not that of '
            "LangGraph's SqliteSaver or PostgresSaver"
        )
    if not columns_of(writes):
        raise UnreadableError(f'it has no table "{writes}", where LangGraph keeps the open questions')
