"""A subgraph reserves a seat, waits, and confirms it. It waits at a question or at a breakpoint."""

from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from replayproof.worker import Session, effect


class State(TypedDict, total=False):
    trip: str
    name: str


def reserve(state: State) -> None:
    effect("reserve", trip=state["trip"])


def review(state: State) -> None:
    interrupt(f"Book {state['trip']}?")


def confirm(state: State) -> None:
    effect("confirm", trip=state["trip"], traveller=state["name"])


def _around(steps: list[Any], **options: Any) -> Any:
    inner = StateGraph(State).add_sequence(steps).add_edge(START, "reserve").compile(**options)
    return StateGraph(State).add_node("booking", inner).add_edge(START, "booking")


def at_a_question() -> Any:
    return _around([reserve, review, confirm])


def at_a_breakpoint() -> Any:
    return _around([reserve, confirm], interrupt_before=["confirm"])


def edit_the_subgraph(session: Session, changes: State) -> None:
    (task,) = session.call(session.graph, "get_state", session.config()).tasks
    session.call(session.graph, "update_state", task.state, changes)
