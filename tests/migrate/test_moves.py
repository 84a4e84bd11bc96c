"""What a move keeps, what it refuses, and what a kill or a reviewer can do to it."""

import itertools
import operator
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, TypedDict

import psycopg
import pytest
from langgraph.channels.delta import DeltaChannel
from langgraph.func import task
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from migrate.moving import all_rows, config_of
from replayproof.judging.checkers.deploys.moves import judge_aftermath
from replayproof.worker.compat import question_ids
from replayproof.worker.compat.channels import NO_TASK
from replayproof.worker.moves.translating import UnmovableError

THREAD, YES = config_of("t"), Command(resume=True)
PAID = []


class Order(BaseModel):
    euros: int


class State(TypedDict, total=False):
    order: Any
    currency: str
    approved: bool
    log: Annotated[list, operator.add]


def extend(log, writes):
    return [*log, *itertools.chain(*writes)]


class Deltas(TypedDict):
    log: Annotated[list, DeltaChannel(extend, snapshot_frequency=3)]
    approved: bool


def review(state):
    return {"approved": interrupt("Known?") and interrupt("Pay?")}


def pay(state):
    PAID.append(state.get("approved"))


def chain(schema=State, **nodes):
    return StateGraph(schema).add_sequence(list(nodes.items())).add_edge(START, next(iter(nodes)))


def nested(name):
    return chain(desk=chain(**{name: review}).compile(), pay=pay)


OLD, NEW, RENAME = nested("review"), nested("sign_off"), {"nodes": {"desk/review": "sign_off"}}


def paused(threads, graph=OLD, answers=0, **given):
    PAID.clear()
    graph = threads.serving(graph)
    for request in [{"log": ["start"], **given}, *[YES] * answers]:
        graph.invoke(request, THREAD)
    return graph


def aftermath(threads):
    return [(fault.verdict, fault.how) for fault in judge_aftermath(threads.standing())]


def test_this_release_derives_question_ids_as_the_mover_does(monkeypatch):
    question_ids.probe()
    monkeypatch.setattr(question_ids, "question_id", lambda namespace, answered: "other")
    with pytest.raises(Exception, match="cannot judge"):
        question_ids.probe()


def test_a_stored_answer_is_kept_and_does_not_answer_the_next_question(threads):
    paused(threads, answers=1)
    mark, new = threads.move(OLD, NEW, **RENAME), threads.serving(NEW)
    (question,) = new.invoke(None, THREAD)["__interrupt__"]
    assert (question.value, [question.id], PAID) == ("Pay?", list(mark["questions"].values()), [])
    new.invoke(Command(resume={question.id: True}), THREAD)
    assert (PAID, aftermath(threads), threads.standing().has_gone_on) == ([True], [], True)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_killed_at_any_statement_it_leaves_the_thread_whole_and_can_run_again(threads):
    paused(threads, answers=1)
    planned, before = threads.plan(OLD, NEW, **RENAME), all_rows(threads.address)

    def dying(database):
        counted = itertools.count()

        def rows(*statement):
            found = database.rows(*statement)
            if next(counted) == point:
                os.kill(os.getpid(), signal.SIGKILL)
            return found

        return database._replace(rows=rows)

    if "://" not in threads.address:
        threads.saver.conn.close()  # SQLite's locks do not survive a fork.
    for point in itertools.count():  # noqa: B007
        if not (child := os.fork()):
            try:
                os._exit(not planned.apply(dying))
            finally:
                os._exit(2)
        if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
            break
        assert all_rows(threads.address) == before
    assert (status, point > 6, planned.apply()) == (0, True, False)
    with type(threads.saver).from_conn_string(threads.address) as threads.saver:
        threads.serving(NEW).invoke(YES, THREAD)
    assert PAID == [True]


@pytest.mark.parametrize("answers", [0, 1])
def test_a_thread_that_is_answered_after_it_was_read_is_not_moved(threads, answers):
    old = paused(threads, answers=answers)
    planned = threads.plan(OLD, NEW, **RENAME)
    old.invoke(YES, THREAD)
    before = all_rows(threads.address)
    assert (planned.apply(), all_rows(threads.address)) == (False, before)


