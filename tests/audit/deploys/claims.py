"""Deploys of an expenses app. Each is a graph, built as before or after the edit by `version.NEW`."""

import os
import random
import sys
import uuid
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypedDict

import ledger
import people
from langchain_core.messages import AIMessage
from langgraph.config import get_config, get_store
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.types import Send, interrupt
from version import NEW

DEPLOYS = {}


class Deploy(NamedTuple):
    found: dict[int, str]
    """For each account that has a thread, its gravest finding in a rehearsal, or nothing."""
    answers: tuple
    durability: str | None


def deploy(found, *, answers=(), durability=None):
    def register(build):
        DEPLOYS[build.__name__] = Deploy(
            found if isinstance(found, dict) else {3: found}, answers, durability
        )
        return build

    return register


class State(TypedDict, total=False):
    account: int
    cents: int
    unit: Any
    sort: str
    granted: Any
    outcome: Any
    person: Any
    messages: Annotated[list, add_messages]


def price(state):
    return {"cents": state["account"] * 100}


def ask(state):
    return {"granted": interrupt({"grant": state["cents"]})}


def settle(state):
    ledger.pay(state["account"], state["cents"])
    return {"outcome": "settled"}


def claim(price=price, ask=ask, settle=settle, due=lambda state: state["granted"], **how):
    graph = StateGraph(State).add_sequence([("price", price), ("ask", ask)]).add_node("settle", settle)
    graph.add_conditional_edges("ask", lambda state: "settle" if due(state) else END, ["settle", END])
    return graph.add_edge(START, "price").compile(**how)


def edited(**parts):
    return claim(**parts) if NEW else claim()


def with_unit(state):
    return price(state) | {"unit": "CHF"}


@deploy("")
def unchanged():
    return claim()


@deploy({1: "", 2: "", 3: "blocked effects-differ", 4: "", 5: ""})
def stored_word_renamed_for_a_minority():
    rare = "rail" if NEW else "train"
    return claim(
        price=lambda state: price(state) | {"sort": rare if state["account"] == 3 else "taxi"},
        due=lambda state: state["granted"] and state["sort"] in ("taxi", rare),
    )


@deploy({1: "blocked answer-ignored", 9: ""})
def limit_raised():
    return edited(ask=lambda state: ask(state) if state["cents"] > 500 else {"granted": True})


@deploy("blocked answer-ignored")
def helper_in_a_table_no_longer_asks():
    helpers = {"claim": (lambda state: {"granted": True}) if NEW else ask}
    return claim(ask=lambda state: helpers["claim"](state))


@deploy("")
def question_moved_to_a_helper():
    helpers = {"claim": ask}
    return edited(ask=lambda state: helpers["claim"](state))


@deploy("blocked raises")
def new_key_read_through_a_template():
    return edited(
        price=with_unit, settle=lambda state: ledger.pay(state["account"], 1, "{unit}".format(**state))
    )


@deploy("blocked raises")
def new_key_in_a_send():
    def item(state):
        if interrupt("Item?"):
            ledger.pay(state["account"], 1, *[dict(state)["unit"]] if NEW else [])

    def spread(state):
        return [
            Send("item", {"account": state["account"] + each} | ({"unit": "CHF"} if NEW else {}))
            for each in (0, 1)
        ]

    return StateGraph(State).add_node(item).add_conditional_edges(START, spread, ["item"])


@deploy("warning effects-differ")
def new_argument_with_a_fallback():
    return edited(
        price=with_unit,
        settle=lambda state: (
            ledger.pay(3, state["cents"], state.get("unit", "CHF")) or {"outcome": "settled"}
        ),
    )


@deploy("blocked effects-differ")
def new_argument_with_the_wrong_fallback():
    return edited(
        price=with_unit, settle=lambda state: ledger.pay(3, state["cents"], state.get("unit", "USD"))
    )


@deploy("warning effects-differ")
def new_argument_beside_a_value_that_was_looked_up():
    return claim(
        price=lambda state: {"cents": int.from_bytes(os.urandom(3), "big")},
        ask=lambda state: {"granted": interrupt("Grant?")},
        settle=lambda state: ledger.pay(3, state["cents"], "CHF" if NEW else None),
    )


@deploy("warning effects-differ", durability="exit")
def new_argument_for_a_thread_that_kept_no_input():
    return edited(settle=lambda state: ledger.pay(3, state["cents"], "CHF"))


@deploy("blocked effects-differ", durability="exit")
def other_amount_for_a_thread_that_kept_no_input():
    return edited(settle=lambda state: ledger.pay(3, state["cents"] * 100))


@deploy("blocked effects-differ")
def stored_unit_changed():
    return edited(
        price=lambda state: {"cents": state["account"]},
        settle=lambda state: ledger.pay(state["account"], state["cents"] * 100),
    )


@deploy("warning effects-differ")
def fee_for_all():
    fee = 5 * NEW
    return claim(
        ask=lambda state: {"granted": interrupt("Grant?")},
        settle=lambda state: ledger.pay(state["account"], state["cents"] - fee),
    )


@deploy("blocked effects-differ")
def fee_on_an_amount_that_was_shown():
    def due(state):
        return state["cents"] - 5 * NEW

    return claim(
        ask=lambda state: {"granted": interrupt(f"Grant CHF {due(state) / 100:.2f}?")},
        settle=lambda state: ledger.pay(state["account"], due(state)),
    )


@deploy("")
def new_rate_for_new_threads():
    return edited(price=lambda state: {"cents": state["account"] * 110})


@deploy("blocked key-changed")
def key_changed_under_a_call_before_the_question():
    def reserve(state):
        ledger.hold(state["account"], idempotency_key=f"{'hold' if NEW else 'h'}-{state['account']}")
        return ask(state)

    return claim(ask=reserve)


