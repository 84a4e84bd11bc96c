"""Edits after which nothing raises, and the code ahead gets a default or another value in silence."""

import dataclasses
import enum
import operator
from typing import Annotated

from kit import chain, edit, idle, ok, pay, prep, record, stored, wired
from langgraph.graph import END, START
from state import holding, model, schema

WARNS = {"needs_old": True, "only_warns": True}


@edit("effects-differ")
def route_on_a_key_that_an_earlier_node_now_sets(new):
    if not new:
        return chain(prep=idle, ok=ok, pay=pay)
    graph = chain(schema(amount=int, checked=bool), prep=lambda state: {"checked": True}, ok=ok)
    return graph.add_node(pay).add_conditional_edges(
        "ok", lambda state: "pay" if state.get("checked") else END
    )


@edit("effects-differ", needs_old=True)
def hand_another_key_to_the_waiting_subgraph(new):
    def report(state):
        record(state.get("amount", 0))

    if new:
        return chain(sub=chain(schema(amount=int), ok=ok, pay=report).compile())
    return chain(sub=chain(schema(), ok=ok).compile(), pay=report)


@edit("key-defaulted", **WARNS)
def change_a_default_of_a_pydantic_state(new):
    state = model("Paying", amount=int, currency=(str, "USD" if new else "EUR"), approved=(bool, False))
    return chain(state, ok=ok, pay=lambda state: record(state.currency))


@edit("value-changed", input={"account": "007"}, **WARNS)
def let_a_pydantic_state_convert_a_key(new):
    state = model("Paying", account=int if new else str, approved=(bool, False))
    return chain(state, ok=ok, pay=lambda state: record(state.account))


@edit()
def add_a_branch_that_only_new_threads_take(new):
    if not new:
        return chain(ok=ok, pay=pay)
    graph = chain(schema(amount=int, kind=str, rate=int), ok=ok).add_node(pay)
    graph.add_node("convert", lambda state: record(state["rate"]))
    return graph.add_conditional_edges("ok", lambda state: "convert" if state.get("kind") else "pay")


@edit("value-changed", needs_old=True)
def insert_a_member_into_a_numbered_enum(new):
    verdict = stored(enum.Enum("Verdict", ["UNSURE", "REFUSE", "PAY"] if new else ["REFUSE", "PAY"]))
    return holding(lambda: verdict.PAY, lambda value: value.name)


@edit()
def rename_a_member_of_an_enum(new):
    verdict = stored(enum.Enum("Verdict", ["REFUSE", "SETTLE" if new else "PAY"]))
    return holding(lambda: verdict(2), lambda value: value.value)


@edit("value-changed")
def convert_a_field_in_post_init(new):
    def to_cents(order):
        order.total *= 100

    members = {"__post_init__": to_cents} if new else {}
    order = stored(dataclasses.make_dataclass("Order", [("total", int)], namespace=members))
    return holding(lambda: order(40), lambda value: value.total)


def beside_the_wait(kind, side):
    edges = [(START, "prep"), ("prep", "side"), ("prep", "ok"), ("ok", "pay")]
    return wired(
        edges,
        schema(amount=int, log=kind),
        prep=prep,
        side=side,
        ok=ok,
        pay=lambda state: record(state["log"]),
    )


@edit("channel-changed", needs_old=True)
def remove_the_reducer_that_a_stored_write_was_made_for(new):
    return beside_the_wait(list if new else Annotated[list, operator.add], prep)


@edit("channel-changed", needs_old=True)
def add_a_reducer_that_doubles_a_stored_write(new):
    if new:
        return beside_the_wait(Annotated[list, operator.add], lambda state: {"log": ["side"]})
    return beside_the_wait(list, lambda state: {"log": [*state["log"], "side"]})
