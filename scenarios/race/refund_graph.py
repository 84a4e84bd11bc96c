"""A refund that waits for a decision, and a guard that lets only one decision through."""

import contextlib
import operator
import sqlite3
from collections.abc import Callable, Iterator
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from replayproof.worker import Session, effect

CLAIMS = """CREATE TABLE IF NOT EXISTS claims (
    thread TEXT, checkpoint TEXT, decision TEXT, PRIMARY KEY (thread, checkpoint)
)"""
CLAIM = "INSERT INTO claims VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
CLAIMED = "SELECT decision FROM claims WHERE thread = ? AND checkpoint = ?"


class State(TypedDict):
    log: Annotated[list[str], operator.add]


def review(state: State) -> State:
    return {"log": [interrupt("Refund order 7?")]}


def act(state: State) -> State:
    action = "pay" if state["log"][-1] == "approve" else "decline"
    effect(action)
    return {"log": [action]}


graph = StateGraph(State).add_sequence([review, act]).add_edge(START, "review")


def resume_once(session: Session, thread: str, in_postgres: bool, decision: str) -> str:
    """Looking is not enough, since both reviewers see the question. The unique key picks one of them."""
    key = waiting_at(session, thread)
    if key is None:
        return "nothing waits"
    with claims(session, in_postgres) as execute:
        if execute(CLAIM, (*key, decision)).rowcount != 1:
            return "already decided"
    session.call(session.graph, "invoke", Command(resume=decision), session.config(thread))
    return "resumed"


def finish_for_a_dead_claimer(session: Session, thread: str, in_postgres: bool) -> None:
    """Only once the claimer is known to be dead, and by one process: two would both act."""
    session.call(session.graph, "invoke", None, session.config(thread))
    if key := waiting_at(session, thread):
        with claims(session, in_postgres) as execute:
            claim = session.settled(execute(CLAIMED, key).fetchone())
        if claim:
            session.call(session.graph, "invoke", Command(resume=claim["decision"]), session.config(thread))


def waiting_at(session: Session, thread: str) -> tuple[str, str] | None:
    state = session.call(session.graph, "get_state", session.config(thread))
    waits = any(task.interrupts for task in state.tasks)
    return (thread, state.config["configurable"]["checkpoint_id"]) if waits else None


@contextlib.contextmanager
def claims(session: Session, in_postgres: bool) -> Iterator[Callable[[str, tuple[str, ...]], Any]]:
    """Yields a function that executes a statement on the table of claims, and returns the cursor."""
    if in_postgres:
        execute = session.saver.conn.execute
        session.settled(execute(CLAIMS))
        yield lambda statement, values: session.settled(execute(statement.replace("?", "%s"), values))
        return
    with contextlib.closing(sqlite3.connect(session.dir / "claims.sqlite")) as database, database:
        database.row_factory = sqlite3.Row
        database.execute(CLAIMS)
        yield database.execute
