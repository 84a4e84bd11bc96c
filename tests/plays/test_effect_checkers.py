"""What is done twice: the checkers in `repeats`, `keys` and `unnamed`."""

import uuid

import pytest

from plays.made_up import (
    APPROVED,
    KILL,
    approving,
    asking,
    call,
    execution,
    faults,
    found,
    hears,
    history,
    line,
    question,
    request,
)
from replayproof.judging.checkers.apps.keys import reused_keys
from replayproof.judging.checkers.apps.repeats import repeated_attempts, repeated_by_a_second_task
from replayproof.judging.checkers.apps.unnamed import repeated_writes
from replayproof.judging.differences import Generated
from replayproof.judging.references import Rules
from replayproof.judging.wiring import Wiring
from replayproof.plays.events import Started, Write

THREAD = uuid.uuid4()


def killed_between(first, second):
    killed = approving(first, mishap=KILL, troubles=["kill"])
    return history(asking(), killed, request("recover", second, troubles=["kill"], process=1))


def paying_before_it_asks(**how):
    return history(asking(call(node="review", **how)), approving(call(attempt=2, node="review", **how)))


def test_a_call_before_the_question_is_the_apps_own_repeat():
    (fault,) = faults(repeated_attempts, paying_before_it_asks())
    assert (fault.code, fault.verdict, fault.how) == ("effect-repeated", "violated", "asks later")
    assert (fault.subject, fault.node, fault.line) == ("call:bank.pay", "review", line(20))


def test_a_repeat_that_takes_a_kill_is_a_hazard():
    played = killed_between(call(), call(attempt=2))
    assert found(repeated_attempts, played, approved=[APPROVED]) == [("effect-repeated", "hazard", "kill")]


def test_a_retry_has_a_code_of_its_own():
    played = history(asking(), approving(call(raised="ConnectionError"), call(attempt=2)))
    assert found(repeated_attempts, played) == [("retry-repeats", "hazard", "")]


@pytest.mark.parametrize(
    ("keys", "how"),
    [
        (("pay/-4711081542", "pay/9021077731"), "new process"),
        ((f"pay/{uuid.uuid4()}", f"pay/{uuid.uuid4()}"), "random id"),
        ((f"{THREAD}/1", f"{THREAD}/2"), "new process"),
    ],
    ids=["hash()", "uuid4()", "a steady id beside what changes"],
)
def test_a_key_that_changes_is_violated_although_it_took_a_kill(keys, how):
    played = killed_between(call(key=keys[0]), call(attempt=2, key=keys[1]))
    assert found(repeated_attempts, played) == [("key-unstable", "violated", how)]


def test_an_empty_key_is_no_key():
    assert found(repeated_attempts, paying_before_it_asks(key="")) == [
        ("effect-repeated", "violated", "asks later")
    ]


@pytest.mark.parametrize(
    "played",
    [
        pytest.param(APPROVED, id="once"),
        pytest.param(paying_before_it_asks(key="order-7"), id="a stable key"),
        pytest.param(history(asking(), approving(call(), call())), id="one execution means to call twice"),
        pytest.param(
            history(asking(call(raised="GraphInterrupt")), approving(call(attempt=2))), id="a tool that asks"
        ),
        pytest.param(
            history(*APPROVED.exchanges, request("input", call(attempt=2), turn=1)), id="a new turn"
        ),
        pytest.param(history(*APPROVED.exchanges, request("fork", call(attempt=2), branch=1)), id="a fork"),
    ],
)
def test_what_is_no_repeat(played):
    assert found(repeated_attempts, played) == found(repeated_by_a_second_task, played) == []


def test_two_tasks_make_one_call_for_one_answer():
    played = history(asking(), approving(call(task="/2 pay"), call(task="/3 pay")))
    assert found(repeated_by_a_second_task, played) == [("effect-repeated", "violated", "second task")]


