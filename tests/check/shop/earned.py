"""Apps that a check could pass without having tested them, or accuse of what they do not do."""

import operator
import os
import sqlite3
import sys
from pathlib import Path
from typing import Annotated, TypedDict

import bank
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.errors import NodeInterrupt
from langgraph.func import entrypoint, task
from langgraph.graph import END
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, Send, interrupt
from parts import chain, review, settle
from pydantic import BaseModel


def pay(state):
    bank.pay(state["order"])


def idle(state):
    return None


# Questions that the input does not reach.
def behind_a_sign_in(*nodes):
    builder = chain(("greet", idle)).add_sequence(nodes)
    return builder.add_conditional_edges(
        "greet", lambda state: state["order"] == 4711, {True: "open", False: END}
    )


class Desk:
    def ask(self, order):
        return interrupt("Pay?")

    def __call__(self, state):
        return {"approved": order < 100 or self.ask(order)} if (order := state["order"]) else None


@tool
def wire(order: int) -> bool:
    """Asks first."""
    return interrupt("Wire?")


@task
def confirm(order):
    return interrupt("Pay?")


@entrypoint()
def hidden_in_a_task(given):
    return given["order"] < 100 or confirm(given["order"]).result()


def pass_pauses_on(state):
    try:
        pay(state)
    except NodeInterrupt:
        raise


hidden_by_a_router = behind_a_sign_in(("open", idle), review)
hidden_breakpoint = behind_a_sign_in(("open", idle), pay).compile(interrupt_before=["pay"])
hidden_in_a_subgraph = behind_a_sign_in(("open", chain(review).compile()))
hidden_in_a_tool = behind_a_sign_in(("open", ToolNode([wire])))
hidden_in_a_method = chain(("desk", Desk()))
one_of_two_hidden = chain(("desk", Desk()), review, settle)
has_no_question = chain(pass_pauses_on)


def insist(state):
    while interrupt("Which carrier?") != "DHL":
        pass


takes_no_usual_answer = chain(insist, pay)


# Rejections that go wrong.
def on_a_no(act):
    return chain(
        review, ("settle", lambda state: pay(state) if state["approved"] in (True, "yes") else act())
    )


exits_on_a_no, dies_on_a_no = on_a_no(sys.exit), on_a_no(lambda: os._exit(0))
raises_on_any_no = on_a_no(lambda: {}["reason"])
declines_by_mail = on_a_no(lambda: bank.notify(7))


def redrafting(rounds, then):
    builder = chain(
        ("draft", lambda state: {"log": [1], "extra": f"Draft {len(state['log'])}"}),
        ("review", lambda state: {"approved": interrupt(state["extra"])}),
    ).add_node("send", lambda state: bank.pay(state["order"], state["extra"]) and None)
    return builder.add_conditional_edges(
        "review",
        lambda state: "send" if state["approved"] else then if len(state["log"]) >= rounds else "draft",
    )


gives_in, gives_in_late, gives_up = redrafting(3, "send"), redrafting(6, "send"), redrafting(6, END)


def decide(state):
    return Command(goto="pay" if interrupt("Pay?") is True else END)


edge_beside_goto = chain(decide, pay)


# Questions of several forms.
def asking(name, approves):
    return name, lambda state: {"log": [approves(interrupt(f"{name}?"))]}


def pay_if_all_agree(state):
    if all(state["log"]):
        pay(state)


three_forms = chain(
    asking("word", lambda answer: answer == "approve"),
    asking("flag", lambda answer: answer is True),
    asking("record", lambda answer: answer["action"] == "approve"),
    pay_if_all_agree,
)


def turn_down_blanks(state):
    answer = interrupt("Pay?")
    if not answer:
        return
    if answer == "yes":
        pay(state)


true_is_only_heard = chain(turn_down_blanks)


# Savers.
def saved_by(make):
    return lambda: chain(review, settle).compile(checkpointer=make())


def sqlite_at(path):
    return saved_by(lambda: SqliteSaver(sqlite3.connect(path, check_same_thread=False)))


