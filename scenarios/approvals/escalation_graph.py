"""Triage hands an order over to a manager with Command(goto=...), from a node or from a tool."""

from typing import Any

from langchain_core.messages import ToolMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from replayproof.worker import effect


def hand_over(state: MessagesState) -> Any:
    return Command(goto="manager")


def escalate() -> Any:
    """Hand the order over to a manager."""
    return Command(goto="manager", update={"messages": [ToolMessage("Handed over.", tool_call_id="call-1")]})


def manager(state: MessagesState) -> None:
    effect("escalate")


def pay(state: MessagesState) -> None:
    effect("refund")


def _starting_with(triage: Any) -> Any:
    builder = StateGraph(MessagesState).add_node("triage", triage).add_node(manager).add_node(pay)
    return builder.add_edge(START, "triage")


def node_alone() -> Any:
    return _starting_with(hand_over)


def tool_alone() -> Any:
    from langgraph.prebuilt import ToolNode  # The other graphs must load where this cannot.

    return _starting_with(ToolNode([escalate]))


def node_beside_an_edge() -> Any:
    return node_alone().add_edge("triage", "pay")


def tool_beside_an_edge() -> Any:
    return tool_alone().add_edge("triage", "pay")
