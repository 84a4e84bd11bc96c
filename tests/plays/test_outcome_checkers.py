"""How runs end: the checkers in `turns`, `types`, `outcomes`, `forks` and `expectations`, and all."""

import dataclasses

import pytest

from plays.made_up import (
    APPROVED,
    KILL,
    REFUND,
    REJECTED,
    approving,
    asking,
    asks,
    call,
    details,
    execution,
    faults,
    found,
    history,
    line,
    rejecting,
    request,
    started,
)
from replayproof.judging.checkers.apps import faults_in
from replayproof.judging.checkers.apps.expectations import unmet_expectations
from replayproof.judging.checkers.apps.forks import leaking_forks
from replayproof.judging.checkers.apps.outcomes import changed_by_a_mishap, changed_by_a_pause, lost_work
from replayproof.judging.checkers.apps.turns import jammed_threads, skipped_questions
from replayproof.judging.checkers.apps.types import changed_types
from replayproof.plays.conversation import Answer
from replayproof.plays.events import Reloaded
from replayproof.plays.history import AppError, Delivery, Unmet
from replayproof.plays.plan import Mishap
from replayproof.wire.points import Point
from replayproof.wire.values import encode

ERROR = AppError("ValueError", "a tool call has no result", "agent")
UNPAUSED = history(request("input", started("review"), started("pay"), call()))
GATED = {"approved": [APPROVED], "rejected": {(0, 0): REJECTED}}


def then(*exchanges):
    return history(*APPROVED.exchanges, *exchanges)


def test_a_later_turn_must_ask_too():
    declared, ours = (
        then(request("input", call(order=8), turn=1, troubles=each)) for each in ([], ["new turn"])
    )
    assert found(skipped_questions, declared, **GATED) == [("turn-skips-question", "violated", "")]
    assert found(skipped_questions, ours, **GATED) == [("turn-skips-question", "hazard", "")]
    assert found(skipped_questions, then(asking(turn=1), approving(call(order=8), turn=1)), **GATED) == []


def test_a_turn_that_was_left_open_is_named_as_the_cause():
    typed_over = history(asking(), request("input", call(order=8), turn=1, troubles=["new turn"]))
    assert found(skipped_questions, typed_over, **GATED) == [("turn-skips-question", "hazard", "open")]


def test_a_later_turn_need_not_ask_where_a_new_thread_would_not():
    small = then(request("input", call(order=8), turn=1))
    assert (
        found(skipped_questions, small, first_turns={1: history(request("input", call(order=8)))}, **GATED)
        == []
    )


def test_a_thread_jams_if_the_turn_after_an_unfinished_one_raises():
    raising, dropped = request("input", raised=ERROR, turn=1), Mishap("drop", Point("node", "agent"))
    cut = request("input", mishap=dropped, troubles=["drop"])
    assert found(jammed_threads, history(asking(), raising)) == [("thread-jams", "hazard", "unanswered")]
    assert found(jammed_threads, history(cut, raising)) == [("thread-jams", "hazard", "drop")]
    assert found(jammed_threads, history(asking(), asking(turn=1))) == []
    assert found(jammed_threads, then(raising)) == []


def reloading(before, after, order=7):
    given = Reloaded(execution("review", 2), encode({"span": before}), encode({"span": after}))
    return history(asking(), approving(given, call(order=order)))


@pytest.mark.parametrize(
    ("played", "want"),
    [
        pytest.param(reloading({1, 2}, None), [("violated", "")], id="a set is lost"),
        pytest.param(reloading((1, 2), [1, 2]), [("hazard", "tuple")], id="a tuple, and no harm"),
        pytest.param(
            reloading((1, 2), [1, 2], order=8), [("violated", "tuple")], id="a tuple, and another call"
        ),
        pytest.param(reloading([1, 2], [1, 2]), [], id="a list"),
    ],
)
def test_a_value_that_comes_back_as_another_type(played, want):
    assert found(changed_types, played, unpaused=UNPAUSED) == [("type-changed", *each) for each in want]


def test_a_type_change_shows_between_what_invoke_returned_and_what_is_stored():
    played = history(asking(returned=encode({"span": (1, 2)}), state={"span": [1, 2]}))
    assert list(map(details, faults(changed_types, played))) == [["state.span: tuple became list"]]


@pytest.mark.parametrize(
    ("resumed", "detail"),
    [
        (approving(), "call:bank.pay is not called"),
        (approving(call(order=8)), "call:bank.pay gets other arguments.order: another value"),
        (approving(call(), state={"basket": []}), "state.basket: added, at the end"),
    ],
)
def test_a_pause_must_not_change_the_result(resumed, detail):
    (fault,) = faults(changed_by_a_pause, history(asking(), resumed), unpaused=UNPAUSED)
    assert (fault.code, fault.verdict, fault.how) == ("pause-changes-result", "violated", "resume")
    assert details(fault) == [detail]


