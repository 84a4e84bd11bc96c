"""Edits to nodes and edges."""

from typing import TypedDict

from kit import EVENTS, State, chain, edit, idle, loud, ok, pay, prep, record, wired
from langgraph.func import entrypoint, task
from langgraph.graph import END, START
from langgraph.types import Command, Send, interrupt


@edit("node-missing")
def rename_the_waiting_node(new):
    return chain(prep=prep, **{"review" if new else "ok": ok}, pay=pay)


@edit("node-missing")
def remove_the_waiting_node(new):
    return chain(prep=prep, pay=pay) if new else chain(prep=prep, ok=ok, pay=pay)


@edit("node-missing", input={"amount": 40, "approved": True})
def rename_at_a_breakpoint(new):
    name = "settle" if new else "pay"
    return chain(prep=prep, **{name: pay}).compile(interrupt_before=[name])


@edit(input={"amount": 40, "approved": True})
def remove_a_breakpoint(new):
    return chain(prep=prep, pay=pay).compile(interrupt_after=[] if new else ["prep"])


@edit("breakpoint-stuck", input={"amount": 40, "approved": True})
def rename_a_node_that_ran_before_a_breakpoint(new):
    return chain(**{"draft" if new else "prep": prep}, pay=pay).compile(interrupt_before=["pay"])


@edit(input={"amount": 40, "approved": True})
def rename_a_node_that_ran_before_a_breakpoint_after_its_successor(new):
    return chain(**{"draft" if new else "prep": prep}, look=idle, pay=pay).compile(interrupt_after=["look"])


@edit("node-missing", input={"amount": 40, "approved": True})
def rename_at_a_breakpoint_inside_a_subgraph(new):
    name = "settle" if new else "pay"
    return chain(sub=chain(**{name: pay}).compile(interrupt_before=[name]))


def rewind(graph, config):
    graph.update_state(config, None, as_node="prep")
    graph.invoke(None, config)


@edit(repair=rewind)
def rename_the_waiting_node_and_repair_the_thread(new):
    return rename_the_waiting_node(new)


@edit(repair=rewind)
def reorder_a_join_and_repair_the_thread(new):
    edges = [
        (START, "prep"),
        ("prep", "side"),
        ("prep", "ok"),
        (["ok", "side"] if new else ["side", "ok"], "pay"),
    ]
    return wired(edges, prep=prep, side=idle, ok=ok, pay=pay)


@edit("node-missing", input={"amount": 40, "approved": True})
def rename_a_node_that_failed(new):
    def flaky(state):
        if not EVENTS:
            raise ConnectionError

    return chain(prep=prep, **{"fetch" if new else "load": flaky}, pay=pay)


@edit("node-missing")
def rename_the_subgraph(new):
    return chain(prep=prep, **{"b" if new else "a": chain(ok=ok).compile()}, pay=pay)


@edit("node-missing")
def rename_inside_a_subgraph(new):
    return chain(prep=prep, sub=chain(**{"b" if new else "a": ok}).compile(), pay=pay)


@edit("node-missing")
def rename_three_levels_down(new):
    inner = chain(first=idle, **{"b" if new else "a": ok}).compile()
    return chain(top=chain(middle=inner).compile(), pay=pay)


@edit("node-missing")
def rename_inside_a_subgraph_with_its_own_memory(new):
    return chain(sub=chain(**{"b" if new else "a": ok}).compile(checkpointer=True), pay=pay)


@edit("subgraph-lost")
def give_a_subgraph_its_own_memory(new):
    return chain(sub=chain(side=loud, ok=ok).compile(checkpointer=True if new else None), pay=pay)


@edit("node-missing")
def rename_inside_the_second_graph_that_a_node_calls(new):
    first, second = chain(one=idle).compile(), chain(two=idle, **{"b" if new else "a": ok}).compile()

    def both(state):
        first.invoke(state)
        return {"approved": second.invoke(state).get("approved")}

    return chain(both=both, pay=pay)


