"""Access to the user's checkpoints, through the environment's own savers. All but `write` only reads."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import sqlite3
import tempfile
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from replayproof.wire.audits import Server
from replayproof.worker.compat.savers import sqlite_reader

_T = TypeVar("_T")
_ATTEMPTS = 3
_UNLOCKED = "immutable=1"
"""It takes no locks, so what was read counts only if the files stayed as they were."""
_WRITING = "mode=rw"
_POSTGRES = ("postgres://", "postgresql://")
_COLUMNS = {"thread_id", "checkpoint_ns", "checkpoint_id", "checkpoint"}
# Neither driver gives a code for these: not sqlite3 on Python 3.10, and not libpq as it connects.
_SQLITE_OUTAGE = re.compile("is locked|disk I/O error|disk is full|out of memory")
_POSTGRES_OUTAGE = re.compile("the database system is|too many clients|terminating connection")


class UnreadableError(Exception):
    """The database as a whole cannot be audited. The message is safe to show."""

    def __init__(self, message: str, outage: Literal["passing", "unreached"] | None = None) -> None:
        super().__init__(message)
        self.outage = outage


class OpenDatabase(NamedTuple):
    saver: Any
    rows: Callable[[str, tuple[Any, ...]], list[Any]]
    """Run a query with `?` for its parameters."""
    outages: tuple[type[Exception], ...]
    """Errors of the connection or the machine, which say nothing about the thread being read."""
    columns_query: str
    servers: Callable[[], list[Server]] = list
    is_postgres: bool = False

    @property
    def writes_table(self) -> str:
        return "checkpoint_writes" if self.is_postgres else "writes"

    def column(self, query: str, parameters: tuple[Any, ...]) -> list[Any]:
        return [row[0] for row in self.rows(query, parameters)]

    def columns_of(self, table: str) -> list[str]:
        return self.column(self.columns_query, (table,))

    def thread_ids(self, after: str | None, limit: int) -> list[str]:
        where, given = ("", ()) if after is None else ("WHERE thread_id > ?", (after,))
        query = f"SELECT DISTINCT thread_id FROM checkpoints {where} ORDER BY thread_id LIMIT ?"
        return self.column(query, (*given, limit))

    def nested(self, thread_ids: list[str]) -> set[str]:
        """Those that have checkpoints of subgraphs."""
        query = f"SELECT DISTINCT thread_id FROM checkpoints WHERE {among(thread_ids)} AND checkpoint_ns > ''"
        return set(self.column(query, tuple(thread_ids)))

    def task_paths(self, thread_id: str) -> dict[str, str]:
        """By task id. Older savers store none."""
        query = f"SELECT DISTINCT task_id, task_path FROM {self.writes_table} WHERE thread_id = ?"
        return (
            dict(self.rows(query, (thread_id,))) if "task_path" in self.columns_of(self.writes_table) else {}
        )

    def namespaces(self, thread_id: str, since: str | None = None) -> list[str]:
        """Of its subgraphs. With `since`, those that have a later checkpoint than that one."""
        query = "SELECT DISTINCT checkpoint_ns FROM checkpoints WHERE thread_id = ? AND checkpoint_ns > ''"
        if since is None:
            return self.column(query, (thread_id,))
        return self.column(f"{query} AND checkpoint_id > ?", (thread_id, since))


def among(thread_ids: list[str]) -> str:
    return f"thread_id IN ({', '.join('?' * len(thread_ids))})"


def write(address: str, work: Callable[[OpenDatabase], _T]) -> _T:
    """Do `work` in one transaction, during which nobody else adds a checkpoint or a write."""
    is_postgres = address.startswith(_POSTGRES)
    with (
        _postgres(address, None, writes=True)
        if is_postgres
        else _sqlite(Path(address), _WRITING, None) as database
    ):
        if is_postgres:
            # While it waits for the lock, every saver waits behind it.
            database.rows("SET LOCAL lock_timeout = '10s'", ())
            database.rows("LOCK TABLE checkpoints, checkpoint_writes IN SHARE ROW EXCLUSIVE MODE", ())
        result = work(database)
        database.rows("COMMIT", ())
    return result


def read(
    address: str,
    serde: Any,
    work: Callable[[OpenDatabase], _T],
    scratch: Path | None = None,
    *,
    of_checkpoints: bool = True,
) -> _T:
    """Do `work` on one consistent view. Keep it short: an open view holds back the app's housekeeping."""

    def checked(database: OpenDatabase) -> _T:
        if of_checkpoints:
            _require_tables(database.columns_of, database.writes_table)
        return work(database)

    if address.startswith(_POSTGRES):
        with _postgres(address, serde) as database:
            return checked(database)
    if scratch is None:  # With one, later reads share a copy that has to be made.
        with tempfile.TemporaryDirectory() as folder:
            return _read_sqlite(Path(address).resolve(), serde, checked, Path(folder))
    return _read_sqlite(Path(address).resolve(), serde, checked, scratch)


