"""The rehearsal's checkers, on histories that no process made."""

import dataclasses

import pytest

from replayproof.plays.differences import Generated
from replayproof.plays.events import Ask, Call, Execution
from replayproof.plays.history import AppError, Exchange, History, Question, Stop
from replayproof.plays.rehearsals import judge
from replayproof.plays.rehearsals.course import Course
from replayproof.plays.rehearsals.harms import Yardstick

NODE = Execution("gate", "task", "1")


def asks(value="Send?", task="task", *, index=0, answered=True, node="gate"):
    return Ask(Execution(node, task, task), index, value, answered, True)


def sends(raised=None, **arguments):
    return Call(NODE, "tool:send", arguments, raised=raised)


def course(*events, state=None, raised=None, before=(), **how):
    events = list(events) if any(isinstance(each, Ask) for each in events) else [asks(), *events]
    look = Exchange("look", 0, 0, stop=Stop([Question("interrupt", "gate", "task")], 1, {}))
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

    def __post_init__(self):
        self.yardstick = Yardstick(Generated(), names_effects=self.names_effects)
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
        ({"made_up_replies": True}, True, "warning raises/guessed"),
        ({"made_up_replies": True}, False, "blocked raises"),
        ({"hindrance": "a refusal"}, True, "warning inconclusive/hindered"),
        ({"hindrance": "a refusal"}, False, "blocked raises"),
    ],
)
def test_raising_is_excused_only_by_a_guess_or_a_refusal_that_a_fresh_thread_shares(how, is_shared, expected):
    new = course(raised="KeyError", **how)
    assert found(course(), new, new if is_shared else course()) == [expected]


def test_a_result_blocks_only_where_no_effect_is_named_and_both_references_agree():
    sent, lost = course(state={"status": "sent"}), course(state={"status": "new"})
    assert found(sent, lost, sent, names_effects=False) == ["blocked state-differs"]
    assert found(sent, lost, sent) == ["warning state-differs"]
    assert found(sent, lost, lost, names_effects=False) == ["warning state-differs/meant"]


def test_a_key_that_is_data_stays_out_of_the_path():
    old, new = (course(state={"owed": {"Ann Lee": [0, each]}}) for each in (1, 2))
    (harm,) = judge(GivenTakes(old, new))
    assert (harm.paths, harm.detail) == (("state.owed.*.1",), "the result differs at state.owed.*.*")
