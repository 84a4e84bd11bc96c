"""File a claim, ask about it, and pay. The review raises on anything but "yes" or "no"."""

from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from replayproof.worker import effect


class State(TypedDict, total=False):
    claim: int
    note: str
    answer: str


def file(state: State) -> State:
    return {"note": "filed"}


def review(state: State) -> State:
    answer = interrupt(f"Pay claim {state['claim']}?")
    if answer not in ("yes", "no"):
        raise ValueError("answer yes or no")
    return {"answer": answer}


def pay(state: State) -> None:
    if state["answer"] == "yes":
        effect("pay", note=state["note"])


graph = StateGraph(State).add_sequence([file, review, pay]).add_edge(START, "file")
