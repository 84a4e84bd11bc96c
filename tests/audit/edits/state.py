"""Edits to the state's keys, channels and classes."""

import dataclasses
import enum
import operator
from typing import Annotated, Any, TypedDict

from kit import State, chain, edit, idle, ok, pay, prep, record, stored, wired
from langgraph.channels import UntrackedValue
from langgraph.graph import END, START
from pydantic import AliasChoices, BaseModel, Field


def schema(**keys):
    return TypedDict("Schema", {"approved": bool, **keys}, total=False)


def report(state):
    record(("pay", state["value"]))


@edit("key-renamed")
def rename_a_key(new):
    if not new:
        return chain(ok=ok, pay=pay)
    return chain(schema(total=int), ok=ok, pay=lambda state: record(("pay", state["total"])))


@edit("key-renamed")
def rename_a_key_that_is_read_with_a_default(new):
    def total(order):
        return order.get("total", 0)

    if not new:
        return chain(ok=ok, pay=pay)
    return chain(schema(total=int), ok=ok, pay=lambda state: record(("pay", total(state))))


@edit("key-renamed")
def rename_a_key_inside_a_subgraph(new):
    def settle(state):
        record(("pay", state.get("due", 0)))

    if not new:
        return chain(sub=chain(ok=ok, pay=pay).compile())
    return chain(sub=chain(schema(due=int), ok=ok, pay=settle).compile())


@edit("key-renamed")
def rename_a_key_with_a_reducer(new):
    def before(state):
        record(state["log"])

    def after(state):
        record(state["history"])

    if not new:
        return chain(prep=prep, ok=ok, pay=before)
    return chain(schema(amount=int, history=Annotated[list, operator.add]), prep=idle, ok=ok, pay=after)


@edit("key-missing")
def add_a_required_key(new):
    def convert(state):
        record(("pay", state["amount"] * state["rate"]))

    if not new:
        return chain(prep=idle, ok=ok, pay=pay)
    return chain(schema(amount=int, rate=int), prep=lambda state: {"rate": 1}, ok=ok, pay=convert)


@edit("key-missing")
def add_a_required_key_behind_a_route(new):
    def convert(state):
        if state["approved"]:
            record(("pay", state["amount"] * state["rate"]))

    graph = chain(schema(amount=int, rate=int) if new else State, ok=ok).add_node(
        "pay", convert if new else pay
    )
    return graph.add_conditional_edges("ok", lambda state: "pay" if state["approved"] else END)


@edit()
def add_an_optional_key(new):
    def convert(state):
        rate = state["rate"] if "rate" in state else state.get("fallback", 1)
        pay({**state, "amount": state["amount"] * rate})

    return chain(
        schema(amount=int, rate=int, fallback=int) if new else State, ok=ok, pay=convert if new else pay
    )


@edit()
def add_a_key_that_a_later_node_writes(new):
    def convert(state):
        pay({**state, "amount": state["amount"] * state["rate"]})

    if not new:
        return chain(ok=ok, pay=pay)
    return chain(schema(amount=int, rate=int), ok=ok, quote=lambda state: {"rate": 1}, pay=convert)


@edit(input={"amount": 40, "urgent": True})
def remove_an_unused_key(new):
    return chain(schema(amount=int) if new else schema(amount=int, urgent=bool), ok=ok, pay=pay)


@edit("key-dropped")
def remove_a_key_that_is_still_read(new):
    return chain(schema() if new else State, ok=ok, pay=pay)


@edit("channel-changed", input={"value": "note"})
def give_a_text_key_a_list_reducer(new):
    kind = Annotated[list, operator.add] if new else str
    return chain(schema(value=kind), ok=ok, add=lambda state: {"value": ["more"]})


@edit("channel-changed", input={"value": 1})
def stop_tracking_a_key(new):
    return chain(schema(value=Annotated[int, UntrackedValue] if new else int), ok=ok, pay=report)


@edit("channel-changed")
def remove_a_reducer_that_finished_siblings_rely_on(new):
    kind = list if new else Annotated[list, operator.add]
    edges = [(START, "a"), (START, "b"), (START, "ok"), ("ok", "pay")]
    return wired(edges, schema(amount=int, log=kind), a=prep, b=prep, ok=ok, pay=pay)


def with_pydantic_state(state_class, settle=lambda state: record(("pay", state.amount)), **before):
    return chain(state_class, **before, ok=ok, pay=settle)


class Plain(BaseModel):
    amount: int
    approved: bool = False


@edit("resume-raises")
def add_a_required_field_to_a_pydantic_state(new):
    class Wider(Plain):
        currency: str

    return with_pydantic_state(Wider if new else Plain)


