"""Whether the saver that the app brings would keep a thread through a restart or a deploy."""

from __future__ import annotations

import collections
import dataclasses
import functools
import inspect
import os
import sqlite3
import sqlite3.dbapi2
from typing import Any, Literal

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import MemorySaver

from replayproof.plays.events import CodeLine
from replayproof.wire.watching import FrailSaver
from replayproof.worker.apps.code_lines import line_of, own_frame

_databases: dict[int, Any] = {}
"""By the id of each connection, its path as the app wrote it. SQLite itself tells only the absolute one."""
_made_at: dict[int, CodeLine | None] = {}
"""By the id of each saver."""


def watch_savers() -> None:
    connect, initialise = sqlite3.connect, BaseCheckpointSaver.__init__

    @functools.wraps(connect)
    def connect_and_note(database: Any, *arguments: Any, **options: Any) -> Any:
        connection = connect(database, *arguments, **options)
        _databases[id(connection)] = database
        return connection

    @functools.wraps(initialise)
    def initialise_and_note(saver: Any, *arguments: Any, **options: Any) -> None:
        _made_at[id(saver)] = line_of(own_frame())
        initialise(saver, *arguments, **options)

    sqlite3.connect = sqlite3.dbapi2.connect = connect_and_note
    BaseCheckpointSaver.__init__ = initialise_and_note  # type: ignore[assignment,method-assign]


def frail_saver(saver: Any) -> FrailSaver | None:
    flaw, line = _flaw(saver), _made_at.get(id(saver))
    return (
        FrailSaver(type(saver).__name__, flaw, line and dataclasses.replace(line, mark="")) if flaw else None
    )


def _flaw(saver: Any) -> Literal["memory", "relative path"] | None:
    if isinstance(saver, MemorySaver):
        # A subclass, or another kind of dict, may write through to something that lasts.
        is_plain = type(saver).put is MemorySaver.put and type(saver.storage) is collections.defaultdict
        return "memory" if is_plain else None
    database = _database_of(getattr(saver, "conn", None))
    if not isinstance(database, str | bytes | os.PathLike):
        return None
    path, _, query = os.fsdecode(database).removeprefix("file:").partition("?")
    if path in ("", ":memory:") or "mode=memory" in query:
        return "memory"
    return None if os.path.isabs(path) else "relative path"


def _database_of(connection: Any) -> Any:
    if isinstance(connection, sqlite3.Connection):
        return _databases.get(id(connection))
    # aiosqlite connects when it is first awaited, and keeps the path only in this closure.
    connector = getattr(connection, "_connector", None)
    return (
        inspect.getclosurevars(connector).nonlocals.get("database") if inspect.isfunction(connector) else None
    )
