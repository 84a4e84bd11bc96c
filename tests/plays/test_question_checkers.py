"""Questions and their answers: the checkers in `questions`, `recomputed` and `approvals`."""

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
    execution,
    faults,
    found,
    hears,
    history,
    no,
    question,
    rejecting,
    request,
    started,
    yes,
)
from replayproof.judging.checkers.apps.approvals import failing_rejections, ignored_rejections, ungated_calls
from replayproof.judging.checkers.apps.questions import (
    conflicting_answers,
    lost_answers,
    misrouted_answers,
    swallowed_questions,
)
from replayproof.judging.checkers.apps.recomputed import recomputed_questions
from replayproof.judging.references import Rules
from replayproof.plays.events import Made
from replayproof.plays.history import AppError

ERASE = question(value="Erase?", index=1)
ERROR = AppError("KeyError", "'amount'", "review")


def test_a_question_that_is_reached_must_be_shown():
    swallowed = history(request("input", started("review"), asks()))
    assert found(swallowed_questions, swallowed) == [("question-swallowed", "violated", "")]
    assert found(swallowed_questions, APPROVED) == []


def test_a_question_is_not_swallowed_by_a_kill_an_error_or_its_tasks_first_question():
    for exchange in (
        request("input", started("review"), asks(), mishap=KILL),
        request("input", started("review"), asks(), raised=ERROR),
        request("input", started("review"), asks(), asks(ERASE), waits=[REFUND]),
    ):
        assert found(swallowed_questions, history(exchange)) == []


def test_an_answer_that_the_quicker_tool_takes_is_violated():
    erase_came_first = dataclasses.replace(ERASE, index=0)
    resumed = request("answer", hears(erase_came_first), gives=[yes()], troubles=["order"])
    played = history(asking(asks(ERASE)), resumed)
    assert found(misrouted_answers, played) == [("answer-misrouted", "violated", "order")]
    assert found(misrouted_answers, APPROVED) == []


def test_a_second_delivery_that_answers_the_next_question_is_a_hazard():
    again = request("again", hears(), hears(ERASE), gives=[yes()], troubles=["second delivery"])
    played = history(asking(), approving(asks(ERASE, 2), waits=[ERASE]), again)
    assert found(misrouted_answers, played) == [("answer-misrouted", "hazard", "second delivery")]


def test_a_question_that_only_reads_differently_got_its_own_answer():
    resumed = request("answer", hears(question(value="Refund now?")), gives=[yes()])
    assert found(misrouted_answers, history(asking(), resumed)) == []


def test_an_answer_is_lost_only_if_a_node_had_taken_it():
    asked_again = request("recover", asks(attempt=3), waits=[REFUND])
    taken, unread = approving(mishap=KILL), request("answer", gives=[yes()], mishap=KILL)
    assert found(lost_answers, history(asking(), taken, asked_again)) == [("answer-lost", "hazard", "")]
    assert found(lost_answers, history(asking(), unread, asked_again)) == []
    assert found(lost_answers, history(asking(), taken, request("recover"))) == []


def test_a_rival_conflicts_if_its_rejection_also_runs():
    def race(*events, **rival):
        first = approving(call(), state={"status": "paid"})
        return found(
            conflicting_answers, history(asking(), first, request("rival", *events, gives=[no()], **rival))
        )

    assert race(started("review", 3), state={"status": "declined"}) == [("answers-conflict", "hazard", "")]
    assert race(state={"status": "paid"}) == race(waits=[question()]) == []
    assert race(started("review", 3), state={"status": "declined"}, raised=ERROR) == []


def drafting(shown, on_resume, sent, source=None):
    before, after = question(value=f"Send {shown}?"), question(value=f"Send {on_resume}?")
    made = [Made(execution("review", 2), source, on_resume)] if source else []
    resumed = request("answer", *made, hears(after), call("mail", text=sent), gives=[yes(before)])
    return history(asking(asked=before), resumed)


