"""Edits to what a node calls: tasks, subgraphs and tools, whose stored work is found by position or name."""

import logging

from agents import ASKING
from kit import EVENTS, chain, edit, idle, loud, ok, pay, prep, record, wired
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, MessagesState
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt
from structure import reserve


@task
def look_up(amount):
    return amount


@edit("task-changed")
def call_another_task_first(new):
    def before(order):
        reserve(40).result()
        interrupt("Pay?")

    def after(order):
        look_up(40).result()
        reserve(40).result()
        interrupt("Pay?")

    before.__name__ = after.__name__ = "flow"
    return entrypoint()(after if new else before)


@edit("task-changed")
def swap_two_finished_tasks_in_a_node(new):
    def before(state):
        look_up(40).result()
        reserve(40).result()
        interrupt("Pay?")

    def after(state):
        reserve(40).result()
        look_up(40).result()
        interrupt("Pay?")

    return chain(ok=after if new else before)


@edit("task-changed", needs_old=True)
def call_the_same_task_once_more_first(new):
    def before(state):
        due = look_up(40).result()
        record((due, interrupt("Pay?")))

    def shifted(state):
        fee = look_up(7).result()
        due = look_up(40).result()
        record((due + fee - 7, interrupt("Pay?")))

    return chain(ok=shifted if new else before)


@edit()
def call_the_same_task_once_more_last(new):
    def before(state):
        due = look_up(40).result()
        record((due, interrupt("Pay?")))

    def longer(state):
        due = look_up(40).result()
        look_up(7).result()
        record((due, interrupt("Pay?")))

    return chain(ok=longer if new else before)


@edit("task-changed")
def stop_wrapping_finished_work_in_a_task(new):
    def before(state):
        reserve(40).result()
        interrupt("Pay?")

    def after(state):
        record(("reserve", 40))
        interrupt("Pay?")

    return chain(ok=after if new else before)


@edit()
def call_another_task_after_the_wait(new):
    def before(state):
        reserve(40).result()
        interrupt("Pay?")

    def after(state):
        reserve(40).result()
        interrupt("Pay?")
        look_up(40).result()

    return chain(ok=after if new else before)


@edit()
def add_a_task_after_a_loop_of_tasks(new):
    def before(state):
        for amount in range(3):
            reserve(amount).result()
        interrupt("Pay?")

    def after(state):
        for amount in range(3):
            reserve(amount).result()
        look_up(40).result()
        interrupt("Pay?")

    return chain(ok=after if new else before)


def gated(name, function):
    def model(state):
        calls = [{"name": "refund", "args": {"cents": 40}, "id": "1"}] if len(state["messages"]) == 1 else []
        return {"messages": [AIMessage("", tool_calls=calls)]}

    def review(state):
        return Command(goto="tools" if interrupt("Refund?") else END)

    tools = ToolNode([tool(name, description="Refund.")(function)])
    graph = wired(
        [(START, "model"), ("tools", "model")], MessagesState, model=model, review=review, tools=tools
    )
    return graph.add_conditional_edges(
        "model", lambda state: "review" if state["messages"][-1].tool_calls else END
    )


def refund(cents: int):
    record(("pay", cents))


@edit("tool-missing", input=ASKING, needs_old=True)
def rename_a_tool_whose_call_awaits_approval(new):
    return gated("pay_back" if new else "refund", refund)


@edit("tool-changed", input=ASKING)
def add_a_required_argument_to_a_tool(new):
    def wider(cents: int, reason: str):
        record(("pay", cents))

    return gated("refund", wider if new else refund)


@edit("tool-changed", input=ASKING)
def rename_an_optional_argument_of_a_tool(new):
    def renamed(amount: int = 0):
        record(("pay", amount))

    return gated("refund", renamed if new else refund)


@edit(input=ASKING)
def add_an_optional_argument_to_a_tool(new):
    def wider(cents: int, reason: str = ""):
        record(("pay", cents))

    return gated("refund", wider if new else refund)