def test_a_restart_is_held_against_the_run_in_one_process():
    restarted = history(asking(), approving(process=1))
    want = [("pause-changes-result", "violated", "restart")]
    assert found(changed_by_a_pause, restarted, approved=[APPROVED]) == want
    assert (
        found(changed_by_a_pause, history(asking(), approving(call(), process=1)), approved=[APPROVED]) == []
    )


def test_a_rejection_and_an_id_that_each_run_makes_up_are_no_change():
    assert found(changed_by_a_pause, REJECTED, unpaused=UNPAUSED) == []
    unpaused = history(request("input", call(id="a" * 32)))
    assert found(changed_by_a_pause, history(asking(), approving(call(id="b" * 32))), unpaused=unpaused) == []


def test_a_step_that_our_edit_loses_is_a_hazard():
    (fault,) = faults(lost_work, history(asking(), approving(troubles=["edit"])), approved=[APPROVED])
    assert (fault.code, fault.verdict, fault.node) == ("work-lost", "hazard", "pay")
    whole = history(asking(), approving(started("pay"), troubles=["edit"]))
    assert found(lost_work, whole, approved=[APPROVED]) == []


def test_the_users_edit_is_blamed_only_where_an_empty_one_loses_the_step_too():
    edited = history(asking(), request("answer", gives=[Delivery(REFUND, 0, Answer("edit", {"cents": 9}))]))
    assert found(lost_work, edited, approved=[APPROVED], unedited=APPROVED) == [
        ("work-lost", "violated", "edit")
    ]
    assert found(lost_work, edited, approved=[APPROVED]) == []


def recovered(*events, **more):
    killed = approving(mishap=KILL, troubles=["kill"])
    return history(asking(), killed, request("recover", *events, troubles=["kill"], process=1, **more))


def test_a_recovery_must_end_as_the_control_does():
    want = [("recovery-differs", "hazard", "kill")]
    assert found(changed_by_a_mishap, recovered(), approved=[APPROVED]) == want
    assert found(changed_by_a_mishap, recovered(call(), raised=ERROR), approved=[APPROVED]) == want
    assert found(changed_by_a_mishap, recovered(call()), approved=[APPROVED]) == []


def test_a_recovery_may_side_with_any_reference():
    restarted = history(asking(), approving(call(order=8), process=1))
    assert found(changed_by_a_mishap, recovered(call(order=8)), approved=[APPROVED, restarted]) == []


def test_an_approval_may_expire():
    late = history(asking(), approving(troubles=["delay"], process=1))
    assert found(changed_by_a_mishap, late, approved=[APPROVED]) == []


def forked(*exchanges):
    how = {"branch": 1, "troubles": ["fork"], "checkpoint": "waiting"}
    fork = [dataclasses.replace(each, **how) for each in exchanges]
    return history(asking(at="waiting"), approving(call(), at="paid"), *fork)


def test_a_fork_must_carry_nothing_from_the_branch_that_it_left():
    def told(played):
        return [(each.code, *details(each)) for each in faults(leaking_forks, played, **GATED)]

    asks_again = request("fork", asks(attempt=3), waits=[REFUND])
    assert told(forked(asks_again, rejecting())) == []
    assert told(forked(asks_again, rejecting(state={"paid": True}))) == [
        ("fork-differs", "state.paid: added, at the end")
    ]
    assert told(forked(request("fork", call(attempt=2)))) == [
        ("fork-differs", "the question is not asked again, and its old answer stands")
    ]


def test_an_assertion_that_fails_is_a_fault_and_one_that_crashes_is_not():
    failed = Unmet("rules.py:pays_what_was_approved", "900 is not 9", line(3))
    own, after_a_kill = (dataclasses.replace(each, unmet=[failed]) for each in (APPROVED, recovered(call())))
    assert found(unmet_expectations, own) == [("expectation-failed", "violated", "")]
    assert found(unmet_expectations, after_a_kill) == [("expectation-failed", "hazard", "kill")]
    crashed = dataclasses.replace(APPROVED, unmet=[dataclasses.replace(failed, crashed=True)])
    assert found(unmet_expectations, crashed) == []


@pytest.mark.parametrize("played", [APPROVED, REJECTED, recovered(started("pay"), call())])
def test_no_checker_accuses_the_sound_app(played):
    assert found(faults_in, played, unpaused=UNPAUSED, **GATED) == []


def test_a_fault_is_told_once_and_without_its_consequence():
    swallowed = history(request("input", started("review"), asks(), asks()))
    assert found(changed_by_a_pause, swallowed, unpaused=UNPAUSED) != []
    assert found(faults_in, swallowed, unpaused=UNPAUSED) == [("question-swallowed", "violated", "")]
