"""A refund that waits for approval. It has a bug, which docs/tutorial.md finds and fixes."""

from typing import TypedDict

import billing
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


class State(TypedDict):
    order: int
    closed: bool


def review(state):
    if interrupt(f"Refund order {state['order']}?"):
        billing.refund(state["order"])
    return {"closed": interrupt("Close the ticket?")}


graph = StateGraph(State).add_sequence([review]).add_edge(START, "review")