def _read_sqlite(path: Path, serde: Any, work: Callable[[OpenDatabase], _T], scratch: Path) -> _T:
    for _ in range(_ATTEMPTS):
        before = _files(path)
        try:
            file, mode = _way_in(path, before, scratch)
            with _sqlite(file, mode, serde) as database:
                result = work(database)
            if mode != _UNLOCKED or _files(path) == before:
                return result
        except UnreadableError:
            if _files(path) == before:
                raise
    # The app keeps opening and closing the file, so it will also clear away what this leaves.
    with _sqlite(path, "mode=ro", serde) as database:
        return work(database)


def _files(path: Path) -> dict[str, tuple[int, int]]:
    """The size and time of the file and of those that SQLite keeps beside it, by suffix."""
    found = {}
    for suffix in ("", "-wal", "-shm", "-journal"):
        with contextlib.suppress(FileNotFoundError):
            status = os.stat(f"{path}{suffix}")
            found[suffix] = status.st_size, status.st_mtime_ns
    return found


def _way_in(path: Path, files: dict[str, tuple[int, int]], scratch: Path) -> tuple[Path, str]:
    """`mode=ro` alone would create or change a -shm file, and fail in a read-only folder."""
    if "-journal" in files or {"-wal", "-shm"} <= files.keys():
        return path, "mode=ro&readonly_shm=1"
    if not files.get("-wal", (0, 0))[0]:
        return path, _UNLOCKED
    # SQLite reads no -wal without a -shm beside it.
    folder = scratch / f"copy-{hash(tuple(files.values()))}"
    if not folder.exists():
        try:
            folder.mkdir()
            for suffix in ("", "-wal"):
                shutil.copyfile(f"{path}{suffix}", folder / f"db{suffix}")
        except OSError as error:
            raise UnreadableError(
                f"its -wal can only be read in a copy, and copying failed ({error.strerror}). Make room in "
                "TMPDIR, or let the app open and close the database, which empties the -wal"
            ) from None
        if _files(path) != files:
            raise UnreadableError("it changed while it was copied")
    return folder / "db", "mode=ro"


@contextlib.contextmanager
def _sqlite(path: Path, mode: str, serde: Any) -> Iterator[OpenDatabase]:
    try:
        opened = sqlite3.Connection(f"{path.as_uri()}?{mode}", uri=True, timeout=20, isolation_level=None)
        with contextlib.closing(opened) as connection:

            def rows(query: str, parameters: tuple[Any, ...]) -> list[Any]:
                return connection.execute(query, parameters).fetchall()

            connection.executescript(
                "BEGIN IMMEDIATE" if mode == _WRITING else "PRAGMA query_only = ON; BEGIN"
            )
            saver, columns = sqlite_reader(connection, serde), "SELECT name FROM pragma_table_info(?)"
            yield OpenDatabase(saver, rows, (sqlite3.OperationalError, MemoryError), columns)
    except sqlite3.Error as error:
        outage: Literal["passing"] | None = "passing" if _SQLITE_OUTAGE.search(str(error)) else None
        raise UnreadableError(f"SQLite says: {error}", outage) from None


