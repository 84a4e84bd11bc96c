"""Tools that ask before they act, in several ways to run the tool calls of the last message."""

import threading
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Send, interrupt

from replayproof.worker import effect

_first_has_asked: dict[tuple[str, str], threading.Event] = {}


def act(action: str, config: RunnableConfig) -> str:
    """Carry out an action, if a person agrees."""
    given = config["configurable"]
    first = given.get("first", action)
    # As if each looked something up before it asks, and the story chose whose look-up is the quicker.
    has_asked = _first_has_asked.setdefault((given["thread_id"], first), threading.Event())
    if action != first:
        has_asked.wait()
    try:
        approved = interrupt(f"{action}?")
    finally:
        has_asked.set()
    if approved:
        effect(action, thread=given["thread_id"])
    return "done" if approved else "refused"


def in_one_task() -> Any:
    return StateGraph(MessagesState).add_node("tools", ToolNode([act])).add_edge(START, "tools")


def in_a_task_each() -> Any:
    def one_call_each(state: MessagesState) -> list[Send]:
        reply: Any = state["messages"][-1]
        replies = (reply.model_copy(update={"tool_calls": [call]}) for call in reply.tool_calls)
        return [Send("tools", {"messages": [each]}) for each in replies]

    builder = StateGraph(MessagesState).add_node("tools", ToolNode([act]))
    return builder.add_conditional_edges(START, one_call_each, ["tools"])


def _wrapped(handle_tool_errors: bool) -> Any:
    tools = ToolNode(
        [act], wrap_tool_call=lambda request, run: run(request), handle_tool_errors=handle_tool_errors
    )
    return StateGraph(MessagesState).add_node("tools", tools).add_edge(START, "tools")


def handling_every_error() -> Any:
    return _wrapped(True)


def handling_no_error() -> Any:
    return _wrapped(False)
