"""A refund that waits for approval. It has bugs, which docs/tutorial.md finds and fixes."""

from typing import TypedDict

import billing
import mail
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


class State(TypedDict):
    order: int
    approved: bool


def review(state: State) -> dict:
    mail.send(f"Order {state['order']} needs a review")
    return {"approved": interrupt("Refund it?")}


def pay(state: State) -> None:
    if state["approved"]:
        billing.refund(state["order"])


graph = StateGraph(State).add_sequence([review, pay]).add_edge(START, "review")
