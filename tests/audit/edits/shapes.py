"""Edits inside the values of a key: fields of a TypedDict, items of a list, inputs of a Send."""

import dataclasses
import operator
from typing import Annotated, Literal, NotRequired, TypedDict

from kit import chain, edit, idle, ok, prep, record, stored
from langchain_core.messages import AnyMessage
from langgraph.func import entrypoint
from langgraph.graph import add_messages
from langgraph.types import Send, interrupt
from pydantic import BaseModel
from state import schema

ORDER = {"order": {"total": 40}}


def reading(annotation, read):
    return chain(schema(order=annotation), ok=ok, pay=lambda state: record(read(state["order"])))


@edit("field-missing", input=ORDER)
def rename_a_field_of_a_typed_dict(new):
    def price(state):
        record(state["order"]["price"])

    if not new:
        return reading(TypedDict("Order", {"total": int}), lambda order: order["total"])
    return chain(schema(order=TypedDict("Order", {"price": int})), ok=ok, pay=price)


@edit("field-renamed", input={"order": [{"total": 40}]}, needs_old=True)
def rename_an_optional_field_of_typed_dicts_in_a_list(new):
    def price(state):
        record(sum(line.get("price", 0) for line in state["order"]))

    if not new:
        return reading(list[TypedDict("Line", {"total": int}, total=False)], lambda order: order[0]["total"])
    return chain(schema(order=list[TypedDict("Line", {"price": int}, total=False)]), ok=ok, pay=price)


@edit(input=ORDER)
def add_an_optional_field_to_a_typed_dict(new):
    fields = {"total": int, **({"rate": NotRequired[int]} if new else {})}
    return reading(TypedDict("Order", fields), lambda order: order["total"] * order.get("rate", 1))


@edit(input=ORDER)
def add_a_field_that_nothing_reads_to_a_typed_dict(new):
    fields = {"total": int, **({"note": str} if new else {})}
    return reading(TypedDict("Order", fields), lambda order: order["total"])


@edit("value-type", input=ORDER)
def turn_a_dict_into_a_model(new):
    class Order(BaseModel):
        total: int

    return reading(Order, lambda order: order.total) if new else reading(dict, lambda order: order["total"])


@edit("value-type", input={"order": ["Refund me."]})
def turn_a_list_of_texts_into_messages(new):
    if new:
        return reading(Annotated[list[AnyMessage], add_messages], lambda order: order[-1].content)
    return reading(Annotated[list[str], operator.add], lambda order: order[-1])


@edit("value-type", input={"order": "fast"}, needs_old=True, only_warns=True)
def rename_a_literal(new):
    speed = "express" if new else "fast"
    return reading(Literal["slow", speed], lambda order: order == speed)


@edit(input={"order": 40})
def widen_an_annotation(new):
    return reading(float | None if new else int, lambda order: order)


@edit(input={"order": 40})
def change_the_type_of_a_key_that_nothing_ahead_reads(new):
    return chain(schema(order=str if new else int), ok=ok, pay=idle)


@edit("resume-raises")
def add_a_required_field_to_a_dataclass_state(new):
    fields = [("amount", int), *([("currency", str)] if new else []), ("approved", bool, False)]
    return chain(dataclasses.make_dataclass("State", fields), ok=ok, pay=lambda state: record("pay"))


@edit("field-missing", input={"amount": 40})
def rename_a_field_inside_a_send(new):
    name = "price" if new else "total"
    line = TypedDict("Line", {name: int})

    def before(state):
        if interrupt("Pay?"):
            record(state["line"]["total"])

    def after(state):
        if interrupt("Pay?"):
            record(state["line"]["price"])

    before.__annotations__ = after.__annotations__ = {"state": TypedDict("Each", {"line": line})}
    graph = chain(prep=prep).add_node("each", after if new else before)
    return graph.add_conditional_edges("prep", lambda state: [Send("each", {"line": {name: 40}})], ["each"])


@edit("key-renamed", needs_old=True)
def rename_a_key_of_a_send_that_is_read_with_a_default(new):
    key = "due" if new else "amount"

    def each(state):
        if interrupt("Pay?"):
            record(state.get(key, 0))

    graph = chain(prep=prep).add_node("each", each)
    return graph.add_conditional_edges("prep", lambda state: [Send("each", {key: 40})], ["each"])


@edit("field-missing")
def add_a_required_field_to_a_model_in_a_send(new):
    fields = {"total": int, **({"rate": int} if new else {})}
    order = stored(type("Order", (BaseModel,), {"__annotations__": fields, "__module__": "kit"}))

    def each(state):
        if interrupt("Pay?"):
            record(state["order"].total * (state["order"].rate if new else 1))

    graph = chain(prep=prep).add_node("each", each)
    return graph.add_conditional_edges("prep", lambda _: [Send("each", {"order": order(total=4)})], ["each"])


@edit("key-renamed", needs_old=True)
def rename_a_key_of_an_entrypoints_input(new):
    key = "total" if new else "amount"

    @entrypoint()
    def flow(order):
        if interrupt("Pay?"):
            record(order.get(key, 0))

    return flow