@edit("answer-ignored")
def replace_a_subgraph_by_a_function(new):
    return chain(sub=(lambda state: {"approved": False}) if new else chain(ok=ok).compile(), pay=pay)


@edit()
def add_a_node_after_the_wait_inside_a_subgraph(new):
    return chain(sub=chain(ok=ok, **({"after": idle} if new else {})).compile(), pay=pay)


@edit("join-never-fires")
def reorder_a_join(new):
    sources = ["ok", "side"] if new else ["side", "ok"]
    return wired([(START, "side"), (START, "ok"), (sources, "pay")], side=idle, ok=ok, pay=pay)


@edit("join-never-fires")
def reorder_a_half_filled_join_in_a_loop(new):
    sources = ["ok", "side"] if new else ["side", "ok"]
    edges = [(START, "fan"), ("fan", "side"), ("fan", "prep"), ("prep", "ok"), (sources, "pay")]
    graph = wired(edges, fan=idle, side=idle, prep=prep, ok=ok, pay=pay)
    return graph.add_conditional_edges("ok", lambda state: END if state["approved"] else "fan")


@edit()
def reorder_a_join_that_lies_ahead(new):
    edges = [(START, "ok"), ("ok", "a"), ("ok", "b"), (["a", "b"] if new else ["b", "a"], "pay")]
    return wired(edges, ok=ok, a=idle, b=idle, pay=pay)


@edit()
def reorder_a_join_that_has_fired(new):
    edges = [(START, "a"), (START, "b"), (["a", "b"] if new else ["b", "a"], "c"), ("c", "ok"), ("ok", "pay")]
    return wired(edges, a=idle, b=idle, c=idle, ok=ok, pay=pay)


@edit("task-changed", earlier_answers=("first",))
def reorder_the_join_into_the_waiting_node(new):
    def twice(state):
        interrupt("Sure?")
        return {"approved": interrupt("Pay?")}

    edges = [(START, "ok"), ("ok", "pay"), (["a", "b"] if new else ["b", "a"], "ok")]
    graph = wired(edges, a=idle, b=idle, ok=twice, pay=pay)
    return graph.add_conditional_edges("pay", lambda state: END, ["a", "b", END])


@edit("join-never-fires")
def add_a_parallel_branch_and_a_join(new):
    if not new:
        return chain(prep=prep, ok=ok, pay=pay)
    edges = [(START, "prep"), ("prep", "ok"), ("prep", "risk"), (["ok", "risk"], "pay")]
    return wired(edges, prep=prep, ok=ok, risk=idle, pay=pay)


@edit()
def replace_a_join_by_an_edge(new):
    edges = [(START, "side"), (START, "prep"), ("prep", "ok"), ("ok" if new else ["side", "ok"], "pay")]
    return wired(edges, side=idle, prep=prep, ok=ok, pay=pay)


@edit("node-missing")
def rename_a_finished_sibling(new):
    name = "b" if new else "a"
    edges = [(START, name), (START, "ok"), ("ok", "pay")]
    return wired(edges, ok=ok, pay=pay, **{name: lambda state: {"amount": 50}})


@edit("node-missing")
def rename_what_a_finished_sibling_leads_to(new):
    name = "b" if new else "a"
    return wired([(START, "side"), (START, "ok"), ("side", name)], side=idle, ok=ok, **{name: loud})


@edit()
def add_a_node_before_the_wait(new):
    return chain(prep=prep, **({"screen": idle} if new else {}), ok=ok, pay=pay)


@edit()
def add_a_node_after_the_wait(new):
    return chain(prep=prep, ok=ok, **({"note": idle} if new else {}), pay=pay)


@edit()
def rename_both_neighbours(new):
    return chain(draft=prep, ok=ok, settle=pay) if new else chain(prep=prep, ok=ok, pay=pay)


