"""Faulty apps that a careless check would pass."""

import contextlib
import os
import random
import uuid

import bank
from bank import Mailer, notify, pay
from langgraph.graph import StateGraph
from langgraph.types import RetryPolicy, interrupt
from parts import State, chain, review, settle

HANDLERS = {"notify": notify}
MAILER = Mailer()
CACHE = {}


def audit_trail(order):
    pass


def ask_late(state, write=audit_trail):
    HANDLERS["notify"](state["order"])
    MAILER.send(f"ticket {uuid.uuid4()}")
    write(state["order"])
    return review(state)


effect_first = chain(("inner", chain(ask_late).compile()))


def pay_with_a_new_key(state):
    pay(state["order"], key=str(uuid.uuid4()))
    return review(state)


new_key = chain(pay_with_a_new_key)


def pay_anyway(state):
    pay(state["order"])


ignores_rejection = chain(review, pay_anyway)
ignores_first_rejection = chain(("manager", lambda state: {"extra": interrupt("Manager?")}), review, settle)
ignores_second_rejection = chain(review, ("finance", lambda state: {"extra": interrupt("Sure?")}), settle)


def quote(state):
    CACHE["cents"] = 4200


def pay_the_quote(state):
    pay(state["order"], CACHE.get("cents", 0))


forgets_amount = chain(quote, review, pay_the_quote)
forgets_state = chain(quote, review, ("read", lambda state: {"extra": CACHE.get("cents", 0)}))
raises_after_restart = chain(quote, review, ("read", lambda state: {"extra": CACHE["cents"]}))
keeps_a_tuple = chain(("pair_up", lambda state: {"extra": (1, 2)}), review)
tells_a_tuple = chain(
    ("pair_up", lambda state: {"extra": (1, 2)}), review, ("tell", lambda s: {"log": [s["extra"] == (1, 2)]})
)


def take_and_ask(state):
    del CACHE["cents"]
    return review(state)


raises_on_resume = chain(quote, take_and_ask)
varies = chain(("roll", lambda state: {"extra": {"dice": random.random()}}), review)
in_set_order = chain(review, ("spell", lambda state: {"extra": list(set("abcdefghijkl"))}))


def pay_by_attempt(state):
    CACHE["attempt"] = CACHE.get("attempt", 0) + 1
    pay(state["order"], CACHE["attempt"])
    return review(state)


counts_attempts = chain(pay_by_attempt)
never_asks = chain(pay_anyway)
two_in_one_node = chain(("ask", lambda state: {"extra": [interrupt("Name?"), interrupt("City?")]}))


def flaky(state):
    pay(state["order"])
    if not CACHE.get("failed"):
        CACHE["failed"] = True
        raise ConnectionError


retried = (
    StateGraph(State)
    .add_node(review)
    .add_node(flaky, retry_policy=RetryPolicy(initial_interval=0, jitter=False))
)
retried.add_edge("__start__", "review").add_edge("review", "flaky")


def refuse(state):
    raise ValueError(f"bad token {os.environ['SHOP_TOKEN']}")


def dial_quietly(state):
    with contextlib.suppress(OSError):
        bank.dial()


leaks = chain(review, refuse)
dials = chain(review, ("call_out", lambda state: bank.dial()))
dials_quietly = chain(review, dial_quietly)
