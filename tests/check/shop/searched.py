"""Apps whose fault takes a conversation that nobody wrote down, each beside a sound one like it."""

import itertools
import operator
import sqlite3
from typing import Annotated, Literal, TypedDict

import bank
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

LIMIT = 5000


class Claim(TypedDict, total=False):
    order: str
    cents: int
    tier: Literal["standard", "vip"]
    region: str
    approved: bool
    status: Literal["approved", "rejected"]
    amount: int
    number: int
    log: Annotated[list[str], operator.add]


def review(state):
    return {"approved": interrupt({"order": state["order"], "cents": state["cents"]}) is True}


def pay(state):
    bank.pay(state["order"], state.get("amount", state["cents"]), key=state["order"])


def gated(ask=review, first=lambda state: None, skips=lambda state: False, paying=pay):
    graph = StateGraph(Claim).add_node("first", first).add_node("review", ask).add_node("pay", paying)
    graph.add_edge(START, "first").add_conditional_edges("first", lambda s: "pay" if skips(s) else "review")
    return graph.add_conditional_edges("review", lambda s: "pay" if s["approved"] else END)


def is_small_or_trusted(state):
    if state["cents"] <= LIMIT:
        return True
    if state.get("tier") == "vip" and state.get("region") == "nordics":  # noqa: SIM103 (two lines are two ways)
        return True
    return False


plain = gated()
with_ways_round = gated(skips=is_small_or_trusted)


def by_word(state):
    answer = interrupt(
        {"order": state["order"], "cents": state["cents"], "actions": ["send", "edit", "deny"]}
    )
    if answer["action"] == "edit":
        return {"approved": True, "number": answer["new_cents"]}
    return {"approved": answer["action"] != "cancel"}


def by_word_strictly(state):
    answer = interrupt(
        {"order": state["order"], "cents": state["cents"], "actions": ["send", "edit", "deny"]}
    )
    if answer["action"] == "edit":
        return {"approved": True, "amount": answer["new_cents"]}
    return {"approved": answer["action"] == "send"}


def by_raising(state):
    if not isinstance(answer := interrupt("Pay?"), bool):
        raise TypeError
    return {"approved": answer}


fails_open = gated(by_word)
fails_closed = gated(by_word_strictly)
jams = gated(by_raising)


def pay_then_check(state):
    pay(state)
    if state["cents"] < 0:
        raise ValueError


def check_then_pay(state):
    if state["cents"] < 0:
        raise ValueError
    pay(state)


checks_late = gated(paying=pay_then_check)
checks_early = gated(paying=check_then_pay)

CURRENT, TICKETS = {}, itertools.count(1)


def remember(state):
    CURRENT["cents"] = state["cents"]


def take_a_ticket(state):
    """A counter in the process, and a total that all threads are meant to share."""
    with sqlite3.connect("totals.db") as db:
        db.execute("create table if not exists totals (id primary key, cents)")
        db.execute("replace into totals values (?, ?)", (state["order"], state["cents"]))
        return {
            "number": next(TICKETS),
            "log": [f"total {db.execute('select sum(cents) from totals').fetchone()}"],
        }


def pay_from_memory(state):
    bank.pay(state["order"], CURRENT.get("cents", state["cents"]), key=state["order"])


def pay_under_one_key(state):
    bank.pay(state["order"], state["cents"], key="payment")


def pay_with_no_key(state):
    bank.pay(state["order"], state["cents"])


shares_a_global = gated(first=remember, paying=pay_from_memory)
shares_harmlessly = gated(first=take_a_ticket)
shares_a_key = gated(paying=pay_under_one_key)
keeps_the_amount = gated(first=lambda state: {"amount": state.get("amount") or state["cents"] * 2})
renews_the_amount = gated(first=lambda state: {"amount": state["cents"] * 2})
approval_stands = gated(
    first=lambda state: {"number": state.get("number") or state["cents"]},
    skips=lambda state: state.get("approved") and state["cents"] <= state["number"],
    paying=pay_with_no_key,
)
approval_is_stale = gated(skips=lambda state: state.get("approved"), paying=pay_with_no_key)


def at_a_breakpoint(stops_on):
    graph = StateGraph(Claim).add_node("review", lambda state: None).add_node(pay).add_edge(START, "review")
    graph.add_conditional_edges("review", lambda state: END if state.get("status") == stops_on else "pay")
    return graph.compile(interrupt_before=["review"])


misreads_the_status = at_a_breakpoint("reject")
reads_the_status = at_a_breakpoint("rejected")

goes_both_ways = gated(first=lambda state: Command(goto="review")).add_node("tell", lambda state: None)
goes_both_ways.add_edge("first", "tell")

desk = StateGraph(Claim).add_sequence([("reserve", lambda state: None), pay]).add_edge(START, "reserve")
waits_in_a_subgraph = StateGraph(Claim).add_node("desk", desk.compile(interrupt_before=["pay"]))
waits_in_a_subgraph.add_edge(START, "desk")


class Notes(TypedDict, total=False):
    order: str
    number: int
    heard: Annotated[list[str], operator.add]


def chat(memory):
    listen = StateGraph(Notes).add_node(
        "listen", lambda s: {"heard": [s["order"]], "number": len(s["heard"])}
    )
    graph = StateGraph(Claim).add_node("clerk", listen.add_edge(START, "listen").compile(checkpointer=memory))
    return (
        graph.add_node("note", lambda s: {"log": [s["order"]]})
        .add_edge(START, "clerk")
        .add_edge("clerk", "note")
    )


chat_with_a_memory = chat(True)
chat_without = chat(None)
