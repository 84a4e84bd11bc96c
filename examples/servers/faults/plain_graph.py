"""Asks, pays 100, asks again, and pays 9000. Each payment is a line of payments.log.

TROUBLE makes the server signal itself at a fixed place, so that no script depends on timing.
"""

import os
import signal
import time
from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

TROUBLE, FIRST_NODE = os.environ.get("TROUBLE", ""), os.environ.get("FIRST_NODE", "ask_deposit")


class Order(TypedDict, total=False):
    number: int
    approved: bool


def pay(order: Order, cents: int) -> None:
    if order["approved"] is True:
        with open("payments.log", "a") as log:
            print(order["number"], cents, file=log)


def ask_deposit(order: Order) -> Order:
    return {"approved": interrupt("Pay 100?")}


def pay_deposit(order: Order) -> None:
    pay(order, 100)
    if TROUBLE in ("SIGKILL", "SIGTERM"):
        os.kill(os.getpid(), signal.Signals[TROUBLE])
    if TROUBLE in ("SIGTERM", "slow payment"):
        time.sleep(2)  # The provider is slow to reply.


def ask_rest(order: Order) -> Order:
    if TROUBLE == "SIGKILL before question 2":
        os.kill(os.getpid(), signal.SIGKILL)
    return {"approved": interrupt("Pay 9000?")}


def pay_rest(order: Order) -> None:
    pay(order, 9000)


builder = StateGraph(Order).add_sequence([(FIRST_NODE, ask_deposit), pay_deposit, ask_rest, pay_rest])
graph = builder.add_edge(START, FIRST_NODE).compile()
