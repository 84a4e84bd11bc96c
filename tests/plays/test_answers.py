"""Answers as the user writes them, as we guess them, and as the reviewer hands them out."""

import pytest

from plays.made_up import REFUND, question
from replayproof.apps.answers import as_answer, from_flag
from replayproof.errors import InputError
from replayproof.plays.conversation import CONTINUE, Answer, Conversation
from replayproof.plays.guesses import PLAIN_PAIRS, approval_for, is_known, rejection_for
from replayproof.plays.reviewer import Reviewer

YES, NO, LEAVE = Answer("value", True), Answer("value", False), Answer("leave")
FIRST, SECOND = Answer("value", "first"), Answer("value", "second")
MAIL, BREAKPOINT = question("mail"), question("pay", None, kind="breakpoint")


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("true", YES),
        (" leave ", LEAVE),
        ('"leave"', Answer("value", "leave")),
        ('edit: {"cents": 9}', Answer("edit", {"cents": 9})),
        ('"edit:{}"', Answer("value", "edit:{}")),
        ("call:review.approve", Answer("call", "review.approve")),
    ],
)
def test_a_flag_is_json_or_a_move(text, want):
    assert as_answer(from_flag(text, "--answer")) == want


@pytest.mark.parametrize(
    ("text", "cause"),
    [("call:approve", "a module and a function"), ("edit:[1]", "keys to change"), ("edit:{", "--answer")],
)
def test_a_malformed_move_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        from_flag(text, "--answer")


@pytest.mark.parametrize("text", ["edit: make it shorter", "call: me back", "leave it"])
def test_in_a_file_a_string_that_only_looks_like_a_move_is_a_value(text):
    assert as_answer(text) == Answer("value", text)


def reviewer(answers=(), rejections=(), **more):
    return Reviewer(Conversation([{}], list(answers), list(rejections), **more))


def given(by, *questions, reject=()):
    return [by.decide(each, reject).answer for each in questions]


def test_each_question_takes_the_next_answer_and_the_last_serves_the_rest():
    assert given(reviewer([FIRST, SECOND]), REFUND, MAIL, question("erase")) == [FIRST, SECOND, SECOND]


def test_a_question_that_is_asked_again_keeps_its_answer():
    assert given(reviewer([FIRST, SECOND]), REFUND, MAIL, REFUND) == [FIRST, SECOND, FIRST]


def test_only_the_chosen_question_is_rejected():
    assert given(reviewer([YES], [NO]), REFUND, MAIL, reject=[1]) == [YES, NO]


def test_a_rejection_that_equals_the_answer_is_none():
    delivery = reviewer([YES], [YES]).decide(REFUND, [0])
    assert (delivery.rejects, delivery.can_reject) == (False, False)


def test_a_later_turn_takes_the_answers_that_are_left_or_else_those_of_its_like():
    for answers, want in (([FIRST, SECOND, YES], YES), ([FIRST, SECOND], FIRST)):
        by = reviewer(answers)
        given(by, REFUND, MAIL)
        by.begin_turn()
        assert given(by, REFUND) == [want]


def test_a_breakpoint_uses_up_no_value_but_takes_a_move():
    edit = Answer("edit", {"cents": 9})
    assert given(reviewer([FIRST, SECOND]), BREAKPOINT, REFUND) == [CONTINUE, FIRST]
    assert given(reviewer([edit, SECOND]), BREAKPOINT, REFUND) == [edit, SECOND]


def test_the_string_leave_is_a_value_to_a_question_and_a_move_at_a_breakpoint():
    by = reviewer([YES], [as_answer("leave")])
    assert [each.kind for each in given(by, REFUND, BREAKPOINT, reject=[0, 1])] == ["value", "leave"]


def test_a_copy_numbers_its_questions_apart():
    original = reviewer([YES])
    original.number(REFUND)
    assert [original.copy().number(MAIL), original.number(BREAKPOINT)] == [1, 1]


def test_a_missing_answer_is_guessed_only_on_request_and_says_so():
    assert reviewer().decide(REFUND) is None
    guessing = reviewer(plain_yes=YES)
    deliveries = guessing.decide(REFUND), guessing.decide(REFUND, [0])
    assert [(each.answer, each.is_guessed) for each in deliveries] == [(YES, True), (NO, True)]
    assert not reviewer([YES], plain_yes=YES).decide(REFUND).is_guessed