@edit("work-skipped", needs_old=True)
def keep_the_old_waiting_node_without_its_way_on(new):
    def route(state):
        return "pay" if state["approved"] else END

    name = "review" if new else "ok"
    graph = chain(prep=prep).add_node(name, ok).add_node("pay", pay)
    graph.add_conditional_edges("prep", lambda state: name, [name]).add_conditional_edges(
        name, route, ["pay", END]
    )
    return graph.add_node("ok", ok) if new else graph


@edit()
def keep_the_old_waiting_node_and_its_way_on(new):
    graph = chain(prep=prep, **{"review" if new else "ok": ok}, pay=pay)
    return graph.add_node("ok", ok).add_edge("ok", "pay") if new else graph


@edit("effects-differ", needs_old=True)
def move_a_finished_step_into_the_waiting_subgraph(new):
    if new:
        return chain(sub=chain(ok=ok, side=loud).compile(), pay=pay)
    return chain(side=loud, sub=chain(ok=ok).compile(), pay=pay)


@edit("effects-differ", needs_old=True)
def move_a_step_into_the_waiting_subgraph_before_its_wait(new):
    if new:
        return chain(sub=chain(side=loud, ok=ok).compile(), pay=pay)
    return chain(sub=chain(ok=ok).compile(), side=loud, pay=pay)


@edit("answer-ignored", answer=False)
def put_the_question_behind_a_threshold(new):
    def large_only(state):
        return {"approved": interrupt("Pay?") if state["amount"] > 100 else True}

    return chain(ok=large_only if new else ok, pay=pay)


@edit("answer-ignored", answer=False)
def remove_the_question_from_a_node_that_logs(new):
    log = logging.getLogger("shop")

    def before(state):
        log.info("asking")
        return {"approved": interrupt("Pay?")}

    def after(state):
        log.info("asking")
        return {"approved": True}

    return chain(ok=after if new else before, pay=pay)


@edit("answer-misrouted")
def ask_in_a_loop_after_a_new_first_question(new):
    def before(state):
        while not isinstance(answer := interrupt("Pay?"), bool):
            pass
        return {"approved": answer}

    def after(state):
        interrupt("Is it urgent?")
        return before(state)

    return chain(ok=after if new else before, pay=pay)


@edit()
def add_a_branch_beside_the_wait_without_a_join(new):
    edges = [(START, "prep"), ("prep", "ok"), ("ok", "pay"), *([("prep", "note")] if new else [])]
    return wired(edges, prep=prep, ok=ok, pay=pay, **({"note": idle} if new else {}))


@edit("join-never-fires")
def turn_two_edges_into_a_join(new):
    joined = [(["side", "ok"], "pay")] if new else [("ok", "pay")]
    edges = [(START, "side"), (START, "prep"), ("prep", "ok"), *joined]
    return wired(edges, side=idle, prep=prep, ok=ok, pay=pay)


@edit()
def ask_through_a_function_that_is_handed_on(new):
    def ask(question):
        return interrupt(question)

    return chain(ok=(lambda state: {"approved": all(map(ask, ["Pay?"]))}) if new else ok, pay=pay)


@edit()
def wrap_the_steps_ahead_in_a_subgraph(new):
    return chain(prep=prep, ok=ok, **({"rest": chain(pay=pay).compile()} if new else {"pay": pay}))


@edit()
def wrap_the_finished_steps_in_a_subgraph(new):
    return chain(**({"first": chain(side=loud).compile()} if new else {"side": loud}), ok=ok, pay=pay)


@edit()
def ask_through_an_object(new):
    class Question:
        def get(self):
            return interrupt("Pay?")

    return chain(ok=(lambda state: {"approved": Question().get()}) if new else ok, pay=pay)


@edit(earlier_answers=(True,))
def mend_a_node_that_failed_after_its_answer(new):
    def flaky(state):
        approved = interrupt("Pay?")
        if not EVENTS:
            raise ConnectionError
        return {"approved": approved}

    return chain(ok=ok if new else flaky, pay=pay)


@edit("answer-misrouted", earlier_answers=(False,))
def remove_the_question_that_was_answered(new):
    def twice(state):
        interrupt("Is it urgent?")
        return {"approved": interrupt("Pay?")}

    return chain(ok=ok if new else twice, pay=pay)
