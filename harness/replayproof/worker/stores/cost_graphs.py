"""The graphs that `--cost` measures."""

from __future__ import annotations

import hashlib
import importlib
import operator
import time
from typing import Annotated, Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

from replayproof.worker.session import Session


class ChatState(TypedDict, total=False):
    steps: int
    messages: Annotated[list[str], operator.add]


def talk(state: ChatState) -> ChatState:
    # 100 characters that do not repeat, since a database would compress those that do.
    return {"messages": [hashlib.shake_128(b"%d" % len(state["messages"])).hexdigest(50)]}


def review(state: ChatState) -> ChatState:
    return {"messages": [interrupt("Go on?")]}


def growing() -> Any:
    builder = StateGraph(ChatState).add_node(talk).add_edge(START, "talk")
    return builder.add_conditional_edges("talk", lambda s: "talk" if len(s["messages"]) < s["steps"] else END)


def approval() -> Any:
    nodes: Any = [("prepare", talk), review, ("finish", talk)]
    return StateGraph(ChatState).add_sequence(nodes).add_edge(START, "prepare")


def stored_bytes(session: Session, kind: str) -> int:
    return int(importlib.import_module(f"{__package__}.{kind}").stored_bytes(session))


def pause_and_resume(session: Session, thread: str) -> list[float]:
    """The milliseconds of each."""
    times = []
    steps: list[Any] = [{"messages": []}, Command(resume="yes")]
    for value in steps:
        began = time.perf_counter()
        result = session.call(session.graph, "invoke", value, {"configurable": {"thread_id": thread}})
        times.append((time.perf_counter() - began) * 1000)
    if len(result["messages"]) != 3:
        raise RuntimeError("the run did not resume where it paused")
    return times
