"""A chat with no question. Each reply is all that its author has heard, wherever that is remembered."""

import operator
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph


class Turn(TypedDict, total=False):
    said: str
    reply: list[str]


class Remembered(Turn, total=False):
    heard: Annotated[list[str], operator.add]


class HandedDown(Turn, total=False):
    heard: list[str]


def only(name: str, node: Any, state: Any) -> Any:
    return StateGraph(state).add_node(name, node).add_edge(START, name)


def answer(state: Remembered) -> Remembered:
    return {"heard": [state["said"]], "reply": [*state["heard"], state["said"]]}


def flat() -> Any:
    return only("answer", answer, Remembered)


def subgraph_remembers() -> Any:
    return only("expert", flat().compile(checkpointer=True), Turn)


def parent_remembers() -> Any:
    """With no reducer, the list that the subgraph hands back replaces the one that it was given."""
    return only("expert", flat().compile(), HandedDown)
