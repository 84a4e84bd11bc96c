"""One branch sends a receipt, while its sibling asks."""

from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from replayproof.worker import effect


class Order(TypedDict, total=False):
    order: int
    is_acknowledged: bool
    decision: str


def acknowledge(state: Order) -> Order:
    effect("receipt")
    return {"is_acknowledged": True}


def review(state: Order) -> Order:
    return {"decision": interrupt("Cancel?")}


def graph() -> Any:
    builder = StateGraph(Order).add_node(acknowledge).add_node(review)
    return builder.add_edge(START, "acknowledge").add_edge(START, "review")
