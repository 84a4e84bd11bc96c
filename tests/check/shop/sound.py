"""Correct apps that a careless check would fail."""

import asyncio
import datetime
import os
import threading
import time
import uuid
from dataclasses import dataclass
from typing import TypedDict

import bank
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import MemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.config import get_store
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.runtime import Runtime
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, Send, interrupt
from parts import State, chain, review, settle
from pydantic import BaseModel

plain = chain(review, settle).compile()


def stamp(state):
    now = datetime.datetime.now(datetime.UTC)
    return {"extra": {"id": uuid.uuid4(), "at": now, "epoch": time.time(), "cwd": os.getcwd()}}


def pay_in_rounds(state):
    if state["approved"] is not True:
        return Command(goto=END)
    bank.pay(state["order"])
    bank.pay(state["order"])
    return Command(update={"log": [stamp(state)]}, goto=END if state["log"] else "review")


stamped_loop = chain(stamp, review, pay_in_rounds)


def keyed(state, config):
    bank.pay(state["order"], key=f"{config['configurable']['thread_id']}/{state['order']}")
    return review(state)


keyed_before_the_question = chain(keyed)


async def ask_async(state):
    await asyncio.sleep(0)
    return review(state)


async def pay_async(state):
    return {"log": [await bank.pay_later(state["order"])]} if state["approved"] is True else {}


async def made_async(config):
    return chain(("inner", chain(ask_async, pay_async).compile()))


def ask_and_pay(state):
    return settle({**state, **review(state)})


fanned_out = StateGraph(State).add_node(ask_and_pay)
fanned_out.add_conditional_edges(START, lambda _: [Send("ask_and_pay", {"order": 7})] * 2)


def ask_both(state):
    return {"extra": [interrupt("First?"), interrupt("Second?")]}


def pay_the_approved(state):
    return {"log": [bank.pay(order) for order, yes in enumerate(state["extra"]) if yes is True]}


collects_answers = chain(ask_both, pay_the_approved)
two_gates = chain(("manager", lambda state: {"extra": interrupt("Manager?")}), review, settle)


@task
def announce(order):
    bank.notify(order)


@entrypoint()
def functional(given):
    announce(given["order"]).result()
    return interrupt("Pay?")


@dataclass
class Context:
    user: str


seeded = InMemoryStore()
seeded.put(("limits",), "ann", {"cents": 5})


def remember(state, runtime: Runtime[Context], config):
    get_store().put(
        ("orders",), "last", {"by": runtime.context.user, "region": config["configurable"]["region"]}
    )


def recall(state):
    found = get_store().get(("orders",), "last").value, get_store().get(("limits",), "ann").value
    with open("greeting.txt") as greeting, open("ledger.txt", "x"):
        return {"extra": [*found, os.environ["SHOP_TOKEN"], greeting.read()]}


surrounded = chain(remember, review, recall, context=Context).compile(store=seeded)


class Model(BaseModel):
    order: int
    pair: tuple[int, int] = (0, 0)
    approved: bool = False


coerced = chain(
    ("pair_up", lambda state: {"pair": (1, 2)}), ("ask", lambda state: review(state)), state=Model
)


class Invoice(BaseModel):
    cents: int


class Billing(TypedDict, total=False):
    order: int
    approved: bool
    invoice: Invoice


typed = chain(("bill", lambda state: {"invoice": Invoice(cents=1)}), review, state=Billing).compile()
copied_like_an_agent = typed.with_config(recursion_limit=50)


class Handle:
    """Only pickle can store it."""

    def __init__(self):
        self.number = 1


own_serializer = chain(("hold", lambda state: {"extra": Handle()}), review).compile(
    checkpointer=MemorySaver(serde=JsonPlusSerializer(pickle_fallback=True))
)


def made_from(settings: RunnableConfig, saver: BaseCheckpointSaver, store):
    assert settings["configurable"]["region"] == "eu"
    store.get(("orders",), "last")
    return chain(review, settle).compile(checkpointer=saver, store=store)


breakpoint_only = chain(("approve", lambda state: {"approved": True}), settle).compile(
    interrupt_before=["settle"]
)
endless = chain(review, settle).add_edge("settle", "review")


def pay_on_a_thread(state):
    worker = threading.Thread(target=settle, args=[state])
    worker.start()
    worker.join()


threaded = chain(review, pay_on_a_thread)


@tool
def wire(order: int) -> str:
    """Would need a bank."""
    raise ConnectionError


def call_tool(state):
    calls = [{"name": "wire", "args": {"order": 7}, "id": str(uuid.uuid4())}] if interrupt("Wire?") else []
    return {"messages": [AIMessage("", tool_calls=calls)]}


with_tools = chain(call_tool, ("tools", ToolNode([wire], handle_tool_errors=True)), state=MessagesState)
