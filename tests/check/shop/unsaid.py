"""Apps that are checked with options left out."""

from dataclasses import dataclass
from typing import Literal, TypedDict

import bank
from langgraph.runtime import Runtime
from langgraph.types import interrupt
from parts import chain, review, settle
from pydantic import BaseModel


def gate(question, approves):
    return chain(("review", lambda state: {"approved": approves(interrupt(question))}), settle)


takes_a_word = gate("Pay?", lambda answer: answer == "approve")
takes_a_dict = gate("Pay?", lambda answer: answer["approved"])
inbox = gate(
    [
        {
            "action_request": {"action": "pay", "args": {}},
            "config": {"allow_accept": True, "allow_ignore": True},
        }
    ],
    lambda answers: answers[0]["type"] == "accept",
)


def pay_first(state):
    bank.pay(state["order"])
    return review(state)


pays_then_asks = chain(pay_first)


class Order(BaseModel):
    order: int
    currency: Literal["EUR", "GBP"]


@dataclass
class Tenant:
    name: str


def pay_for_the_tenant(state, runtime: Runtime[Tenant]):
    if interrupt(f"Pay in {state.currency} for {runtime.context.name}?"):
        bank.pay(state.order)


typed = chain(pay_for_the_tenant, state=Order, context=Tenant)


class Connection:
    pass


class Address(TypedDict):
    city: str


class Undescribed(TypedDict):
    order: int
    address: Address
    connection: Connection
    approved: bool


undescribed = chain(
    ("route", lambda state: state["address"]["city"] and None), review, settle, state=Undescribed
)
picky = chain(("look_up", lambda state: {"extra": {4711: "paid"}[state["order"]]}), review)
