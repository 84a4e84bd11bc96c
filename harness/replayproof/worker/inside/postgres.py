"""The statements and commits of psycopg, whose socket belongs to libpq and is never seen by Python."""

from __future__ import annotations

import contextlib
import contextvars
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import psycopg
from psycopg.pq import PipelineStatus, TransactionStatus

from replayproof.worker.inside import sockets
from replayproof.worker.inside.calls import own_call
from replayproof.worker.points import announcer

# `executemany` opens a pipeline of its own, which is no second request.
_is_nested = contextvars.ContextVar("in_psycopg", default=False)


def install() -> None:
    for cursor in (psycopg.Cursor, psycopg.AsyncCursor):
        _watch(cursor, ("execute", "executemany"), lambda each: each.connection.pgconn, waits=False)
    for kind in (
        *(psycopg.Connection, psycopg.Transaction, psycopg.Pipeline),
        *(psycopg.AsyncConnection, psycopg.AsyncTransaction, psycopg.AsyncPipeline),
    ):
        names = ("commit",) if hasattr(kind, "commit") else ("sync", "__exit__", "__aexit__")
        _watch(kind, names, lambda each: each.pgconn, waits=True)


def _watch(kind: type, names: tuple[str, ...], pgconn_of: Callable[[Any], Any], *, waits: bool) -> None:
    """`waits` for the server even in a pipeline, where a statement is only sent off."""

    def watched(method: Any) -> Any:
        def call(target: Any, /, *arguments: Any, **options: Any) -> Any:
            with _step(pgconn_of(target), waits):
                return method(target, *arguments, **options)

        async def acall(target: Any, /, *arguments: Any, **options: Any) -> Any:
            with _step(pgconn_of(target), waits):
                return await method(target, *arguments, **options)

        return functools.wraps(method)(acall if inspect.iscoroutinefunction(method) else call)

    for name in (each for each in names if hasattr(kind, each)):
        setattr(kind, name, watched(getattr(kind, name)))


@contextlib.contextmanager
def _step(pgconn: Any, waits: bool) -> Iterator[None]:
    call = own_call()
    if not call or _is_nested.get() or pgconn.transaction_status == TransactionStatus.UNKNOWN:
        yield
        return
    if announcer().take_cut():
        sockets.cut(pgconn.socket)
    token = _is_nested.set(True)
    try:
        yield
    finally:
        _is_nested.reset(token)
    if pgconn.transaction_status == TransactionStatus.UNKNOWN:
        return  # It broke, and a block that is being left keeps that to itself.
    is_answered = waits or pgconn.pipeline_status == PipelineStatus.OFF
    call.passes(
        "reply" if is_answered and pgconn.transaction_status == TransactionStatus.IDLE else "statement"
    )
    if announcer().take_cut():
        sockets.cut(pgconn.socket)
        while True:  # Until libpq has read to the end, and raises what it does for any lost connection.
            pgconn.consume_input()
