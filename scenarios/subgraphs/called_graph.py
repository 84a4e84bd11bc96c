"""Subgraphs whose caller, or whose next step, has a question too."""

from typing import Any, TypedDict

from langgraph.types import interrupt
from nesting_graph import calling, line

from replayproof.worker import effect


class State(TypedDict, total=False):
    order: int
    legal: str
    finance: str


def charge(state: State) -> None:
    effect("charge", order=state["order"])


def ask_legal(state: State) -> State:
    return {"legal": interrupt("Legal?")}


def ask_finance(state: State) -> State:
    return {"finance": interrupt("Finance?")}


def and_finance(state: State) -> State:
    return state | ask_finance(state)


def charges_then_asks() -> Any:
    return line(("checkout", calling(line(charge, state=State).compile(), dict, and_finance)), state=State)


def both_ask() -> Any:
    return line(("checkout", calling(line(ask_legal, state=State).compile(), dict, and_finance)), state=State)


def asks_then_stops() -> Any:
    inner = line(charge, state=State).compile(interrupt_before=["charge"])
    return line(("checkout", calling(inner, and_finance, dict)), state=State)


def asks_in_its_own_step_then_stops() -> Any:
    inner = line(charge, state=State).compile(interrupt_before=["charge"])
    return line(ask_finance, ("checkout", calling(inner, dict, dict)), state=State)


def two_steps_in_a_subgraph() -> Any:
    return line(("review", line(ask_legal, ask_finance, state=State).compile()), state=State)
