"""Approvals that do not gate what they should, each beside a twin that does."""

import contextlib
import random
import warnings

import bank
from langchain_core.language_models import FakeListChatModel
from langgraph.errors import NodeInterrupt
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send, interrupt
from parts import State, chain, review, settle

warnings.simplefilter("ignore")


def pay(state):
    bank.pay(state["order"])


def tell(state):
    bank.notify(state["order"])


pays_first = chain(pay, review)
tells_first = chain(tell, review, settle)
tells_either_way = chain(review, settle, tell)


def voting(rule):
    builder = StateGraph(State).add_node("count", lambda state: pay(state) if rule(state["log"]) else None)
    for voter in ("owner", "auditor"):
        builder.add_node(voter, lambda state, voter=voter: {"log": [interrupt(f"{voter}?")]})
        builder.add_edge(START, voter)
    return builder.add_edge(["owner", "auditor"], "count")


one_vote_is_enough, all_must_agree = voting(any), voting(all)


def decline(state):
    if not state["approved"]:
        bank.Mailer().send("the customer")


mails_a_refusal = chain(review, settle, decline)


def ask_per_item(state):
    return {"log": [state["order"]] if interrupt(f"Item {state['order']}?") else []}


item_by_item = (
    StateGraph(State).add_node(ask_per_item).add_node("order", lambda s: {"extra": bank.pay(s["log"])})
)
item_by_item.add_conditional_edges(START, lambda _: [Send("ask_per_item", {"order": n}) for n in (1, 2, 3)])
item_by_item.add_edge("ask_per_item", "order")

redrafts = chain(("draft", lambda state: {"extra": "text"}), review).add_node(pay)
redrafts.add_conditional_edges(
    "review", lambda state: "pay" if state["approved"] else "draft", ["pay", "draft"]
)


def insist(state):
    if not state["approved"]:
        raise PermissionError("not approved")
    pay(state)


raises_on_a_no = chain(review, insist)


def forked(joined):
    builder = chain(review)
    for name in ("short", "long", "longer"):
        builder.add_node(name, lambda state: None)
    builder.add_node(settle).add_edge("review", "short").add_edge("review", "long").add_edge("long", "longer")
    if joined:
        return builder.add_edge(["short", "longer"], "settle")
    return builder.add_edge("short", "settle").add_edge("longer", "settle")


no_barrier, with_barrier = forked(False), forked(True)


def review_once(state):
    return {} if state.get("approved") else review(state)


def review_large(state):
    return review(state) if state["order"] < 100 else {"approved": True}


remembers_the_yes = chain(review_once, settle)
asks_by_size = chain(review_large, settle)


def careless(state):
    with contextlib.suppress(Exception):
        return review(state)
    return {"approved": False}


swallows = chain(careless, settle)
MODEL = FakeListChatModel(responses=["Dear Ann, here is your refund."])


def quoting(make):
    def quote_and_ask(state):
        quote = make()
        if interrupt(f"Send this? {quote}"):
            bank.pay(state["order"], quote)

    return chain(quote_and_ask)


quotes_by_chance = quoting(lambda: random.randrange(10**6, 10**7))
quotes_by_model = quoting(lambda: MODEL.invoke("Write a mail").content)
quotes_by_service = quoting(lambda: bank.quote())


def ask_about_the_draft(state):
    if interrupt(f"Send this? {state['extra']}"):
        bank.pay(state["order"], state["extra"])


quotes_beforehand = chain(
    ("draft", lambda s: {"extra": MODEL.invoke("Write a mail").content}), ask_about_the_draft
)


@task
def count_in(totals, order):
    totals["cents"] += order if interrupt(f"Add {order}?") else 0


@entrypoint()
def counts_in_place(given):
    totals = {"cents": 0}
    for order in (5, 6):
        count_in(totals, order).result()
    return bank.pay(given["order"], totals["cents"])


def instalments(key):
    def pay_twice(state):
        for cents in (60, 40) if state["approved"] else ():
            bank.pay(state["order"], cents, key=key(cents))

    return chain(review, pay_twice)


one_key, a_key_each = instalments(lambda cents: "order-7"), instalments(lambda cents: f"order-7/{cents}")

waits_before = chain(("approve", lambda state: {"approved": True}), settle).compile(
    interrupt_before=["settle"]
)
waits_after = chain(pay, ("archive", lambda state: None)).compile(interrupt_after=["pay"])
waits_inside = chain(("inner", waits_before))
ignores_the_edit = chain(("approve", lambda state: {"approved": True}), pay).compile(interrupt_before=["pay"])


def route(state):
    return Command(update={"approved": True}, goto="settle")


waits_after_a_goto = chain(route).add_node(settle).compile(interrupt_before=["settle"])
routes_by_the_edit = chain(("propose", lambda state: {"approved": False})).add_node(pay).add_node(tell)
routes_by_the_edit.add_conditional_edges("propose", lambda state: "pay" if state["approved"] else "tell")
routes_by_the_edit = routes_by_the_edit.add_edge("pay", END).compile(interrupt_after=["propose"])


def hold(state):
    if state["approved"] is None:
        raise NodeInterrupt("Needs a decision")


raises_to_wait = chain(("open", lambda state: {"approved": None}), hold, settle)


def refuse(graph, config, question):
    graph.update_state(config, {"approved": False})


def agree(graph, config, question):
    return question == "Pay?"