def steps(*rounds, sent=()):
    """Each round names the nodes of one step. `pay` calls whenever it runs."""
    events = []
    for step, nodes in enumerate(rounds, 2):
        for place, node in enumerate(nodes.split()):
            task = f"/{step} {node} {place}"
            events.append(Started(execution(node, task=task), step, "", place in sent))
            events += [call(task=task)] if node == "pay" else []
    return history(asking(), approving(*events))


UNEVEN = frozenset({("short", "pay"), ("long", "longer"), ("longer", "pay")})


@pytest.mark.parametrize(
    ("played", "wiring", "how"),
    [
        pytest.param(steps("pay pay", sent=(0, 1)), Wiring(), None, id="two Sends"),
        pytest.param(steps("pay pay", sent=(1,)), Wiring(), "second task", id="a Send beside an edge"),
        pytest.param(
            steps("pay", "count", "pay"),
            Wiring(frozenset({("pay", "count")}), {"count": None}),
            None,
            id="a loop",
        ),
        pytest.param(
            steps("short long", "pay longer", "pay"), Wiring(UNEVEN), "uneven branches", id="uneven"
        ),
        pytest.param(
            steps("short long", "pay longer", "pay"),
            Wiring(UNEVEN, {"pay": None}),
            "uneven branches",
            id="uneven, with a router that might loop",
        ),
    ],
)
def test_equal_calls_are_two_if_the_graph_means_two(played, wiring, how):
    want = [("effect-repeated", "violated", how)] if how else []
    assert found(repeated_by_a_second_task, played, Rules(wiring=wiring)) == want


def test_calls_that_differ_only_in_what_is_ignored_are_a_hazard():
    played = history(asking(), approving(call(task="/2 pay", note="a"), call(task="/3 pay", note="b")))
    rules = Rules(Generated(ignore=("arguments.note",)))
    assert found(repeated_by_a_second_task, played, rules) == [("effect-repeated", "hazard", "second task")]


@pytest.mark.parametrize(
    "events",
    [
        pytest.param([call(task="/2 pay"), call(task="/3 pay", order=8)], id="another order"),
        pytest.param([call(task="/2 pay", key="7"), call(task="/3 pay", key="7")], id="keyed"),
        pytest.param([call(task="/2 pay"), hears(question("again")), call(task="/3 pay")], id="a new answer"),
        pytest.param([call(task="/2 pay", id="a" * 32), call(task="/3 pay", id="b" * 32)], id="two ids"),
    ],
)
def test_a_second_task_may_have_a_reason(events):
    assert found(repeated_by_a_second_task, history(asking(), approving(*events))) == []


@pytest.mark.parametrize(
    ("second", "want"),
    [
        (call(key="thread-1", order=8), [("key-reused", "violated", "")]),
        (call(key="thread-1-8", order=8), []),
        (call(key="thread-1", order=7), []),
        (call("mail", key="thread-1", order=8), []),
    ],
    ids=["another call", "another key", "the same call", "another effect"],
)
def test_one_key_stands_for_one_call(second, want):
    assert found(reused_keys, history(asking(), approving(call(key="thread-1"), second))) == want


def write(attempt, target="log.csv", kind="file", **more):
    return Write(execution("review", attempt), kind, target, line(30), "app.note", **more)


def test_a_write_that_nobody_named_is_a_hazard_with_the_function_to_name():
    (fault,) = faults(repeated_writes, history(asking(write(1)), approving(write(2))))
    assert (fault.code, fault.verdict, fault.how) == ("effect-unnamed", "hazard", "resume")
    assert (fault.subject, fault.line, fault.facts["write"]) == ("app.note", line(30), "file")


@pytest.mark.parametrize(
    "played",
    [
        pytest.param(history(asking(write(1), write(1)), approving()), id="in one execution"),
        pytest.param(history(asking(write(1)), approving(write(2, "other.csv"))), id="another target"),
        pytest.param(
            history(asking(write(1, replaces=True)), approving(write(2, replaces=True))), id="replaces"
        ),
        pytest.param(
            killed_between(*(write(each, kind="request", only_reads=True) for each in (2, 3))), id="a read"
        ),
    ],
)
def test_writes_that_do_no_harm(played):
    assert found(repeated_writes, played) == []
