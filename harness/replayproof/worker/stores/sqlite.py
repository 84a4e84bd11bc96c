from __future__ import annotations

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
    if spec.get("hurried"):
        # A killed process loses nothing that it has written: syncing guards only against a loss of power.
        # Larger pages take fewer system calls for a large state.
        session.settled(session.saver.conn.executescript("PRAGMA synchronous=OFF; PRAGMA page_size=16384"))
    if spec.get("cross_thread"):
        from langgraph.store.sqlite import AsyncSqliteStore, SqliteStore

        path = path if path == ":memory:" else f"{path}.store"
        store = AsyncSqliteStore if session.is_async else SqliteStore
        session.store = session.enter(store.from_conn_string(path))
        session.settled(session.store.setup())


def stored_bytes(session: Session) -> int:
    pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    cursor = session.settled(session.saver.conn.execute(pages))
    return int(session.settled(cursor.fetchall())[0][0])
