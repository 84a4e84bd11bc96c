"""An invoice that is reserved, reviewed and paid."""

import resource
from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from replayproof.worker import Session, effect


class Invoice(TypedDict, total=False):
    number: int
    approved: bool
    paid: bool
    letter: str


def reserve(state: Invoice) -> Invoice:
    effect("reserve")
    return {"paid": False}


def review(state: Invoice) -> Invoice:
    return {"approved": interrupt("Pay the invoice?")}


def pay(state: Invoice) -> Invoice:
    effect("pay")
    return {"paid": True}


graph = StateGraph(Invoice).add_sequence([reserve, review, pay]).add_edge(START, "reserve")


def with_a_letter() -> Any:
    """The letter is the last thing saved. Its end fills the two pages that the file grows by."""

    def write_letter(state: Invoice) -> Invoice:
        return {"letter": "x" * 8700}

    def send(state: Invoice) -> None:
        effect("send", ends_in_zeros=state["letter"].endswith("\0"))

    builder = StateGraph(Invoice).add_node(review).add_node(write_letter).add_node(send)
    builder.add_edge(START, "review").add_edge(START, "write_letter")
    return builder.add_edge(["review", "write_letter"], "send")


def approve_if_waiting(session: Session) -> bool:
    tasks = session.call(session.graph, "get_state", session.config()).tasks
    if waiting := any(task.interrupts for task in tasks):
        session.call(session.graph, "invoke", Command(resume=True), session.config())
    return waiting


def use_a_pool(session: Session) -> None:
    """Give the PostgreSQL saver a pool that tries each connection before lending it."""
    from psycopg.rows import dict_row
    from psycopg_pool import AsyncConnectionPool, ConnectionPool

    kind: Any = AsyncConnectionPool if session.is_async else ConnectionPool
    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    address = session.saver.conn.info.dsn
    pool = kind(address, kwargs=options, min_size=1, check=kind.check_connection, open=False)
    session.saver.conn = session.enter(pool)


def wait_for_no_lock(session: Session) -> None:
    """Each save would wait five seconds, and then fail in the same way."""
    session.settled(session.saver.conn.executescript("PRAGMA busy_timeout = 0"))


def fail_every_write(session: Session) -> None:
    """As on a full disk: the kernel refuses this process any write to a file."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