in_memory, in_sqlite_memory = saved_by(InMemorySaver), sqlite_at(":memory:")
at_a_relative_path, at_an_absolute_path = (
    sqlite_at("threads.db"),
    sqlite_at(Path(__file__).with_name("threads.db")),
)


def takes_its_saver(checkpointer=None):
    return chain(review, settle).compile(checkpointer=checkpointer or InMemorySaver())


# Reducers.
class Basket(TypedDict, total=False):
    order: int
    items: Annotated[list, operator.add]
    total: Annotated[int, operator.add]
    approved: bool


def shop(between, charge):
    return chain(
        ("fill", lambda state: {"items": ["lamp", "desk"], "total": 30}),
        ("review", lambda state: {"approved": interrupt({"items": state["items"], "total": state["total"]})}),
        ("stock", between),
        ("charge", lambda state: charge(state) and None if state["approved"] else None),
        state=Basket,
    )


def charge_the_total(state):
    bank.pay(state["order"], round(state["total"] * 119))


def charge_each_item(state):
    for item in state["items"]:
        bank.pay(item)


STOCK = chain(idle, state=Basket).compile()
subgraph_doubles_the_total = shop(STOCK, charge_the_total)
node_returns_its_state = shop(lambda state: {**state, "order": 7}, charge_the_total)
node_extends_the_list = shop(lambda state: {"items": [*state["items"], "gift"]}, charge_each_item)
doubles_what_no_call_gets = shop(STOCK, pay)
node_adds_to_the_total = shop(lambda state: {"total": state["total"] + 5}, charge_the_total)
shows_the_doubled_total = chain(
    ("fill", lambda state: {"total": 30}),
    ("stock", STOCK),
    ("review", lambda state: {"approved": interrupt(f"Pay {state['total']}?")}),
    ("charge", lambda state: charge_the_total(state) if state["approved"] else None),
    state=Basket,
)
adds_postage = shop(lambda state: {"total": 5}, charge_the_total)

# Equal calls that are meant.
two_equal_sends = chain(review).add_node(pay)
two_equal_sends.add_conditional_edges(
    "review", lambda state: [Send("pay", {"order": 7})] * (2 * state["approved"])
)
two_equal_rounds = (
    chain(review).add_node(pay).add_node("count", lambda state: {"log": [1]}).add_edge("pay", "count")
)
for source in ("review", "count"):
    two_equal_rounds.add_conditional_edges(
        source, lambda state: "pay" if state["approved"] and len(state["log"]) < 2 else END
    )

# The hash seed.
VENDORS = [f"vendor {letter}" for letter in "abcdef"]


def ask_each(vendors):
    return chain(("review", lambda state: {"extra": sorted(name for name in vendors() if interrupt(name))}))


def tick_off(state):
    vendors = list(set(VENDORS))
    for vendor, is_ticked in zip(vendors, interrupt(vendors), strict=True):
        if is_ticked:
            bank.pay(vendor)


asks_in_set_order, ticks_in_set_order = ask_each(lambda: set(VENDORS[:4])), chain(tick_off)


# Later turns.
class Strict(BaseModel):
    order: int = 0
    remarks: list[str] = []


def remarking(remark):
    def review(state):
        approved = interrupt("Pay?")
        if approved:
            bank.pay(state.order)
        return {"remarks": [remark(approved)]}

    return review


stores_none_on_a_no = chain(remarking(lambda approved: "paid" if approved else None), state=Strict)
stores_none_midway = chain(("note", lambda state: {"remarks": [None]}), remarking(str), state=Strict)
trips_on_its_result = chain(
    ("open", lambda state: {"extra": state.get("extra", 0) + 1}),
    review,
    settle,
    ("close", lambda state: {"extra": "closed"}),
)


def permitting(remembers):
    def permit(state):
        if state.get("extra"):
            return {"approved": True}
        choice = interrupt("Pay? Answer once, always or never.")
        return {"approved": choice != "never", "extra": choice in remembers}

    return chain(permit, settle)


always_means_always, once_means_always = permitting({"always"}), permitting({"once", "always"})
