"""One branch books an entry, while its sibling asks several questions."""

import operator
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


class State(TypedDict):
    entries: Annotated[list[str], operator.add]


def book(state: State) -> State:
    return {"entries": [f"{interrupt('Book?')} to book"]}


def review(state: State) -> State:
    return {"entries": [f"{interrupt('Legal?')} and {interrupt('Finance?')}"]}


def graph() -> Any:
    return StateGraph(State).add_node(book).add_node(review).add_edge(START, "book").add_edge(START, "review")


def audit(state: State) -> State:
    return {"entries": [interrupt(each) for each in ("A?", "B?", "C?")]}


def beside_an_audit(branch: Any) -> Any:
    inner = StateGraph(State).add_node("branch", branch).add_node(audit)
    inner.add_edge(START, "branch").add_edge(START, "audit")
    return StateGraph(State).add_node("checks", inner.compile()).add_edge(START, "checks")


def two_questions_in_a_node() -> Any:
    return beside_an_audit(review)


def one_question_in_a_node() -> Any:
    return beside_an_audit(book)
