"""LangGraph's own savers, made to read without setting anything up, and to save without a thread."""

from __future__ import annotations

import sqlite3
from concurrent.futures import Future
from typing import Any

from replayproof.worker.compat.missing import required

_SAVES = ("put_writes", "_checkpointer_put_after_previous")


def save_in_place() -> None:
    """For a saver in memory, starting a thread costs more than the save. Other work still gets one."""
    from langchain_core.runnables.config import ContextThreadPoolExecutor

    in_the_background = ContextThreadPoolExecutor.submit

    def submit(executor: Any, run: Any, /, *arguments: Any, **options: Any) -> Any:
        # LangGraph submits `context.run` with the function as its first argument.
        if not arguments or getattr(arguments[0], "__name__", None) not in _SAVES:
            return in_the_background(executor, run, *arguments, **options)
        future: Future[Any] = Future()
        try:
            future.set_result(run(*arguments, **options))
        except Exception as error:
            future.set_exception(error)
        return future

    ContextThreadPoolExecutor.submit = submit  # type: ignore[method-assign,assignment]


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
