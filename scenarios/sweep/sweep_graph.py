"""Five shapes of graph. Each working node fires one effect of its own name, and logs that name."""

import operator
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from replayproof.worker import effect


class State(TypedDict):
    log: Annotated[list[str], operator.add]


def work(name: str) -> tuple[str, Any]:
    def node(state: State) -> State:
        effect(name)
        return {"log": [name]}

    return name, node


def review(state: State) -> State:
    return {"log": [interrupt("Pay?")]}


def sequence(*nodes: tuple[str, Any]) -> Any:
    return StateGraph(State).add_sequence(nodes).add_edge(START, nodes[0][0])


def chain() -> Any:
    return sequence(*(work(f"step{number}") for number in range(1, 11)))


def fan_out() -> Any:
    graph = sequence(work("split")).add_node(*work("join"))
    for branch in ("left", "middle", "right"):
        graph.add_node(*work(branch)).add_edge("split", branch)
    return graph.add_edge(["left", "middle", "right"], "join")


def approval() -> Any:
    return sequence(work("prepare"), ("review", review), work("pay"), work("notify"))


def subgraph() -> Any:
    return sequence(work("open"), ("sub", sequence(work("first"), work("second")).compile()), work("close"))


def payout() -> Any:
    """Only what `reserve` writes leads to the payment, and `verify` is due while that is saved."""
    graph = sequence(("review", review), work("reserve"), work("pay"))
    return graph.add_node(*work("verify")).add_edge("review", "verify")