@edit()
def add_a_default_field_to_a_pydantic_state(new):
    class Wider(Plain):
        currency: str = "EUR"

    return with_pydantic_state(Wider if new else Plain)


@edit("key-renamed")
def rename_a_default_field_of_a_pydantic_state(new):
    class Renamed(BaseModel):
        total: int = 0
        approved: bool = False

    if not new:
        return with_pydantic_state(Plain)
    return with_pydantic_state(Renamed, lambda state: record(("pay", state.total)))


def holding(make, read):
    def settle(state):
        record(("pay", read(state["value"])))

    return chain(schema(value=Any), prep=lambda state: {"value": make()}, ok=ok, pay=settle)


def model(name, /, **fields):
    namespace = {key: spec[1] for key, spec in fields.items() if isinstance(spec, tuple)}
    annotations = {key: spec[0] if isinstance(spec, tuple) else spec for key, spec in fields.items()}
    return stored(
        type(name, (BaseModel,), {**namespace, "__annotations__": annotations, "__module__": "kit"})
    )


@edit("class-missing")
def rename_a_stored_model(new):
    order = model("Purchase" if new else "Order", total=int)
    return holding(lambda: [order(total=40)], lambda value: value[0].total)


@edit()
def rename_a_model_that_a_pydantic_state_rebuilds(new):
    order = model("Purchase" if new else "Order", total=int)
    state = model("Holder", value=(order | None, None), approved=(bool, False))
    return with_pydantic_state(
        state, lambda state: record(state.value.total), prep=lambda state: {"value": order(total=40)}
    )


@edit()
def remove_an_unused_key_with_its_class(new):
    if new:
        return chain(schema(amount=int), prep=idle, ok=ok, pay=pay)
    order = model("Order", total=int)
    return chain(schema(amount=int, value=Any), prep=lambda state: {"value": order(total=1)}, ok=ok, pay=pay)


@edit("field-renamed")
def rename_a_field_with_a_default(new):
    name = "price" if new else "total"
    order = model("Order", **{name: (int, 0)})
    return holding(lambda: order(**{name: 40}), lambda value: getattr(value, name))


@edit("field-renamed")
def rename_a_field_of_a_nested_model(new):
    name = "price" if new else "total"
    line = model("Line", **{name: (int, 0)})
    order = model("Order", lines=list[line])
    return holding(lambda: order(lines=[line(**{name: 40})]), lambda value: getattr(value.lines[0], name))


@edit()
def rename_a_field_and_keep_an_alias(new):
    name = "price" if new else "total"
    order = model("Order", **{name: (int, Field(0, validation_alias=AliasChoices("price", "total")))})
    return holding(lambda: order(total=40), lambda value: getattr(value, name))


@edit("field-missing")
def add_a_required_field(new):
    order = model("Order", total=int, **({"rate": int} if new else {}))
    return holding(lambda: order(total=40), lambda value: value.total * value.rate if new else value.total)


@edit()
def add_a_field_with_a_default(new):
    order = model("Order", total=int, **({"rate": (int, 1)} if new else {}))
    return holding(lambda: order(total=40), lambda value: value.total)


@edit()
def remove_an_unused_field(new):
    order = model("Order", total=int, **({} if new else {"note": (str, "")}))
    return holding(lambda: order(total=40), lambda value: value.total)


@edit("value-changed")
def coerce_a_field_to_another_type(new):
    order = model("Order", account=int if new else str)
    return holding(lambda: order(account="007"), lambda value: value.account)


@edit("value-rejected")
def remove_an_enum_member(new):
    speed = stored(enum.Enum("Speed", {"SLOW": "slow"} if new else {"SLOW": "slow", "FAST": "fast"}))
    return holding(lambda: {"speed": speed("fast")}, str)


@edit()
def add_an_enum_member(new):
    speed = stored(enum.Enum("Speed", {"FAST": "fast", "SLOW": "slow"} if new else {"FAST": "fast"}))
    return holding(lambda: {speed("fast")}, str)


@edit("value-rejected")
def rename_a_dataclass_field(new):
    name = "price" if new else "total"
    order = stored(dataclasses.make_dataclass("Order", [(name, int, 0)]))
    return holding(lambda: order(40), lambda value: value and getattr(value, name))


@edit()
def add_a_dataclass_field_with_a_default(new):
    order = stored(
        dataclasses.make_dataclass("Order", [("total", int), *([("rate", int, 1)] if new else [])])
    )
    return holding(lambda: order(40), lambda value: value.total)
