"""app.py as docs/tutorial.md leaves it."""

from typing import TypedDict

import billing
import mail
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


class State(TypedDict):
    order: int
    approved: bool


def notify(state: State) -> None:
    mail.send(f"Order {state['order']} needs a review", idempotency_key=f"review-{state['order']}")


def review(state: State) -> dict:
    return {"approved": interrupt("Refund it?")}


def pay(state: State) -> None:
    if state["approved"] is True:
        billing.refund(state["order"], idempotency_key=f"refund-{state['order']}")


graph = StateGraph(State).add_sequence([notify, review, pay]).add_edge(START, "notify")
