"""The rehearsal's checkers, on histories that no process made."""

import dataclasses

import pytest

from replayproof.judging.checkers.deploys import judge
from replayproof.judging.checkers.deploys.course import Course
from replayproof.judging.checkers.deploys.decisions import judge_decision
from replayproof.judging.checkers.deploys.harms import CompareRules
from replayproof.judging.differences import Generated
from replayproof.plays.events import Ask, Call, Execution
from replayproof.plays.history import AppError, Exchange, History, Question, Stop

NODE = Execution("gate", "task", "1")


def asks(value="Send?", task="task", *, index=0, answered=True, node="gate"):
    return Ask(Execution(node, task, task), index, value, answered, True)


def sends(raised=None, **arguments):
    return Call(NODE, "tool:send", arguments, raised=raised)


def course(*events, state=None, raised=None, before=(), shows=None, holds=None, **how):
    events = list(events) if any(isinstance(each, Ask) for each in events) else [asks(), *events]
    look = Exchange(
        "look", 0, 0, stop=Stop([Question("interrupt", "gate", "task", value=shows)], 1, holds or {})
    )
    end = Stop([], 2, state or {}, raised=raised and AppError(raised, ""))
    lead_up = Course(History([Exchange("input", 0, 0, events=list(before), stop=look.stop)]))
    return Course(History([look, Exchange("answer", 0, 0, events=events, stop=end)]), lead_up, **how)


@dataclasses.dataclass
class GivenTakes:
    old: Course
    new: Course
    fresh: Course | None = None
    new_again: Course | None = None
    names_effects: bool = True
    spelled: frozenset | None = None

    def __post_init__(self):
        generated = Generated(spelled=self.spelled).between(self.old.span, self.new.span)
        self.rules = CompareRules(generated, names_effects=self.names_effects)
        self.retraced = self.fresh and self.old
        self.repeats = [(self.old, self.old), (self.new, self.new_again or self.new)]


def found(*courses, **how):
    return [f"{each.status} {each.code}" for each in judge(GivenTakes(*courses, **how))]


def test_an_old_value_under_a_new_label_matches_neither_reference():
    old, fresh = course(sends(size=7)), course(sends(size=700, unit="cm"))
    assert found(old, course(sends(size=7, unit="cm")), fresh) == ["blocked effects-differ"]
    assert found(old, course(sends(size=700, unit="cm")), fresh) == ["warning effects-differ/meant"]


def test_a_checksum_that_changes_is_no_generated_id():
    old, new, other = (course(sends(sum=each * 16)) for each in "abc")
    assert found(old, new, old) == ["blocked effects-differ"]
    takes = GivenTakes(old, new, other, new_again=other)
    takes.repeats[0] = old, course(sends(sum="d" * 16))
    assert judge(takes) == []


def test_a_new_argument_that_varies_by_chance_is_no_harm():
    new, fresh, again = (course(sends(to="a", nonce=each)) for each in (1, 2, 3))
    assert found(course(sends(to="a")), new, fresh, again) == ["warning unstable"]


def test_a_tool_that_now_fails_blocks_although_the_graph_catches_the_error():
    old, new = course(sends(to="a")), course(sends("ValidationError", to="a"))
    assert found(old, new, new) == ["blocked raises"]
    assert found(new, new) == []


def test_a_further_question_in_one_of_two_parallel_tasks_displaces_no_answer():
    old = course(asks("A?", "one"), asks("B?", "two"))
    new = course(asks("A?", "one"), asks("Sure?", "one", index=1, answered=False), asks("B?", "two"))
    assert found(old, new) == []
    assert found(old, course(asks("B?", "two"))) == ["blocked answer-ignored"]


def test_a_question_that_moves_into_a_task_of_its_node_is_still_answered():
    assert found(course(), course(asks(node="gate/inner", task="inner"))) == []


@pytest.mark.parametrize(
    ("how", "is_shared", "expected"),
    [
        ({}, True, "blocked raises"),
        ({"made_up_replies": True}, True, "unproven raises/guessed"),
        ({"made_up_replies": True}, False, "blocked raises"),
        ({"hindrance": "a missing reply"}, True, "unproven inconclusive/hindered"),
        ({"hindrance": "a missing reply"}, False, "blocked raises"),
    ],
)
def test_raising_is_excused_only_by_a_guess_or_a_missing_reply_that_a_fresh_thread_shares(
    how, is_shared, expected
):
    new = course(raised="KeyError", **how)
    assert found(course(), new, new if is_shared else course()) == [expected]


def test_a_result_blocks_only_where_no_effect_is_named_and_both_references_agree():
    sent, lost = course(state={"status": "sent"}), course(state={"status": "new"})
    assert found(sent, lost, sent, names_effects=False) == ["blocked state-differs"]
    assert found(sent, lost, sent) == ["warning state-differs"]
    assert found(sent, lost, lost, names_effects=False) == ["warning state-differs/meant"]


@pytest.mark.parametrize("key", ["Ann Lee", "ann", "ann.lee@example.com", "4111222233334444"])
def test_a_key_that_the_source_does_not_spell_stays_out_of_the_path(key):
    old, new = (course(state={"owed": {key: [0, cents]}}) for cents in (1, 2))
    (harm,) = judge(GivenTakes(old, new, spelled=frozenset({"owed"})))
    assert (harm.paths, harm.detail) == (("state.owed.*.1",), "the result differs at state.owed.*.*")