@contextlib.contextmanager
def _postgres(url: str, serde: Any, *, writes: bool = False) -> Iterator[OpenDatabase]:
    import psycopg
    from langgraph.checkpoint.postgres import PostgresSaver
    from psycopg.adapt import Loader
    from psycopg.conninfo import conninfo_to_dict
    from psycopg.types.string import TextLoader

    class UuidAsText(Loader):
        format = psycopg.pq.Format.BINARY

        def load(self, data: Any) -> str:
            return str(uuid.UUID(bytes=bytes(data)))

    class RowByRow(PostgresSaver):
        def get_tuple(self, config: Any) -> Any:
            try:
                return super().get_tuple(config)
            except psycopg.DataError as error:  # One thread's JSON, which is no outage.
                connection.rollback()
                raise ValueError from error

    try:
        settings: dict[str, Any] = {"connect_timeout": 20, **conninfo_to_dict(url)}
    except psycopg.Error:
        # The parser's message quotes the URL, password and all.
        raise UnreadableError("the URL is not one that PostgreSQL understands") from None
    try:
        opened = psycopg.connect(**settings, prepare_threshold=None)
        with contextlib.closing(opened) as connection:
            # LangGraph's own server keeps its ids in uuid columns.
            connection.adapters.register_loader("uuid", TextLoader)
            connection.adapters.register_loader("uuid", UuidAsText)
            # A transaction's snapshot is taken at its first query, which for a writer follows the lock.
            connection.read_only = not writes
            connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ

            def rows(query: str, parameters: tuple[Any, ...]) -> list[Any]:
                cursor = connection.execute(query.replace("?", "%s"), parameters)
                return cursor.fetchall() if cursor.description else []

            columns = "SELECT attname::text FROM pg_attribute WHERE attrelid = to_regclass(?)"
            yield OpenDatabase(
                RowByRow(connection, serde=serde),
                rows,
                (psycopg.Error, MemoryError),
                columns,
                lambda: _servers(connection, settings),
                is_postgres=True,
            )
    except psycopg.errors.UndefinedColumn as error:
        raise UnreadableError(
            f"its tables are older than the new code's saver ({error.diag.message_primary}). No thread is "
            "damaged, but none resumes until that saver's setup() has migrated them. Audit again after it"
        ) from None
    except psycopg.Error as error:
        said = f"PostgreSQL says: {' '.join(str(error).split())}"
        if _POSTGRES_OUTAGE.search(said):
            raise UnreadableError(said, "passing") from None
        is_cut_off = isinstance(error, (psycopg.OperationalError, psycopg.InterfaceError))
        raise UnreadableError(said, "unreached" if is_cut_off else None) from None


def _servers(connection: Any, settings: dict[str, Any]) -> list[Server]:
    """The one that answered, and the others of a URL that lists several."""
    info = connection.info
    hosts = [info.host, info.hostaddr, *str(settings.get("host", "")).split(",")]
    ports = {info.port, *(int(port) for port in str(settings.get("port", "")).split(",") if port.isdigit())}
    return [Server(host, port) for host in dict.fromkeys(hosts) if host for port in sorted(ports)]


def _require_tables(columns_of: Callable[[str], list[str]], writes: str) -> None:
    columns = set(columns_of("checkpoints"))
    if not columns:
        raise UnreadableError('it has no table "checkpoints", so no LangGraph saver has written to it')
    if _COLUMNS - columns == {"checkpoint_id"}:
        raise UnreadableError(
            "its tables are those of ShallowPostgresSaver or AsyncShallowPostgresSaver, which LangGraph has "
            "deprecated. Only those of PostgresSaver and SqliteSaver are read"
        )
    if lacking := _COLUMNS - columns:
        raise UnreadableError(
            f'its table "checkpoints" lacks {", ".join(sorted(lacking))}, so it is not that of '
            "LangGraph's SqliteSaver or PostgresSaver"
        )
    if not columns_of(writes):
        raise UnreadableError(f'it has no table "{writes}", where LangGraph keeps the open questions')
