"""A payout that waits for a decision, and three quotes fetched side by side."""

import operator
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from replayproof.worker import effect


class State(TypedDict):
    log: Annotated[list[str], operator.add]


def work(name: str) -> tuple[str, Any]:
    def node(state: State) -> State:
        effect(name)
        return {"log": [name]}

    return name, node


def review(state: State) -> State:
    decision = interrupt("Pay order 7?")
    effect("note", decision=decision)
    return {"log": [decision]}


def pay(state: State) -> State:
    if state["log"][-1] != "approve":
        return {"log": []}
    effect("pay")
    return {"log": ["pay"]}


def graph() -> Any:
    nodes: Any = [work("prepare"), review, pay]
    return StateGraph(State).add_sequence(nodes).add_edge(START, "prepare")


def quotes() -> Any:
    builder = StateGraph(State).add_node(*work("choose"))
    for carrier in ("air", "rail", "sea"):
        builder.add_node(*work(carrier)).add_edge(START, carrier)
    return builder.add_edge(["air", "rail", "sea"], "choose")


def side_by_side() -> Any:
    builder = StateGraph(State).add_sequence([work("reserve"), work("pay")]).add_node(*work("verify"))
    return builder.add_edge(START, "reserve").add_edge(START, "verify")
