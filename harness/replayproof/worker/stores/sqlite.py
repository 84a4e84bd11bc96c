from __future__ import annotations

import sqlite3
from typing import Any

from replayproof.worker.session import Session


def open_storage(session: Session, spec: dict[str, Any]) -> None:
    saver: Any
    if session.is_async:
        from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver as saver
    else:
        from langgraph.checkpoint.sqlite import SqliteSaver as saver
    path = spec.get("path", ":memory:")
    session.saver = session.enter(saver.from_conn_string(path))
    session.server = f"SQLite {sqlite3.sqlite_version}"
    if spec.get("hurried"):
        _hurry(session)
    if spec.get("cross_thread"):
        from langgraph.store.sqlite import AsyncSqliteStore, SqliteStore

        path = path if path == ":memory:" else f"{path}.store"
        store = AsyncSqliteStore if session.is_async else SqliteStore
        session.store = session.enter(store.from_conn_string(path))
        session.settled(session.store.setup())


def _hurry(session: Session) -> None:
    """Nothing here changes what a killed process leaves behind."""
    connection = session.saver.conn
    # Syncing guards only against a loss of power. Larger pages take fewer system calls for a large state.
    session.settled(connection.executescript("PRAGMA synchronous=OFF; PRAGMA page_size=65536"))
    if not session.is_async:
        # The write-ahead log that the saver asks for would write each new page twice.
        connection.execute("PRAGMA journal_mode=PERSIST")
        connection.set_authorizer(_keeping_the_journal_mode)


def _keeping_the_journal_mode(action: int, name: str | None, *_: object) -> int:
    is_change = action == sqlite3.SQLITE_PRAGMA and name == "journal_mode"
    return sqlite3.SQLITE_IGNORE if is_change else sqlite3.SQLITE_OK


def stored_bytes(session: Session) -> int:
    pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    cursor = session.settled(session.saver.conn.execute(pages))
    return int(session.settled(cursor.fetchall())[0][0])
