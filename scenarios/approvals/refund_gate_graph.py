"""Refunds behind an approval. Most graphs come twice: as people first write them, and mended."""

import uuid
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

from replayproof.worker import effect


class State(TypedDict, total=False):
    order: int
    approved: bool
    letter: str


def review(state: State) -> State:
    return {"approved": interrupt(f"Refund order {state['order']}?")}


def pay(state: State) -> None:
    effect("refund", order=state["order"])


def idle(state: State) -> None:
    pass


def _asking_unless_approved(payment: Any) -> Any:
    builder = StateGraph(State).add_node(review).add_node("pay", payment)
    builder.add_conditional_edges(START, lambda state: "pay" if state.get("approved") else "review")
    return builder.add_conditional_edges("review", lambda state: "pay" if state["approved"] else END)


def keeping_the_approval() -> Any:
    return _asking_unless_approved(pay)


def spending_the_approval() -> Any:
    def pay_and_forget(state: State) -> State:
        pay(state)
        return {"approved": False}

    return _asking_unless_approved(pay_and_forget)


def draft(state: State) -> State:
    """Like a model, it never says the same twice."""
    return {"letter": f"Dear customer, {uuid.uuid4()}"}


def send_if_approved(state: State) -> None:
    if interrupt(state["letter"]):
        effect("letter", text=state["letter"])


def drafting_where_it_asks() -> Any:
    builder = StateGraph(State).add_node("send", lambda state: send_if_approved(draft(state)))
    return builder.add_edge(START, "send")


def drafting_earlier() -> Any:
    return StateGraph(State).add_sequence([draft, send_if_approved]).add_edge(START, "draft")


def paying_in_the_middle() -> Any:
    steps: list[Any] = [("prepare", idle), pay, ("notify", idle)]
    return StateGraph(State).add_sequence(steps).add_edge(START, "prepare")


def routed_by_a_command() -> Any:
    builder = StateGraph(State).add_node("route", lambda state: Command(update=state, goto="pay"))
    return builder.add_node(pay).add_edge(START, "route").compile(interrupt_before=["pay"])


def routed_by_an_edge() -> Any:
    builder = StateGraph(State).add_node("route", lambda state: state).add_node(pay).add_edge(START, "route")
    return builder.add_conditional_edges("route", lambda state: "pay").compile(interrupt_before=["pay"])


def _two_branches() -> Any:
    builder = StateGraph(State).add_node(review).add_node(pay).add_edge(START, "review")
    builder.add_node("stock", idle).add_sequence([("fraud", idle), ("credit", idle)])
    return builder.add_edge("review", "stock").add_edge("review", "fraud")


def joined_by_two_edges() -> Any:
    return _two_branches().add_edge("stock", "pay").add_edge("credit", "pay")


def joined_by_one_edge() -> Any:
    return _two_branches().add_edge(["stock", "credit"], "pay")
