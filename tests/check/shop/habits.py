"""Apps that break under what real users and servers do, each beside a twin that does not."""

import asyncio
import datetime
import json
import logging
import os
import sqlite3
import subprocess
import time
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bank
from langchain_core.messages import AIMessage
from langchain_core.runnables.config import ContextThreadPoolExecutor
from langchain_core.tools import tool
from langgraph.config import get_store
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import RetryPolicy, interrupt
from parts import State, chain, review, settle


def keyed_by(key):
    def pay(state):
        if state["approved"] is True:
            bank.pay(state["order"], key=key(state))

    return chain(review, pay)


key_of_the_day = keyed_by(lambda _: datetime.datetime.now(datetime.UTC).date().isoformat())
key_of_the_month = keyed_by(lambda _: time.strftime("%Y-%m"))
key_by_chance = keyed_by(lambda _: uuid.uuid4().hex)
key_of_the_order = keyed_by(lambda state: f"order-{state['order']}")


def pay_in_time(state):
    if state["approved"] is True and time.time() - state["extra"] < 86400:
        bank.pay(state["order"], key=f"order-{state['order']}")


expires = chain(("stamp", lambda state: {"extra": time.time()}), review, pay_in_time)


def retrying(key):
    builder = chain(review).add_edge("review", "pay")
    policy = RetryPolicy(initial_interval=600)

    def pay(state):
        return (
            {"log": [bank.pay(state["order"], key=key and f"{key}-{state['order']}")]}
            if state["approved"] is True
            else {}
        )

    return builder.add_node(pay, retry_policy=policy)


retries, retries_with_a_key = retrying(None), retrying("order")
pays_in_a_router = chain(review).add_node("close", lambda state: None)
pays_in_a_router.add_conditional_edges("review", lambda state: bank.pay(state["order"], key="k") and "close")


async def pay_then_write_up(state):
    await bank.pay_later(state["order"])
    await asyncio.sleep(0.05)


cancellable = chain(review, pay_then_write_up)


@tool
def lock_account(name: str) -> str:
    """Asks first."""
    return bank.pay(name) if interrupt(f"Lock {name}?") is True else "left"


def chat(names, repairs=False):
    def model(state):
        messages = state["messages"]
        answered = {each.tool_call_id for each in messages if each.type == "tool"}
        if not repairs and any(
            call["id"] not in answered for each in messages for call in getattr(each, "tool_calls", ())
        ):
            raise ValueError("a tool call has no result")
        calls = [{"name": "lock_account", "args": {"name": name}, "id": uuid.uuid4().hex} for name in names]
        return {"messages": [AIMessage("", tool_calls=calls)]}

    return chain(model, ("tools", ToolNode([lock_account])), state=MessagesState)


strict_chat, forgiving_chat, two_tools_ask = chat(["ann"]), chat(["ann"], True), chat(["ann", "bob"], True)


def asking(name):
    return interrupt(f"Is {name} right?")


async def ask_async(name):
    return asking(name)


async def ask_together(state):
    return {"extra": await asyncio.gather(ask_async("the amount"), ask_async("the payee"))}


def look_up_together(state):
    with ContextThreadPoolExecutor() as pool, ThreadPoolExecutor() as other:
        found = [*pool.map(str, (1, 2)), *other.map(str, (3, 4))]
    return {"extra": found, **review(state)}


gathers_questions = chain(ask_together)
gathers_look_ups = chain(look_up_together, settle)


def note_the_yes(state):
    if state["approved"]:
        get_store().put(("orders",), "approved", {"yes": True})


def pay_by_the_note(state):
    return {"log": [bank.pay(state["order"])]} if get_store().get(("orders",), "approved") else {}


decides_by_the_store = chain(review, note_the_yes, pay_by_the_note)


def append_a_line(order):
    with open("orders.csv", "a") as file:
        file.write(f"{order}\n")


def insert_a_row(order, statement="INSERT INTO orders VALUES (?)", column="number"):
    with sqlite3.connect("orders.db") as connection:
        connection.execute(f"CREATE TABLE IF NOT EXISTS orders ({column})")
        connection.cursor().execute(statement, [order])
    connection.close()


def run_a_program(order):
    subprocess.run(["true", str(order)], check=True)


def post(order):
    urllib.request.urlopen(f"http://127.0.0.1:{os.environ['BANK_PORT']}/orders", data=b"7").close()


def write_then_ask(state):
    for write in (append_a_line, insert_a_row, run_a_program, post):
        write(state["order"])
    return review(state)


def keep_house_then_ask(state):
    logger = logging.getLogger("shop")
    logger.addHandler(logging.FileHandler("shop.txt", delay=True))
    logger.warning("asking")
    with open("debug.log", "a") as file:
        file.write("asking\n")
    Path("latest.json").write_text(json.dumps(state["order"]))
    insert_a_row(state["order"], "INSERT OR IGNORE INTO orders VALUES (?)", "number UNIQUE")
    return review(state)


writes_unnamed, keeps_house = chain(write_then_ask), chain(keep_house_then_ask)


def escalate(state):
    bank.notify(state["order"])


branching = chain(review).add_node(settle).add_node(escalate)
branching.add_conditional_edges(
    "review", lambda s: "escalate" if s["order"] > 100 else "settle", ["escalate", "settle", END]
)


def hang(state):
    time.sleep(3600)


hangs = StateGraph(State).add_node("load", lambda state: {"extra": "x" * 3_000_000}).add_node(hang)
hangs.add_edge(START, "load").add_edge("load", "hang")
large = chain(("load", lambda state: {"extra": ["x" * 3_000_000, list(range(9000))]}), review, settle)


def pay_what_was_asked(state):
    if decision := interrupt({"cents": 900}):
        bank.pay(state["order"], 900)
    return {"extra": decision}


ignores_the_new_amount = chain(pay_what_was_asked)
