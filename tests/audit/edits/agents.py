"""Edits to graphs that are written as real apps are: loops, tools, classes, wrappers and async nodes."""

import functools
from typing import Annotated

from kit import State, chain, edit, idle, loud, ok, pay, prep, record, wired
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph import channels
from langgraph.graph import END, START, MessagesState
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, Send, interrupt
from state import schema

ASKING = {"messages": [("user", "Refund me.")]}


def agent(refund, model_name="model", guard=False):
    def model(state):
        calls = [{"name": "refund", "args": {"cents": 40}, "id": "1"}] if len(state["messages"]) == 1 else []
        return {"messages": [AIMessage("", tool_calls=calls)]}

    first = "guard" if guard else "tools"
    edges = [(START, model_name), ("tools", model_name), *([("guard", "tools")] if guard else [])]
    nodes = {model_name: model, "tools": ToolNode([tool("refund", description="Refund.")(refund)])}
    graph = wired(edges, MessagesState, **nodes, **({"guard": idle} if guard else {}))
    return graph.add_conditional_edges(
        model_name, lambda state: first if state["messages"][-1].tool_calls else END
    )


def refund_after_asking(cents: int):
    if interrupt({"action": "refund", "cents": cents}):
        record(("pay", cents))


@edit(input=ASKING)
def rename_the_model_node_of_an_agent(new):
    return agent(refund_after_asking, "llm" if new else "model")


@edit(input=ASKING)
def add_a_guard_to_the_loop_of_an_agent(new):
    return agent(refund_after_asking, guard=new)


@edit("node-missing", input=ASKING)
def rename_inside_a_subgraph_that_a_tool_calls(new):
    inner = chain(**{"b" if new else "a": ok}, pay=pay).compile()

    def refund(cents: int):
        inner.invoke({"amount": cents})

    return agent(refund)


def logged(function):
    @functools.wraps(function)
    def wrapper(state):
        return function(state)

    return wrapper


class Payer:
    def __init__(self, key):
        self.key = key

    def amount(self, state):
        return state[self.key]

    def __call__(self, state):
        record(("pay", self.amount(state)))


@edit("key-renamed")
def rename_a_key_that_a_callable_object_reads(new):
    key = "total" if new else "amount"
    return chain(schema(**{key: int}), ok=logged(ok), pay=Payer(key))


@edit("key-renamed")
def rename_a_key_that_is_read_out_of_sight(new):
    key = "total" if new else "amount"
    return chain(schema(**{key: int}), ok=ok, pay=lambda state: record(dict(state).get(key, 0)))


@edit()
def supply_a_new_key_from_a_decorator(new):
    def with_rate(function):
        @functools.wraps(function)
        def wrapper(state):
            return function({"rate": 1, **state})

        return wrapper

    @with_rate
    def convert(state):
        pay({**state, "amount": state["amount"] * state["rate"]})

    return chain(schema(amount=int, rate=int) if new else State, ok=ok, pay=convert if new else pay)


@edit()
def default_a_new_key_in_place(new):
    def convert(state):
        state.setdefault("rate", 1)
        pay({**state, "amount": state["amount"] * state["rate"]})

    return chain(schema(amount=int, rate=int) if new else State, ok=ok, pay=convert if new else pay)


@edit()
def supply_a_new_key_from_a_parallel_branch(new):
    def convert(state):
        pay({**state, "amount": state["amount"] * state["rate"]})

    if not new:
        return chain(ok=ok, pay=pay)
    edges = [(START, "ok"), ("ok", "quote"), ("ok", "note"), ("note", "pay")]
    return wired(
        edges, schema(amount=int, rate=int), ok=ok, quote=lambda state: {"rate": 1}, note=idle, pay=convert
    )


@edit()
def supply_a_new_key_through_a_send(new):
    def convert(state):
        record(("pay", state["due"]))

    if not new:
        return chain(ok=ok, pay=pay)
    graph = chain(schema(amount=int, due=int), ok=ok).add_node("pay", convert)
    return graph.add_conditional_edges(
        "ok", lambda state: [Send("pay", {"due": state["amount"]})] if state["approved"] else []
    )


@edit()
def leave_a_subgraph_by_a_command_to_a_renamed_node(new):
    name = "settle" if new else "pay"

    def decide(state):
        return Command(graph=Command.PARENT, goto=name, update={"approved": interrupt("Pay?")})

    return chain(sub=chain(ok=decide).compile()).add_node(name, pay)


@edit("key-missing")
def route_on_a_new_key(new):
    graph = chain(schema(amount=int, risky=bool), ok=ok).add_node("pay", pay)
    if not new:
        return graph.add_edge("ok", "pay")
    return graph.add_conditional_edges("ok", lambda state: END if state["risky"] else "pay")


@edit()
def wrap_a_subgraph_in_a_function(new):
    inner = chain(prep=prep, ok=ok).compile()

    def call(state):
        return {"approved": inner.invoke(state)["approved"]}

    return chain(sub=call if new else inner, pay=pay)


@edit("subgraph-lost", needs_old=True)
def call_another_subgraph_first(new):
    first, second = chain(one=idle).compile(), chain(side=loud, ok=ok, pay=pay).compile()

    def one(state):
        second.invoke(state)

    def both(state):
        first.invoke(state)
        second.invoke(state)

    return chain(sub=both if new else one)


if hasattr(channels, "DeltaChannel"):

    def extend(state, writes):
        return [*state, *(item for write in writes for item in write)]

    def with_a_log(channel):
        return chain(schema(log=channel), prep=prep, ok=ok, pay=lambda state: record(state.get("log")))

    @edit()
    def turn_a_reducer_into_a_delta_channel(new):
        return with_a_log(
            Annotated[list, channels.DeltaChannel(extend)] if new else State.__annotations__["log"]
        )

    @edit("channel-changed")
    def turn_a_delta_channel_into_a_plain_key(new):
        return with_a_log(list if new else Annotated[list, channels.DeltaChannel(extend)])
