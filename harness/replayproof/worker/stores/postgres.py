"""PostgreSQL. Each case works in a schema of its own, which is all that its connections can see."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from replayproof.wire.stores import NO_SERVER, DropSchemas, ProbeServer
from replayproof.worker.endings import Refused
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session

# The driver's own messages name the server and the user, which no receipt may.
_CAUSES = {
    "password": "the server did not accept the password, or needs one (PGPASSWORD and ~/.pgpass work too)",
    "does not exist": "the database or the role does not exist",
    "pg_hba.conf": "the server does not admit this user from this machine",
    "resolve": "the host's name is unknown",
    "translate host": "the host's name is unknown",
    "timeout": "the server did not answer in time",
    "too many": "the server has no free connection; try a lower --jobs",
    "SSL": "TLS could not be set up as the URL asks",
    "startup parameter": "a pooler refuses to set search_path; connect to the server itself",
}


def open_storage(session: Session, spec: dict[str, Any]) -> None:
    saver: Any
    if session.is_async:
        from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver as saver
    else:
        from langgraph.checkpoint.postgres import PostgresSaver as saver
    with session.as_the_store(), _connected(spec) as connection:
        _create_schema(connection, spec["schema"])
        session.server = f"PostgreSQL {connection.info.parameter_status('server_version')}"
    session.saver = _set_up(session, saver, spec)
    if spec.get("cross_thread"):
        from langgraph.store.postgres import AsyncPostgresStore, PostgresStore

        session.store = _set_up(session, AsyncPostgresStore if session.is_async else PostgresStore, spec)


def stored_bytes(session: Session) -> int:
    tables = """SELECT sum(pg_total_relation_size(oid)) AS size FROM pg_class
        WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace"""
    cursor = session.settled(session.saver.conn.execute(tables))
    return int(session.settled(cursor.fetchone())["size"])


@serves(ProbeServer)
def problem_with(session: Session, request: ProbeServer) -> str | None:
    spec = request.spec
    try:
        with _connected(spec) as connection, connection.transaction(force_rollback=True):
            _create_schema(connection, spec["schema"])
    except Refused as refusal:
        return str(refusal)
    return None


@serves(DropSchemas)
def drop_schemas(session: Session, request: DropSchemas) -> None:
    spec = request.spec
    with _connected(spec) as connection:
        found = "SELECT nspname FROM pg_namespace WHERE nspname ~ %s"
        for (name,) in connection.execute(found, [f"^{spec['schema']}(_[0-9]+)?$"]).fetchall():
            connection.execute(sql.SQL("DROP SCHEMA IF EXISTS {} CASCADE").format(sql.Identifier(name)))


def _set_up(session: Session, kind: Any, spec: dict[str, Any]) -> Any:
    with session.as_the_store(), _without_the_address():
        opened = session.enter(kind.from_conn_string(conninfo(spec)))
    session.settled(opened.setup())
    return opened


def _create_schema(connection: psycopg.Connection[Any], name: str) -> None:
    try:
        connection.execute(sql.SQL("CREATE SCHEMA IF NOT EXISTS {}").format(sql.Identifier(name)))
    except (psycopg.errors.InsufficientPrivilege, psycopg.errors.ReadOnlySqlTransaction):
        raise Refused("its role may not create a schema; it needs CREATE on a writable database") from None
    # Some poolers drop the option without a word, and the saver would then write to the user's own tables.
    if connection.execute("SELECT current_schemas(false)::text[]").fetchone() != ([name],):
        raise Refused("the connection ignores search_path, as some poolers do; connect to the server itself")


def _connected(spec: dict[str, Any]) -> psycopg.Connection[Any]:
    with _without_the_address():
        return psycopg.connect(conninfo(spec), autocommit=True)


def conninfo(spec: dict[str, Any]) -> str:
    defaults = {"connect_timeout": 30, "password": spec.get("password")}
    given: dict[str, Any] = {**defaults, **conninfo_to_dict(spec["url"])}
    given["options"] = f"{given.get('options', '')} -c search_path={spec['schema']}".strip()
    return make_conninfo(**given)


@contextlib.contextmanager
def _without_the_address() -> Iterator[None]:
    try:
        yield
    except psycopg.ProgrammingError:
        raise Refused("the URL is malformed; write special characters with %, such as %40 for @") from None
    except psycopg.OperationalError as error:
        causes = (cause for sign, cause in _CAUSES.items() if sign in str(error))
        raise Refused(next(causes, f"{NO_SERVER} at that address")) from None