def test_an_answer_that_equals_the_one_before_it_is_noticed_as_it_arrives(threads):
    config = paused(threads, answers=1).get_state(THREAD).config
    planned = threads.plan(OLD, NEW, **RENAME)
    threads.saver.put_writes(config, [("__resume__", True)], NO_TASK)
    assert not planned.apply()


@pytest.mark.slow
@pytest.mark.parametrize("threads", ["postgres"], indirect=True)
def test_an_answer_that_is_not_yet_committed_is_waited_for(threads):
    config = paused(threads).get_state(THREAD).config
    planned = threads.plan(OLD, NEW, **RENAME)
    with ThreadPoolExecutor(1) as pool, psycopg.connect(threads.address) as reviewer:
        type(threads.saver)(reviewer).put_writes(config, [("__resume__", True)], NO_TASK)
        applying = pool.submit(planned.apply)
        while not (
            applying.done() or reviewer.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchall()
        ):
            pass
    assert not applying.result()


def test_an_answer_that_no_node_has_taken_is_told_from_one_that_was_taken(threads):
    old = paused(threads)
    threads.serving(chain(other=review)).invoke(YES, THREAD)
    assert threads.standing().has_untaken_answer
    old.invoke(YES, THREAD)
    assert not threads.standing().has_untaken_answer


def test_a_run_that_outlives_the_move_wins_and_is_reported(threads):
    def slow_pay(state):
        threads.move(flat, chain(review=review, payout=pay), nodes={"pay": "payout"})
        pay(state)

    flat = chain(review=review, pay=pay)
    paused(threads, flat, answers=1)
    threads.serving(chain(review=review, pay=slow_pay)).invoke(YES, THREAD, durability="sync")
    assert threads.serving(chain(review=review, payout=pay)).get_state(THREAD).next == ()
    assert (PAID, aftermath(threads)) == ([True], [("hazard", "superseded")])


def test_an_answer_to_the_old_checkpoint_is_reported_and_an_undo_keeps_it(threads):
    old = paused(threads)
    pinned = old.get_state(THREAD).config
    mark = threads.move(OLD, NEW, **RENAME)
    assert aftermath(threads) == []
    old.invoke(YES, pinned)
    assert aftermath(threads) == [("violated", "")]
    threads.move(OLD, OLD, undoes=mark["run"])
    old.invoke(YES, THREAD)
    assert (PAID, aftermath(threads)) == ([True], [])


@pytest.mark.parametrize("name", ["desk", "office"])
def test_the_old_code_passing_over_a_moved_question_is_reported(threads, name):
    old = paused(threads)
    new = chain(**{name: chain(sign_off=review).compile()}, pay=pay)
    threads.move(OLD, new, nodes={"desk": name, "desk/review": "sign_off"})
    old.invoke(YES, THREAD)
    assert (PAID, aftermath(threads)) == ([None] if name == "desk" else [], [("violated", "passed over")])


@pytest.mark.parametrize("continuing", ["old", "new"])
def test_the_old_code_is_noticed_where_it_takes_the_answer_and_lacks_a_key(threads, continuing):
    renamed = TypedDict("renamed", {"unit": str, "approved": bool, "log": list})  # noqa: UP013
    graphs = {"old": chain(review=review, pay=pay), "new": chain(renamed, review=review, pay=pay)}
    paused(threads, graphs["old"], answers=1, currency="CHF")
    threads.move(*graphs.values(), keys={"currency": "unit"})
    threads.serving(graphs[continuing]).invoke(YES, THREAD)
    assert (PAID, aftermath(threads)) == ([True], [("violated", "misread")] if continuing == "old" else [])