@pytest.mark.parametrize(
    ("played", "want"),
    [
        pytest.param(
            drafting("apples", "pears", "pears"), [("violated", "changed")], id="the new value is sent"
        ),
        pytest.param(drafting("apples", "pears", "plums"), [], id="the new value is only shown"),
        pytest.param(drafting("apples", "apples", "apples"), [], id="read from the state"),
        pytest.param(drafting("apples", "apples", "apples", "model"), [("violated", "model")], id="a model"),
        pytest.param(drafting("apples", "apples", "apples", "stub"), [("hazard", "stub")], id="a stub"),
        pytest.param(drafting("apples", "apples", "plums", "model"), [], id="a model's value is only shown"),
    ],
)
def test_what_was_shown_is_made_again(played, want):
    assert found(recomputed_questions, played) == [("question-changed", *each) for each in want]


def test_a_rejection_that_stops_nothing_is_ignored():
    (fault,) = faults(ignored_rejections, history(asking(), rejecting(call())), approved=[APPROVED])
    assert (fault.code, fault.verdict, fault.how) == ("answer-ignored", "violated", "interrupt")
    assert (fault.node, fault.facts["effects"]) == ("review", ("call:bank.pay",))


def test_an_answer_that_comes_after_the_call_is_too_late():
    approved, rejected = (history(asking(call()), answer()) for answer in (approving, rejecting))
    assert found(ignored_rejections, rejected, approved=[approved]) == [
        ("answer-ignored", "violated", "too late")
    ]


def test_a_librarys_gate_is_not_put_down_to_the_app():
    theirs = question(by_library=True)
    rejected = history(asking(asked=theirs), rejecting(call(), asked=theirs))
    assert found(ignored_rejections, rejected, approved=[APPROVED]) == [
        ("answer-ignored", "violated", "library")
    ]


def test_a_rejection_may_send_a_decline_mail_and_leave_the_other_items():
    approved = history(asking(), approving(call(order=7), call(order=8)))
    rejected = history(asking(), rejecting(call(order=8), call("mail", text="declined")))
    assert found(ignored_rejections, rejected, approved=[approved]) == []


def test_only_a_plain_no_must_be_understood():
    def raising_at(value):
        return found(
            failing_rejections, history(asking(), request("answer", gives=[no(value=value)], raised=ERROR))
        )

    assert raising_at(False) == raising_at({"approved": False}) == [("run-raises", "violated", "rejection")]
    assert raising_at("never") == found(failing_rejections, REJECTED) == []


def ungated(before=(), after=(), rules=None):
    """The payment is gated, and the other calls are made whatever the answer."""
    approved = history(asking(*before), approving(call(), *after))
    rejected = {(0, 0): history(asking(*before), rejecting(*after))}
    return found(ungated_calls, approved, rules, approved=[approved], rejected=rejected)


def test_a_call_that_no_rejection_stops():
    mail = call("mail", node="notify")
    assert ungated(after=[mail]) == [("effect-ungated", "violated", "after")]
    assert ungated(before=[mail]) == [("effect-ungated", "hazard", "before")]
    assert ungated(after=[mail], rules=Rules(ungated=frozenset({"call:bank.mail"}))) == []
    assert ungated() == []


@pytest.mark.parametrize(("left_by_the_second", "faults"), [("first", 0), ("second", 1)])
def test_each_of_two_equal_calls_needs_a_rejection_that_stops_it(left_by_the_second, faults):
    def paid_by(*tasks, gives):
        return history(asking(), request("answer", *(call(task=each) for each in tasks), gives=gives))

    approved = paid_by("first", "second", gives=[yes(), yes(ERASE, 1)])
    rejected = {
        (0, 0): paid_by("second", gives=[no(), yes(ERASE, 1)]),
        (0, 1): paid_by(left_by_the_second, gives=[yes(), no(ERASE, 1)]),
    }
    assert len(found(ungated_calls, approved, approved=[approved], rejected=rejected)) == faults


def test_no_call_is_ungated_while_a_rejection_is_untried():
    assert found(ungated_calls, APPROVED, approved=[APPROVED]) == []
