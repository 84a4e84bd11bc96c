"""Seeing what nobody named: writes to files and databases, requests and subprocesses.

Files, mail and subprocesses raise audit events. Database and HTTP clients are
intercepted at the one function that all their traffic passes. Logs, caches and models are left out.
"""

from __future__ import annotations

import functools
import os
import re
import sqlite3
import sqlite3.dbapi2
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, Literal

from replayproof.confinement.project_copy import copying
from replayproof.plays.events import Write
from replayproof.wire.watching import FIRST_WRITE
from replayproof.worker.apps.calls import Interceptor
from replayproof.worker.apps.code_lines import frames_of_this_task, line_of
from replayproof.worker.apps.confinement import project_file
from replayproof.worker.apps.effects import Effects
from replayproof.worker.points import announcer, inside_saver

WriteKind = Literal["file", "database", "request", "subprocess"]
_QUIET_PACKAGES = {
    *(
        "logging",
        "loguru",
        "structlog",
        "warnings",
        "tempfile",
        "importlib",
        "_frozen_importlib",
        "platform",
        "ctypes",
    ),
    *("langsmith", "opentelemetry", "sentry_sdk", "diskcache", "joblib", "filelock", "tiktoken"),
    *("openai", "anthropic"),
}
_OUR_OWN = ("replayproof.worker.apps.storage", "replayproof.worker.apps.models")
_QUIET_FILES = re.compile(r"(^|[/._-])(logs?|caches?|lock|pycache)([/._-]|$)", re.IGNORECASE)
# Each changes the table again when it is repeated. An upsert, a DELETE or a plain UPDATE does not.
_ADDS = re.compile(r"\s*INSERT\s+INTO\b(?!.*\bON\s+(CONFLICT|DUPLICATE)\b)", re.IGNORECASE | re.DOTALL)
_ACCUMULATES = re.compile(r"\s*UPDATE\b.*\b(\w+)\s*=\s*\1\s*(\+|-|\*|\|\|)", re.IGNORECASE | re.DOTALL)
_CHANGES = re.compile(r"\s*(INSERT|UPDATE|DELETE|REPLACE)\b", re.IGNORECASE)
_SQLALCHEMY = "sqlalchemy.engine.default.DefaultDialect.do_execute"
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_SQL = (
    *("psycopg.Cursor.execute", "psycopg.AsyncCursor.execute", "pymysql.cursors.Cursor.execute"),
    *("asyncpg.connection.Connection.execute", "aiosqlite.core.Connection.execute"),
)
_HTTP: dict[str, Callable[..., tuple[Any, Any]]] = {
    "http.client.HTTPConnection.putrequest": lambda client, method, url, *_, **__: (method, url),
    **{
        f"{library}.{method}": lambda _, request: (request.method, request.url.path)
        for library in ("httpx", "httpx2")
        for method in ("HTTPTransport.handle_request", "AsyncHTTPTransport.handle_async_request")
    },
    "aiohttp.client.ClientSession._request": lambda _, method, str_or_url, **__: (method, str_or_url),
}