def test_an_object_is_stored_again_byte_for_byte_and_a_converter_gets_its_stored_fields(threads, monkeypatch):
    class Changed(BaseModel):
        cents: int = 0

    paused(threads, order=Order(euros=42))
    with monkeypatch.context() as patch:
        patch.setattr(sys.modules[Order.__module__], "Order", Changed)
        threads.move(OLD, NEW, **RENAME)
    assert threads.serving(NEW).get_state(THREAD).values["order"] == Order(euros=42)
    with monkeypatch.context() as patch:
        patch.setattr(sys.modules[Order.__module__], "Order", Changed)
        threads.move(NEW, NEW, values={"order": lambda old: [old.euros * 100]})
    state = threads.serving(NEW).get_state(THREAD, subgraphs=True)
    assert (state.values["order"], state.tasks[0].state.values["order"]) == ([4200], [4200])


def test_a_subgraph_that_gains_a_key_gets_its_parents_value_before_the_default(threads):
    narrow = TypedDict("narrow", {"approved": bool})  # noqa: UP013
    old = chain(desk=chain(narrow, review=review).compile(), pay=pay)
    paused(threads, old, answers=1, currency="CHF")
    threads.move(old, OLD, defaults={"currency": "EUR", "order": 7})
    state = threads.serving(OLD).invoke(YES, THREAD)
    assert (state["currency"], state["order"]) == ("CHF", 7)


def test_a_subgraph_that_remembers_its_calls_keeps_them_under_its_new_name(threads):
    class Memory(TypedDict):
        seen: Annotated[list, operator.add]

    def ask(state):
        PAID.append(len(state["seen"]))
        return {"seen": [interrupt("Go?")]}

    old, new = (
        chain(**{name: chain(Memory, ask=ask).compile(checkpointer=True)}) for name in ("desk", "office")
    )
    paused(threads, old, answers=1).invoke({"log": []}, THREAD)
    mark = threads.move(old, new, nodes={"desk": "office"})
    threads.serving(new).invoke(Command(resume=dict.fromkeys(mark["questions"].values(), True)), THREAD)
    threads.serving(new).invoke({"log": []}, THREAD)
    assert PAID[-2:] == [1, 2]


def test_a_join_whose_sources_are_listed_in_another_order_still_fires(threads):
    def joined(*sources):
        graph = (
            chain(first=lambda state: None, review=review).add_node("side", lambda state: None).add_node(pay)
        )
        return graph.add_edge(START, "side").add_edge(list(sources), "pay")

    paused(threads, joined("side", "review"), answers=1)
    threads.move(joined("side", "review"), joined("review", "side"))
    threads.serving(joined("review", "side")).invoke(YES, THREAD)
    assert PAID == [True]


def test_deltas_survive_a_snapshot_and_a_moved_class_only_with_a_converter(threads, monkeypatch):
    steps = {f"step{euros}": lambda state, euros=euros: {"log": [Order(euros=euros)]} for euros in range(4)}
    graph = chain(Deltas, **steps, review=review)
    paused(threads, graph, answers=1)
    monkeypatch.delattr(sys.modules[Order.__module__], "Order")
    with pytest.raises(UnmovableError):
        threads.plan(graph, graph)
    threads.move(graph, graph, values={"log": lambda log: log[1:]})
    threads.serving(graph).invoke(YES, THREAD)
    assert threads.serving(graph).get_state(THREAD).values["log"] == [{"euros": euros} for euros in range(4)]


def test_what_would_lose_work_or_data_is_refused(threads):
    def hidden(state):
        return {"approved": interrupt(PAID.pop()().result())}

    cases = {
        "deltas": (chain(Deltas, review=review), chain(review=review), {}),
        "unplaced": (chain(review=hidden), chain(review=hidden), {}),
        "both names": (chain(first=pay, review=review), chain(review=review), {"nodes": {"first": "review"}}),
        "converter": (OLD, OLD, {"values": {"log": lambda log: 1 / 0}}),
    }
    for how, (old, new, mapping) in cases.items():
        PAID[:] = [task(name="fetch")(lambda: 7)]
        threads.serving(old).invoke({"log": ["start"]}, config_of(how))
        with pytest.raises(UnmovableError) as refusal:
            threads.plan(old, new, how, **mapping)
        assert refusal.value.fault.how == how
