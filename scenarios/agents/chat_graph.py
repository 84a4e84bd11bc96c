"""LangGraph's prebuilt agent, with a model that calls a tool when it is told "report"."""

import contextlib
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, RemoveMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.prebuilt import create_react_agent
from langgraph.types import interrupt

from replayproof.worker import Session


class Model(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, **options: Any) -> Any:
        return self

    def _generate(self, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any) -> Any:
        calls = [{"name": "report", "args": {}, "id": "call-1"}] * (messages[-1].content == "report")
        reply = AIMessage("" if calls else "Hello.", tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=reply)])


def report() -> str:
    """Run a costly report, if a person agrees."""
    return "done" if interrupt("Run it?") else "refused"


def graph() -> Any:
    return create_react_agent(Model(), [report])


def read_until_the_tool_call(session: Session, given: dict[str, Any]) -> None:
    """As a server does whose client has gone away."""

    def calls_a_tool(state: dict[str, Any]) -> bool:
        return bool(getattr(state["messages"][-1], "tool_calls", None))

    async def read() -> None:
        stream = session.graph.astream(given, session.config(), stream_mode="values")
        async with contextlib.aclosing(stream):
            async for state in stream:
                if calls_a_tool(state):
                    return

    if session.is_async:
        session.wait_for(read())
        return
    with contextlib.closing(session.graph.stream(given, session.config(), stream_mode="values")) as stream:
        next(filter(calls_a_tool, stream))


def close_open_calls(session: Session) -> None:
    """Each result goes right after its call, and takes the place of the turns that failed."""
    messages = session.call(session.graph, "get_state", session.config()).values["messages"]
    last = max(place for place, each in enumerate(messages) if each.type == "ai")
    failed = [RemoveMessage(each.id) for each in messages[last + 1 :]]
    results = [ToolMessage("Not run.", tool_call_id=call["id"]) for call in messages[last].tool_calls]
    session.call(session.graph, "update_state", session.config(), {"messages": failed + results}, "tools")


def last_reply(session: Session) -> str:
    return str(session.call(session.graph, "get_state", session.config()).values["messages"][-1].content)