class WriteWatch:
    def __init__(self, effects: Effects) -> None:
        self._effects, self._witness = effects, effects.witness

    def install(self) -> None:
        sys.addaudithook(self._audit)
        self._trace_sqlite()
        wraps = {name: functools.partial(_before, self._before_a_statement) for name in _SQL}
        wraps |= {
            name: functools.partial(_before, functools.partial(self._request, read))
            for name, read in _HTTP.items()
        }
        wraps[_SQLALCHEMY] = functools.partial(_before, lambda *given, **_: self._changing(given[2]))
        Interceptor(dict(wraps)).install()

    def _changing(self, query: Any) -> None:
        """By the serving code: a node has not started, and it is not the saver."""
        witness = self._witness
        if (
            witness.request.contested
            and not (witness.executions or inside_saver.get())
            and _CHANGES.match(str(query))
        ):
            announcer().passes(FIRST_WRITE)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            path, _, flags = arguments
            if flags & (os.O_WRONLY | os.O_RDWR) and not isinstance(path, int):
                self._file(os.path.abspath(os.fsdecode(path)), flags)
        elif event in ("subprocess.Popen", "os.system"):
            self._tell(self._write("subprocess", str(arguments[1 if event == "subprocess.Popen" else 0])))
        elif event == "smtplib.send" and os.fsdecode(arguments[1]).lower().startswith("rcpt"):
            self._tell(self._write("request", os.fsdecode(arguments[1]).strip()))

    def _file(self, path: str, flags: int) -> None:
        if path.startswith(("/dev/", "/proc/")):
            return
        name, appends = project_file(path) or "/".join(path.split("/")[-2:]), bool(flags & os.O_APPEND)
        is_temporary = path.startswith(os.environ.get("TMPDIR", "/dev/null")) and not appends
        if not is_temporary and not _QUIET_FILES.search(name):
            self._tell(self._write("file", path, replaces=not appends))

    def _before_a_statement(self, client: Any, query: Any = "", *parameters: Any, **_: Any) -> None:
        self._changing(query)
        self._statement(client, query, *parameters)

    def _statement(self, _client: Any, query: Any = "", *parameters: Any, **_: Any) -> None:
        if _ADDS.match(str(query)) or _ACCUMULATES.match(str(query)):
            self._tell(self._write("database", f"{query} {parameters}"))

    def _request(self, read: Callable[..., tuple[Any, Any]], *arguments: Any, **options: Any) -> None:
        method, url = read(*arguments, **options)
        method = str(method).upper()
        self._tell(self._write("request", f"{method} {url}", only_reads=method in _SAFE_METHODS))

    def _trace_sqlite(self) -> None:
        """Through a subclass, which sees that a statement succeeded. A ledger's refusal is no write."""
        connect, notice, changing = sqlite3.connect, self._statement, self._changing

        def watched(name: str) -> Any:
            def method(cursor: Any, statement: str, /, *parameters: Any) -> Any:
                changing(statement)
                result = getattr(sqlite3.Cursor, name)(cursor, statement, *parameters)
                if cursor.rowcount:
                    notice(cursor, statement, parameters if name == "execute" else ())
                return result

            return method

        def through_a_cursor(name: str) -> Any:
            return lambda connection, /, *arguments: getattr(connection.cursor(), name)(*arguments)

        names = ("execute", "executemany")
        cursor = type("Cursor", (sqlite3.Cursor,), {name: watched(name) for name in names})
        members = {name: through_a_cursor(name) for name in names}
        members["cursor"] = lambda connection, factory=cursor: sqlite3.Connection.cursor(connection, factory)
        factory = type("Connection", (sqlite3.Connection,), members)

        @functools.wraps(connect)
        def traced(*arguments: Any, **options: Any) -> Any:
            is_own = any(project_file(each.f_code.co_filename) for each in frames_of_this_task())
            return connect(
                *arguments, **{"factory": factory, **options} if is_own and len(arguments) < 6 else options
            )

        sqlite3.connect = sqlite3.dbapi2.connect = traced

    def _write(self, kind: WriteKind, target: str, **how: bool) -> Write | None:
        if inside_saver.get() or copying.get() or not self._witness.executions:
            return None
        for frame in frames_of_this_task():
            module = str(frame.f_globals.get("__name__"))
            if module.partition(".")[0] in _QUIET_PACKAGES or module.startswith(_OUR_OWN):
                return None
            if line := line_of(frame):
                by = self._witness.current()
                if {by.node, by.node.rpartition("/")[2]} & set(self._effects.named("node")):
                    return None
                return Write(by, kind, self._witness.portable(target), line, _function_of(frame), **how)
        return None

    def _tell(self, write: Write | None) -> None:
        if write and (calls := self._witness.open_calls.get()):
            calls[-1].writes.append(write)
        elif write:
            self._witness.see(write)


def _before(notice: Callable[..., None], function: Any) -> Any:
    @functools.wraps(function, updated=())
    def call(*arguments: Any, **options: Any) -> Any:
        notice(*arguments, **options)
        return function(*arguments, **options)

    return call


def _function_of(frame: FrameType) -> str:
    name = getattr(frame.f_code, "co_qualname", frame.f_code.co_name)
    return "" if "<" in name else f"{frame.f_globals.get('__name__')}.{name}"