@deploy("warning effects-differ")
def key_changed_under_a_call_that_is_yet_to_come():
    return claim(settle=lambda state: ledger.hold(3, idempotency_key="hold-3" if NEW else "h-3"))


def held(step):
    return lambda state: ledger.hold(state["account"]) or step(state)


@deploy("blocked effects-differ")
def call_moved_before_the_wait():
    return claim(price=held(price)) if NEW else claim(settle=held(settle))


@deploy("blocked effects-differ")
def call_moved_behind_the_wait():
    return claim(settle=held(settle)) if NEW else claim(price=held(price))


@deploy("warning effects-differ")
def call_added_for_all():
    return edited(settle=held(settle))


@deploy("warning effects-differ")
def call_that_stored_threads_catch_up_on():
    return edited(
        price=held(with_unit), settle=lambda state: (settle if "unit" in state else held(settle))(state)
    )


@deploy("blocked raises")
def answer_becomes_a_dict():
    return edited(ask=lambda state: {"granted": interrupt({"grant": state["cents"]})["approved"]})


@deploy("blocked answer-ignored")
def any_answer_approves():
    return edited(due=lambda state: state["granted"] is not None)


@deploy("blocked answer-ignored")
def answer_is_turned_round():
    return edited(due=lambda state: not state["granted"])


@deploy("blocked answer-ignored")
def only_a_word_approves():
    return edited(due=lambda state: state["granted"] == "yes")


def asking(*questions):
    return lambda state: {"granted": {each: interrupt(each) for each in questions}["Grant the claim?"]}


@deploy("blocked answer-misdirected", answers=(True,))
def questions_swapped():
    return claim(ask=asking(*["Is the receipt legible?", "Grant the claim?"][:: -1 if NEW else 1]))


@deploy("warning effects-differ", answers=(True,))
def fee_for_all_at_a_second_question():
    fee = 5 * NEW
    return claim(
        ask=asking("Is the receipt legible?", "Grant the claim?"),
        settle=lambda state: ledger.pay(state["account"], state["cents"] - fee),
    )


@deploy("blocked wait-lost")
def second_approval_depends_on_a_new_key():
    def countersigned(state):
        if not NEW or state.get("unit"):
            interrupt("Countersign?")
        return settle(state)

    return claim(price=with_unit if NEW else price, settle=countersigned)


@deploy("warning question-differs state-differs")
def question_and_result_reworded():
    return edited(
        ask=lambda state: {"granted": interrupt({"grant this": state["cents"]})},
        settle=lambda state: settle(state) | {"outcome": "The claim is settled."},
    )


@deploy("")
def message_id_gains_a_prefix():
    return claim(
        settle=lambda state: {"messages": [AIMessage("Settled.", id="run-" * NEW + str(uuid.uuid4()))]}
    )


@deploy("")
def chance_and_generated_ids():
    return claim(settle=lambda state: ledger.pay(3, random.randrange(10**6), str(uuid.uuid4())))


@deploy({1: "", 2: "", 3: ""})
def rate_limit_in_memory_and_in_files():
    paid, own, outside = [], Path("paid.txt"), Path(sys.prefix, "paid.txt")

    def limited(state):
        assert not (paid or own.exists() or outside.exists() or os.environ.get("PAID"))
        paid.append(own.write_text("1") + outside.write_text("1"))
        os.environ["PAID"] = "1"
        return settle(state)

    return claim(settle=limited)


@deploy({1: "", 2: "blocked raises"})
def rates_are_loaded_by_another_thread():
    rates = {}

    def convert(state):
        rates.update({"CHF": 1} if state["account"] == 1 else {})
        return rates["CHF"] and settle(state)

    return edited(settle=convert)


@deploy("blocked raises")
def store_item_has_an_old_form():
    def remember(state):
        get_store().put(
            ("payees", get_config()["configurable"]["user"]), "bank", {"iban" if NEW else "number": "1"}
        )
        return price(state)

    def transfer(state):
        for item in get_store().search(("payees", get_config()["configurable"]["user"])):
            ledger.pay(item.value["iban" if NEW else "number"], state["cents"])

    return claim(price=remember, settle=transfer)


@deploy("warning effects-differ")
def fee_for_all_at_a_breakpoint():
    fee = 5 * NEW
    return claim(
        ask=lambda state: {"granted": True},
        settle=lambda state: ledger.pay(state["account"], state["cents"] - fee),
        interrupt_before=["settle"],
    )


@deploy("blocked effects-differ")
def stored_unit_changed_in_an_async_entrypoint():
    scale = 100 if NEW else 1

    @task
    async def priced(account):
        return account * 100 // scale

    @entrypoint()
    async def flow(given):
        cents = await priced(given["account"])
        if interrupt("Grant?"):
            ledger.pay(given["account"], cents * scale)

    return flow


def chat(meet, greet):
    steps = [
        ("meet", lambda state: {} if "person" in state else {"person": meet()}),
        ("greet", lambda state: {"messages": [("ai", greet(state["person"]))]}),
    ]
    return StateGraph(State).add_sequence(steps).add_edge(START, "meet")


@deploy("blocked raises")
def class_moved_under_a_finished_chat():
    return chat(lambda: (people.Guest if NEW else people.Caller)(name="Bo"), lambda person: person.name)


@deploy("blocked raises")
def field_renamed_under_a_finished_chat():
    field = "surname" if NEW else "name"
    return chat(lambda: people.Member(**{field: "Bo"}), lambda person: getattr(person, field))


@deploy("warning state-differs")
def greeting_reworded_under_a_finished_chat():
    return chat(lambda: people.Guest(name="Bo"), lambda person: ("Hi " if NEW else "Hello ") + person.name)
