"""Parallel branches that meet in a payment."""

from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from replayproof.worker import Session, effect


class State(TypedDict, total=False):
    order: int
    note: str
    reserved: bool
    legal: str
    finance: str


def reserve(state: State) -> State:
    effect("reserve", order=state["order"])
    return {"reserved": True}


def ask_legal(state: State) -> State:
    return {"legal": interrupt("Legal?")}


def ask_finance(state: State) -> State:
    return {"finance": interrupt("Finance?")}


def pay(state: State) -> None:
    effect("pay", **state)


def side_by_side(*nodes: Any) -> Any:
    graph = StateGraph(State).add_node(pay)
    for node in nodes:
        graph.add_node(node).add_edge(START, node.__name__)
    return graph.add_edge([node.__name__ for node in nodes], "pay")


def two_questions() -> Any:
    return side_by_side(ask_legal, ask_finance)


def work_beside_a_question() -> Any:
    return side_by_side(reserve, ask_finance)


def legal_review(**options: Any) -> Any:
    inner = StateGraph(State).add_node(ask_legal).add_edge(START, "ask_legal")
    return inner.compile(**options)


def stops_after_legal() -> Any:
    inner = legal_review(interrupt_after=["ask_legal"])
    return StateGraph(State).add_node("legal_review", inner).add_edge(START, "legal_review")


def legal_stops_beside_finance() -> Any:
    inner = StateGraph(State).add_sequence([ask_legal, reserve]).add_edge(START, "ask_legal")
    return legal_beside_finance(inner.compile(interrupt_before=["reserve"]))


def legal_in_a_subgraph() -> Any:
    return legal_beside_finance(legal_review())


def legal_beside_finance(legal: Any) -> Any:
    graph = StateGraph(State).add_node("legal_review", legal).add_node(ask_finance).add_node(pay)
    graph.add_edge(START, "legal_review").add_edge(START, "ask_finance")
    return graph.add_edge(["legal_review", "ask_finance"], "pay")


def short_and_long_branch(**pay_options: Any) -> Any:
    """The short branch is over a whole step before the long one asks its last question."""
    graph = StateGraph(State).add_node(pay, **pay_options).add_node(reserve).add_edge(START, "reserve")
    return graph.add_sequence([ask_legal, ask_finance]).add_edge(START, "ask_legal")


def joined() -> Any:
    return short_and_long_branch().add_edge(["reserve", "ask_finance"], "pay")


def deferred() -> Any:
    return short_and_long_branch(defer=True).add_edge("reserve", "pay")


def answer_with_changes(session: Session, thread: str, answer: str, changes: State) -> None:
    session.call(session.graph, "invoke", Command(resume=answer, update=changes), session.config(thread))
