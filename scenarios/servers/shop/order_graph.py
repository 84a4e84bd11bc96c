"""Asks, pays a deposit, asks again, and pays 9000."""

import os

import bank
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import interrupt

REST = 9000
# A deploy renames the first node, and may keep it under its old name too.
FIRST_NODES = os.environ.get("FIRST_NODES", "ask_deposit").split()


class Order(MessagesState):  # AG-UI needs `messages`.
    number: int
    deposit: int
    approved: bool


def ask_deposit(order: Order) -> dict[str, bool]:
    return {"approved": interrupt({"cents": order["deposit"]}) is True}


def pay_deposit(order: Order) -> None:
    bank.pay(order["deposit"], key=f"{order['number']}/deposit")


def ask_rest(order: Order) -> dict[str, bool]:
    return {"approved": interrupt({"cents": REST}) is True}


def pay_rest(order: Order) -> None:
    bank.pay(REST, key=f"{order['number']}/rest")


def approved(order: Order) -> bool:
    return order["approved"]


builder = StateGraph(Order).add_sequence([pay_deposit, ask_rest]).add_node(pay_rest)
builder.add_conditional_edges("ask_rest", approved, {True: "pay_rest", False: END})
for name in FIRST_NODES:
    builder.add_node(name, ask_deposit)
    builder.add_conditional_edges(name, approved, {True: "pay_deposit", False: END})
graph = builder.add_edge(START, FIRST_NODES[0]).compile()
