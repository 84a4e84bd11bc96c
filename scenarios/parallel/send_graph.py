"""Sends each invoice to a task of its own, which asks before it pays."""

import operator
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Send, interrupt

from replayproof.worker import effect


class State(TypedDict, total=False):
    invoices: list[int]
    paid: Annotated[list[int], operator.add]


class Invoice(TypedDict):
    amount: int


def settle(state: Invoice) -> State:
    amount = state["amount"]
    if amount >= 100 and not interrupt(f"Pay {amount}?"):
        return {}
    effect("pay", amount=amount)
    return {"paid": [amount]}


def each_invoice(state: State) -> list[Send]:
    return [Send("settle", {"amount": amount}) for amount in state["invoices"]]


graph = StateGraph(State).add_node(settle).add_conditional_edges(START, each_invoice, ["settle"])


def report(state: State) -> None:
    interrupt("File the report?")


def then_a_report() -> Any:
    paying = StateGraph(State).add_node(settle).add_conditional_edges(START, each_invoice, ["settle"])
    return paying.add_node(report).add_edge("settle", "report")
