"""LangGraph's own savers, made to read without setting anything up."""

from __future__ import annotations

import sqlite3
from typing import Any

from replayproof.worker.compat.missing import required


def sqlite_reader(connection: sqlite3.Connection, serde: Any) -> Any:
    from langgraph.checkpoint.sqlite import SqliteSaver

    saver: Any = SqliteSaver(connection, serde=serde)
    required(saver, "is_setup")
    saver.is_setup = True  # Its setup writes, even before a read.
    if not _has_paths(connection):
        with SqliteSaver.from_conn_string(":memory:") as blank:
            blank.setup()
            if _has_paths(blank.conn):  # The file is older than the saver.
                required(saver, "_has_task_path")
                saver._has_task_path = False
    return saver


def _has_paths(connection: sqlite3.Connection) -> bool:
    return ("task_path",) in connection.execute("SELECT name FROM pragma_table_info('writes')").fetchall()
