"""Edits to code that asks or calls in ways that no reading of it can follow."""

import enum
import functools
import logging
import sys
import types

import kit
from kit import State, chain, edit, ok, pay, record
from langchain_core.runnables import RunnableLambda
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt
from state import schema
from structure import reserve


class Gate:
    def get(self, amount):
        return interrupt(amount)


def asking_through(gates):
    def review(state):
        return {"approved": gates["pay"].get(state["amount"])}

    return chain(review=review, pay=pay)


@edit()
def ask_through_a_method_named_like_a_dicts(new):
    return asking_through({"pay": Gate()})


@edit()
def ask_through_a_namespace(new):
    return asking_through({"pay": types.SimpleNamespace(get=lambda amount: interrupt(amount))})


@edit("answer-ignored", answer=False)
def swap_the_helper_in_a_table(new):
    gates = {"pay": (lambda state: {"approved": True}) if new else ok}

    def review(state):
        return gates["pay"](state)

    return chain(review=review, pay=pay)


def pay_and_log(state):
    logging.info("paying")
    if state["approved"]:
        record(("pay", state["amount"]))


@edit()
def log_in_one_of_twin_subgraphs(new):
    cards, vouchers = chain(ok=ok, pay=pay_and_log if new else pay), chain(ok=ok, pay=pay)
    graph = StateGraph(State).add_node("cards", cards.compile()).add_node("vouchers", vouchers.compile())
    return graph.add_conditional_edges(START, lambda state: "cards", ["cards", "vouchers"])


@edit()
def keep_tools_with_fallbacks(new):
    tools = ToolNode([]).with_fallbacks([RunnableLambda(kit.idle)])
    return chain(ok=ok, pay=pay).add_node("tools", tools)


@edit()
def call_a_task_that_is_looked_up(new):
    def before(state):
        reserve(40).result()
        return ok(state)

    def after(state):
        vars(sys.modules["structure"])["reserve"](40).result()
        return ok(state)

    return chain(ok=after if new else before, pay=pay)


@edit(input={"amount": 40, "note": "urgent"}, needs_old=True)
def rename_a_key_that_is_only_logged(new):
    key = "remark" if new else "note"

    def log_and_pay(state):
        logging.info("paying: %s", state.get(key))
        pay(state)

    return chain(schema(amount=int, **{key: str}), ok=ok, pay=log_and_pay)


@edit("key-renamed")
def rename_a_key_that_a_partial_reads_through_an_enum(new):
    keys = enum.Enum("Keys", {"DUE": "total" if new else "amount"}, type=str)

    def settle(state, fee):
        record(("pay", state.get(keys.DUE, 0) + fee))

    return chain(schema(**{keys.DUE.value: int}), ok=ok, pay=functools.partial(settle, fee=1))
