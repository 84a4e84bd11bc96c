"""Looks a parcel up until it has a status. The router ends the turn as soon as it sees one."""

from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph


class State(TypedDict, total=False):
    parcel: str
    status: str | None


def plan(state: State) -> None:
    pass


def look_up(state: State) -> State:
    return {"status": f"{state['parcel']} is on its way"}


def graph() -> Any:
    builder = StateGraph(State).add_node(plan).add_node(look_up)
    builder.add_conditional_edges("plan", lambda state: END if state.get("status") else "look_up")
    return builder.add_edge(START, "plan").add_edge("look_up", "plan")