def guessed(asked, plain=YES):
    approval = approval_for(asked, plain)
    rejection = rejection_for(asked, approval)
    return approval.value, rejection and rejection.value


@pytest.mark.parametrize(("yes", "no"), PLAIN_PAIRS)
def test_each_plain_yes_has_its_no(yes, no):
    assert guessed(REFUND, Answer("value", yes)) == (yes, no)


def test_free_text_has_no_opposite_and_a_breakpoint_is_left():
    assert not is_known(REFUND)
    assert guessed(REFUND, Answer("value", "Paris")) == ("Paris", None)
    assert rejection_for(BREAKPOINT, CONTINUE) == LEAVE


def test_the_middleware_gets_an_allowed_decision_for_each_action():
    actions = [{"name": "refund", "args": {}}, {"name": "mail", "args": {"to": "ann"}}]
    allowed = [{"action_name": "mail", "allowed_decisions": ["edit"]}]
    unchanged = {"type": "edit", "edited_action": actions[1]}
    assert guessed(question(value={"action_requests": actions, "review_configs": allowed})) == (
        {"decisions": [{"type": "approve"}, unchanged]},
        {"decisions": [{"type": "reject"}, unchanged]},
    )


def one_of(*kinds):
    """As pydantic describes decisions that are told apart by their `type`."""
    named = {kind: {"properties": {"type": {"const": kind}}, "required": ["type"]} for kind in kinds}
    mapping = {kind: f"#/$defs/{kind}" for kind in kinds}
    union = {"discriminator": {"mapping": mapping}, "oneOf": [{"$ref": ref} for ref in mapping.values()]}
    return {"$defs": named, **union} if kinds[1:] else named[kinds[0]]


APPROVE, REJECT = {"type": "approve"}, {"type": "reject"}
UNCHANGED = {"type": "edit", "edited_action": {"name": "refund", "args": {"order": 7}}}


@pytest.mark.parametrize(
    ("allowed", "yes", "no"),
    [
        (("reject", "edit", "approve"), APPROVE, REJECT),
        (("reject", "respond", "edit"), UNCHANGED, REJECT),
        (("edit",), UNCHANGED, UNCHANGED),
        (("reject",), REJECT, REJECT),
    ],
)
def test_one_call_gets_the_nearest_to_a_yes_in_whatever_order_it_is_allowed(allowed, yes, no):
    asked = {"type": "tool_approval", "tool_call_id": "1", "name": "refund", "args": {"order": 7}}
    assert guessed(question(value=asked, schema=one_of(*allowed))) == (yes, no)


def test_a_union_of_the_apps_own_that_lists_its_no_first_is_approved_with_its_yes():
    assert guessed(question(schema=one_of("reject", "approve"))) == (APPROVE, REJECT)


@pytest.mark.parametrize(
    ("config", "yes", "no"),
    [
        ({"allow_accept": True, "allow_ignore": True}, "accept", "ignore"),
        ({"allow_accept": True, "allow_respond": True}, "accept", "response"),
        ({"allow_accept": True}, "accept", None),
        ({"allow_accept": False, "allow_respond": True}, "response", None),
        ({"allow_accept": False, "allow_edit": True}, "edit", None),
        ({"allow_accept": False, "allow_edit": True, "allow_ignore": True}, "edit", "ignore"),
        ({"allow_accept": False, "allow_ignore": True}, "ignore", None),
    ],
)
def test_the_inbox_gets_what_it_allows_in_the_shape_that_it_asked(config, yes, no):
    asked = {"action_request": {"action": "refund", "args": {}}, "config": config}
    approval, rejection = guessed(question(value=asked))
    assert (approval["type"], rejection and rejection["type"]) == (yes, no)
    assert yes != "edit" or approval["args"] == asked["action_request"]
    assert guessed(question(value=[asked])) == ([approval], rejection and [rejection])


def test_a_schema_is_answered_with_every_flag_set_and_then_cleared():
    schema = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
    assert guessed(question(schema=schema)) == ({"ok": True}, {"ok": False})


def test_a_schema_that_lists_its_no_first_is_approved_with_its_yes():
    schema = {"type": "string", "enum": ["reject", "approve"]}
    assert guessed(question(schema=schema)) == ("approve", "reject")
    nested = {"properties": {"verdict": {**schema, "default": "reject"}}, "required": ["verdict"]}
    assert guessed(question(schema=nested)) == ({"verdict": "approve"}, {"verdict": "reject"})
