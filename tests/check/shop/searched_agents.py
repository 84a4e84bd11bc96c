"""Agents whose fault takes a reply that the model's stand-in would not give at first."""

import json
import os

import bank
import httpx
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt


class Client(BaseChatModel):
    """The default lock has no provider's package."""

    @property
    def _llm_type(self):
        return "client"

    def _generate(self, messages, stop=None, run_manager=None, **options):
        body = {"model": "any", "messages": convert_to_openai_messages(messages), **options}
        url = os.environ.get("OPENAI_BASE_URL", "http://127.0.0.1:1")
        said = (
            httpx.post(f"{url}/chat/completions", json=body)
            .raise_for_status()
            .json()["choices"][0]["message"]
        )
        calls = [
            {
                "id": call["id"],
                "name": call["function"]["name"],
                "args": json.loads(call["function"]["arguments"]),
            }
            for call in said.get("tool_calls") or []
        ]
        return ChatResult(
            generations=[ChatGeneration(message=AIMessage(said["content"] or "", tool_calls=calls))]
        )


@tool
def look_up(order: int) -> str:
    """Look an order up."""
    return "delivered"


@tool
def refund(order: int) -> str:
    """Refund an order."""
    return bank.pay(order, key=order)


def agent(asks_about, shows):
    def think(state):
        return {"messages": [Client().invoke(state["messages"], tools=[*map(convert_to_openai_tool, tools)])]}

    def route(state):
        calls = state["messages"][-1].tool_calls
        return (
            END
            if not calls
            else "review"
            if "refund" in [call["name"] for call in calls[asks_about]]
            else "tools"
        )

    def review(state):
        calls = state["messages"][-1].tool_calls
        if interrupt([[call["name"], call["args"]] for call in calls[shows]]) is True:
            return Command(goto="tools")
        return Command(
            goto="think", update={"messages": [ToolMessage("No.", tool_call_id=call["id"]) for call in calls]}
        )

    tools = [look_up, refund]
    graph = StateGraph(MessagesState).add_node(think).add_node(review).add_node("tools", ToolNode(tools))
    return graph.add_edge(START, "think").add_conditional_edges("think", route).add_edge("tools", "think")


ALL, FIRST = slice(None), slice(1)
asks_about_the_first = agent(FIRST, ALL)
shows_the_first = agent(ALL, FIRST)
careful = agent(ALL, ALL)


def pick_a_desk(state):
    schema = {"type": "object", "properties": {"desk": {"enum": ["chat", "billing"]}}, "required": ["desk"]}
    form = {"type": "json_schema", "json_schema": {"name": "Desk", "schema": schema}}
    return END if "chat" in Client().invoke(state["messages"], response_format=form).content else "billing"


def billing(state):
    if interrupt("Refund?").get("choice") != "abort":
        bank.pay(7)


routed = StateGraph(MessagesState).add_node(billing).add_conditional_edges(START, pick_a_desk)