@edit("work-skipped", needs_old=True)
def move_a_step_before_the_wait(new):
    return chain(side=loud, ok=ok) if new else chain(ok=ok, side=loud)


@edit("work-repeated", needs_old=True)
def move_a_step_after_the_wait(new):
    return chain(ok=ok, side=loud) if new else chain(side=loud, ok=ok)


@edit()
def add_a_route_and_a_loop(new):
    def decide(state):
        return Command(goto="pay" if interrupt("Pay?") else "prep", update={"approved": True})

    if not new:
        return chain(prep=prep, ok=ok, pay=pay)
    return wired([(START, "prep"), ("prep", "ok")], prep=prep, ok=decide, pay=pay)


@edit("channel-changed")
def stop_deferring_a_node(new):
    edges = [(START, "side"), ("side", "last"), (START, "prep"), ("prep", "ok"), ("ok", "pay")]
    return wired(edges, deferred=[] if new else ["last"], side=idle, prep=prep, ok=ok, pay=pay, last=loud)


@edit("channel-changed")
def defer_the_waiting_node(new):
    return wired([(START, "ok"), ("ok", "pay")], deferred=["ok"] if new else [], ok=ok, pay=pay)


@edit()
def defer_a_node_that_lies_ahead(new):
    return wired([(START, "ok"), ("ok", "pay")], deferred=["pay"] if new else [], ok=ok, pay=pay)


class Item(TypedDict):
    item: int


def each(state: Item):
    if state["item"] and interrupt("Pay?"):
        record(("pay", state["item"]))


def fan_out(name, node, key="item"):
    graph = chain(prep=prep).add_node(name, node)
    return graph.add_conditional_edges("prep", lambda state: [Send(name, {key: n}) for n in (0, 1)], [name])


@edit("node-missing")
def rename_the_target_of_a_send(new):
    return fan_out("b" if new else "a", each)


@edit("run-raises")
def rename_a_key_of_a_send(new):
    def by_row(state):
        if state["row"] and interrupt("Pay?"):
            record(("pay", state["row"]))

    return fan_out("a", by_row, "row") if new else fan_out("a", each)


@edit()
def rename_a_send_that_lies_ahead(new):
    name = "b" if new else "a"
    graph = chain(ok=ok).add_node(name, each)
    return graph.add_conditional_edges("ok", lambda state: [Send(name, {"item": 0})], [name])


@task
def reserve(amount):
    record(("reserve", amount))


@task
def book(amount):
    record(("reserve", amount))


@task
def confirm():
    book(1).result()
    return interrupt("Pay?")


def workflow(name, first):
    def body(order):
        first(order["amount"]).result()
        if confirm().result():
            record(("pay", order["amount"]))

    body.__name__ = name
    return entrypoint()(body)


@edit("task-changed")
def rename_an_entrypoint(new):
    return workflow("b" if new else "a", reserve)


@edit("task-changed")
def rename_a_finished_task(new):
    return workflow("a", book if new else reserve)


def two_questions(state):
    payee = interrupt("Who is paid?")
    record(("pay", payee, interrupt(f"How much of {state['amount']}?")))


@edit("answer-misrouted", earlier_answers=("Ann",))
def swap_two_questions(new):
    def swapped(state):
        amount = interrupt(f"How much of {state['amount']}?")
        record(("pay", interrupt("Who is paid?"), amount))

    return chain(ok=swapped if new else two_questions)


@edit("answer-misrouted")
def insert_an_earlier_question(new):
    def longer(state):
        interrupt("Is it urgent?")
        return {"approved": interrupt("Pay?")}

    return chain(ok=longer if new else ok, pay=pay)


@edit("answer-ignored", answer=False)
def remove_the_question(new):
    return chain(ok=(lambda state: {"approved": True}) if new else ok, pay=pay)


@edit()
def move_the_question_into_a_helper(new):
    def ask(state: State):
        return interrupt("Pay?")

    return chain(ok=(lambda state: {"approved": ask(state)}) if new else ok, pay=pay)
