"""The statements and commits of a saver's SQLite connections. A file has no connection to cut."""

from __future__ import annotations

import contextlib
import functools
import sqlite3
import sqlite3.dbapi2
from collections.abc import Iterable, Iterator
from typing import Any

from replayproof.worker.inside.calls import is_the_savers, served_call

_FACTORY_POSITION = 5


@functools.cache
def install() -> None:
    """Before the saver connects. Tracing would do too, but it spells out every stored value in hex."""
    connect = sqlite3.connect

    @functools.wraps(connect)
    def watched(*arguments: Any, **options: Any) -> Any:
        if is_the_savers() and len(arguments) <= _FACTORY_POSITION:
            options = {"factory": _Connection, **options}
        return connect(*arguments, **options)

    sqlite3.connect = sqlite3.dbapi2.connect = watched


@contextlib.contextmanager
def _step(connection: sqlite3.Connection, *, is_statement: bool = True) -> Iterator[None]:
    if not (call := served_call()):
        yield
        return
    was_open, changes = connection.in_transaction, connection.total_changes
    yield
    if not connection.in_transaction and (was_open or connection.total_changes != changes):
        call.passes("commit")
    elif is_statement:
        call.passes("statement")


class _Cursor(sqlite3.Cursor):
    def execute(self, *arguments: Any) -> Any:
        with _step(self.connection):
            return super().execute(*arguments)

    def executescript(self, *arguments: Any) -> Any:
        with _step(self.connection):
            return super().executescript(*arguments)

    def executemany(self, statement: str, rows: Iterable[Any], /) -> Any:
        def one_by_one() -> Iterator[Any]:
            for row in rows:
                with _step(self.connection):  # The next row is asked for once this one has run.
                    yield row

        return super().executemany(statement, one_by_one() if served_call() else rows)


class _Connection(sqlite3.Connection):
    def cursor(self, factory: Any = _Cursor) -> Any:
        return super().cursor(factory)

    def execute(self, *arguments: Any) -> Any:
        return self.cursor().execute(*arguments)

    def executemany(self, *arguments: Any) -> Any:
        return self.cursor().executemany(*arguments)

    def executescript(self, *arguments: Any) -> Any:
        return self.cursor().executescript(*arguments)

    def commit(self) -> None:
        with _step(self, is_statement=False):
            super().commit()

    def __exit__(self, kind: Any, *rest: Any) -> Any:
        with contextlib.nullcontext() if kind else _step(self, is_statement=False):
            return super().__exit__(kind, *rest)
