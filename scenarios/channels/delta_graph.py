"""Each write goes both to a `DeltaChannel` and to an ordinary reducer, so that the two can be compared."""

import operator
from collections.abc import Sequence
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from replayproof.worker import Session


def extend(log: list[str], writes: Sequence[list[str]]) -> list[str]:
    return [*log, *(entry for write in writes for entry in write)]


def builder(snapshot_frequency: int = 1000) -> Any:
    from langgraph.channels.delta import DeltaChannel

    class State(TypedDict):
        delta: Annotated[list[str], DeltaChannel(extend, snapshot_frequency=snapshot_frequency)]
        plain: Annotated[list[str], operator.add]

    return StateGraph(State)


def both(entry: str) -> dict[str, list[str]]:
    return {"delta": [entry], "plain": [entry]}


def echo() -> Any:
    return builder().add_node("echo", lambda state: both(f"re: {state['plain'][-1]}")).add_edge(START, "echo")


def ten_writers() -> Any:
    graph = builder()
    for name in "abcdefghij":
        graph.add_node(name, lambda state, name=name: both(name)).add_edge(START, name)
    return graph


def asks_after_five_steps() -> Any:
    """The channel takes a snapshot on the way, so a reload needs both that and the later writes."""
    steps = [(name, lambda state, name=name: both(name)) for name in "abcde"]
    ask = ("ask", lambda state: both(interrupt("Next?")))
    return builder(snapshot_frequency=4).add_sequence([*steps, ask]).add_edge(START, "a")


def work_beside_a_question() -> Any:
    graph = builder().add_node("work", lambda state: both("a")).add_edge(START, "work")
    return graph.add_node("ask", lambda state: both(interrupt("Next?"))).add_edge(START, "ask")


def finds_the_parent(session: Session) -> bool:
    latest = session.call(session.saver, "get_tuple", session.config(checkpoint_ns=""))
    parent = (
        latest and latest.parent_config and session.call(session.saver, "get_tuple", latest.parent_config)
    )
    return bool(parent) and parent.checkpoint["id"] != latest.checkpoint["id"]
