"""A refund that takes two approvals."""

from typing import TypedDict

import billing
from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt


class State(TypedDict):
    order: int
    approved: bool


def review(state: State) -> dict:
    return {"approved": interrupt(f"Refund order {state['order']}?")}


def sign_off(state: State) -> dict:
    return {"approved": interrupt(f"Release the money for order {state['order']}?")}


def pay(state: State, config: RunnableConfig) -> None:
    if state["approved"] is True:
        billing.refund(
            state["order"], idempotency_key=f"{config['configurable']['thread_id']}/{state['order']}"
        )


builder = StateGraph(State).add_node(review).add_sequence([sign_off, pay]).add_edge(START, "review")
builder.add_conditional_edges("review", lambda state: "sign_off" if state["approved"] is True else END)
