"""Apps whose node invokes a tool itself, before the question."""

import os
import socket

from langchain_core.tools import tool
from parts import chain, review, settle


@tool
def prices(order: int) -> list[int]:
    """Asks the bank."""
    socket.create_connection(("127.0.0.1", int(os.environ["BANK_PORT"])))
    return [5]


@tool
def catalogue(order: int) -> list[int]:
    """Reads a file that a checkout lacks."""
    with open("catalogue.csv") as file:
        return list(map(int, file))


@tool
def double(order: int) -> list[int]:
    """Needs nothing."""
    return [order, order]


def pricing_by(used):
    def price(state):
        return {"order": sum(used.invoke({"order": state["order"]}))}

    return chain(price, review, settle)


dials, reads, computes = map(pricing_by, (prices, catalogue, double))
