"""Edits to code that the scan sees only in part. Run like truth.py: unchanged code gets a warning here."""

import json
import logging
import sys
import types
from pathlib import Path

import kit
import truth
from kit import EVENTS, State, chain, edit, ok, pay
from langchain_core.runnables import RunnableLambda
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt

kit.EDITS.clear()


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


@edit("question-uncertain", answer=False)
def swap_the_helper_in_a_table(new):
    gates = {"pay": (lambda state: {"approved": True}) if new else ok}

    def review(state):
        return gates["pay"](state)

    return chain(review=review, pay=pay)


def pay_and_log(state):
    logging.info("paying")
    if state["approved"]:
        EVENTS.append(("pay", state["amount"]))


@edit()
def log_in_one_of_twin_subgraphs(new):
    cards, vouchers = chain(ok=ok, pay=pay_and_log if new else pay), chain(ok=ok, pay=pay)
    graph = StateGraph(State).add_node("cards", cards.compile()).add_node("vouchers", vouchers.compile())
    return graph.add_conditional_edges(START, lambda state: "cards", ["cards", "vouchers"])


@edit()
def keep_tools_with_fallbacks(new):
    tools = ToolNode([]).with_fallbacks([RunnableLambda(kit.idle)])
    return chain(ok=ok, pay=pay).add_node("tools", tools)


if __name__ == "__main__":
    logging.disable()
    print(
        json.dumps({name: truth.observe(each, Path(sys.argv[1], name)) for name, each in kit.EDITS.items()})
    )
