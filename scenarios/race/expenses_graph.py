"""Books one expense in each turn, and a guard that lets a thread take one turn at a time."""

import fcntl
import operator
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph

from replayproof.worker import Session, effect


class State(TypedDict, total=False):
    expense: str
    booked: Annotated[list[str], operator.add]


def book(state: State) -> State:
    effect("book", expense=state["expense"])
    return {"booked": [state["expense"]]}


graph = StateGraph(State).add_node(book).add_edge(START, "book")


def take_turn(session: Session, thread: str, expense: str) -> str:
    """A file lock serves the processes of one machine. Several machines need a lock in their database."""
    with (session.dir / f"{thread}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return "busy"
        session.call(session.graph, "invoke", {"expense": expense}, session.config(thread))
    return "booked"