@pytest.mark.parametrize(
    ("question", "before", "after", "is_blocked"),
    [
        ({"amount": 11900}, {"cents": 11900}, {"cents": 13090}, True),
        ("Pay 1,190.00 EUR?", {"cents": 119000}, {"cents": 130900}, True),
        ("Pay 1.190,00 EUR?", {"cents": 119000}, {"cents": 130900}, True),
        ({"amount": 119}, {"amount": 119}, {"total": 130}, True),
        ({"from": "ann", "to": "bo"}, {"a": "ann", "b": "bo"}, {"a": "bo", "b": "ann"}, True),
        ({"to": ["ann", "bo"]}, {"to": ["ann", "bo"]}, {"to": ["ann", "bo", "cy"]}, True),
        ({"draft": "Dear Ann"}, {"body": "Dear Ann"}, {"body": "Dear Ann. Buy now!"}, True),
        ({"amount": 119}, {"amount": 119}, {"total": 119}, False),
        ({"amount": 119}, {"amount": 119}, {"amount": "119.0"}, False),
        ({"amount": 119}, {"amount": 119, "memo": "a"}, {"amount": 119, "memo": "b"}, False),
        ({"amount": 30}, {"amount": 30, "timeout": 30}, {"amount": 30, "timeout": 60}, False),
        ("Send the refund?", {"kind": "refund"}, {"kind": "credit"}, False),
    ],
)
def test_a_fresh_thread_does_not_excuse_a_change_to_what_was_shown(question, before, after, is_blocked):
    old, new = (course(sends(**arguments), shows=question) for arguments in (before, after))
    assert found(old, new, new) == [
        "blocked effects-differ/shown" if is_blocked else "warning effects-differ/meant"
    ]


@pytest.mark.parametrize(
    ("is_cut_short", "is_before_the_question", "expected"),
    [(True, False, True), (False, True, True), (False, False, False)],
)
def test_a_key_may_change_only_under_a_call_that_cannot_have_been_made(
    is_cut_short, is_before_the_question, expected
):
    def keyed(key):
        events = [Call(NODE, "tool:send", {}, key), Ask(NODE, 0, "Send?", True, True)]
        return course(*events[:: 1 if is_before_the_question else -1], is_cut_short=is_cut_short)

    assert ("blocked key-changed" in found(keyed("a" * 32), keyed("b" * 32), keyed("b" * 32))) == expected
    assert "blocked key-changed" not in found(keyed(None), keyed("new"), keyed("new"))


def test_two_times_may_be_only_as_far_apart_as_their_own_plays():
    def due(at, played):
        return course(sends(due=f"2031-05-06T{at}:00"), span=(played, played + 1))

    assert found(due("10:00", 9000), due("10:30", 9001), due("10:30", 9002)) == [
        "warning effects-differ/meant"
    ]
    assert found(due("10:00", 9000), due("10:30", 9000 + 1800)) == []


REFUSED = {"refused": ("refused a connection to bank:443",)}


@pytest.mark.parametrize(
    ("old", "new", "fresh", "expected"),
    [
        (course(), course(raised="ConnectError", **REFUSED), course(), ["unproven inconclusive/refused"]),
        (course(sends()), course(**REFUSED), course(sends()), ["unproven inconclusive/refused"]),
        (course(**REFUSED), course(sends()), course(), ["unproven inconclusive/refused"]),
        (
            course(sends(n=1)),
            course(sends(n=2)),
            course(raised="OSError", **REFUSED),
            ["unproven inconclusive/refused"],
        ),
        # Both get over it, as over telemetry.
        (course(**REFUSED), course(**REFUSED), None, []),
        (course(**REFUSED), course(raised="KeyError", **REFUSED), course(**REFUSED), ["blocked raises"]),
        (
            course(),
            course(asks(answered=False), raised="OSError", **REFUSED),
            None,
            ["blocked answer-ignored", "unproven inconclusive/refused"],
        ),
    ],
)
def test_what_a_refusal_may_have_caused_is_no_finding(old, new, fresh, expected):
    assert found(old, new, fresh) == expected


def test_the_stored_value_at_fault_is_named_and_shown_only_on_request():
    old, new = (course(*calls, holds={"kind": "voucher"}) for calls in ([sends()], []))
    takes = GivenTakes(old, new, course(sends(), holds={"kind": "gift_card"}))
    (harm,) = judge(takes)
    assert (harm.detail.partition("; the")[2], "voucher" in str(harm)) == (
        " thread holds another state.kind than a fresh one",
        False,
    )
    takes.rules = dataclasses.replace(takes.rules, show_values=True)
    assert judge(takes)[0].values == "state.kind is 'voucher', and 'gift_card' in a fresh thread"


@pytest.mark.parametrize(
    ("on_yes", "on_no", "expected"),
    [
        ("", "refund", ["blocked answer-ignored/misread"]),
        ("refund", "refund", ["blocked answer-ignored/misread"]),
        ("", "", ["warning answer-ignored/unseen"]),
        ("pay_back", "", []),
        ("refund money", "money", []),
        ("refund", "money", []),
    ],
)
def test_with_no_effect_named_the_projects_own_functions_show_whether_the_answer_decides(
    on_yes, on_no, expected
):
    old_yes, old_no, new_yes, new_no = (
        course(functions=frozenset(names.split())) for names in ("refund money", "", on_yes, on_no)
    )
    harms = judge_decision(GivenTakes(old_yes, new_yes), GivenTakes(old_no, new_no))
    assert [f"{harm.status} {harm.code}" for harm in harms] == expected
