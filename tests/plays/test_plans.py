"""Which of the possible plans are played, and how points and plans are spelled."""

import pytest

from plays.made_up import points
from replayproof.commands.check.plans import fewer_kill_points, kill_points, last_load, spread
from replayproof.commands.check.saver_calls import cutting_points, tearing_points, uncommitted_point
from replayproof.plays.conversation import Conversation, ModelScript
from replayproof.plays.plan import Fork, Mishap, Plan, Race, Recover, Redeliver, Respond, Restart, Send
from replayproof.wire.points import Point

RESUME = points(
    "before:get_tuple",
    "after:get_tuple",
    "before:put_writes:__resume__",
    "after:put_writes:__resume__",
    "node:pay",
    "before:effect:call:bank.pay",
    "effect:call:bank.pay",
    "before:put_writes:pay",
    "after:put_writes:pay",
    "before:put:2",
    "after:put:2",
)


def left_behind(passed, point):
    """The saves and effects that are done when the process dies there."""
    passed = passed[: passed.index(point) + 1]
    return tuple(each for each in passed if each.has_saved or each.has_fired)


def test_the_kills_leave_behind_all_that_any_kill_can():
    kept = kill_points(RESUME)
    assert {left_behind(RESUME, each) for each in kept} == {left_behind(RESUME, each) for each in RESUME}


def test_of_kills_that_leave_the_same_the_last_is_kept():
    assert kill_points(RESUME) == points(
        "before:put_writes:__resume__",
        "node:pay",
        "effect:call:bank.pay",
        "before:put_writes:pay",
        "before:put:2",
        "after:put:2",
    )
    assert kill_points([]) == []


def test_a_resume_has_loaded_once_it_has_read_the_subgraph_that_waits():
    assert str(last_load(RESUME)) == "after:get_tuple"
    nested = [
        *RESUME[:4],
        *points("node:sub", "after:get_tuple:sub"),
        *RESUME[4:],
        *points("after:get_tuple:next"),
    ]
    assert str(last_load(nested)) == "after:get_tuple:sub"


def test_a_spread_keeps_both_ends():
    assert spread(range(9), 3) == [0, 4, 8]
    assert spread(range(2), 3) == [0, 1]


def calls(**steps):
    return [
        Point.parse(point)
        for method, own in steps.items()
        for point in (
            f"before:{method}:a@b",
            *(f"inside:{method}:a@b@{step}" for step in own.split()),
            f"after:{method}:a@b",
        )
    ]


def test_only_a_save_that_has_stored_a_part_can_be_torn():
    passed = calls(
        get_tuple="reply1 reply2", put="statement1 statement2 reply1", put_writes="commit1 commit2"
    )
    assert tearing_points(passed) == points("inside:put_writes:a@b@commit1")
    assert uncommitted_point(passed) == points("inside:put:a@b@statement2")


def test_only_a_call_that_reaches_a_server_can_be_cut():
    passed = calls(put="statement1 reply1", put_writes="statement1 commit1")
    assert cutting_points(passed) == points("before:put:a@b", "inside:put:a@b@reply1")


def test_kills_right_after_a_call_are_the_last_to_be_left_out():
    passed = [Point("put", str(step), edge) for step in range(20) for edge in ("before", "after")]
    pay, mail = points("effect:pay", "effect:mail")
    passed[7:7], passed[30:30] = [pay], [mail]
    kept = fewer_kill_points(passed, 6)
    assert (len(kept), kept) == (6, sorted(kept, key=passed.index))
    assert {passed[0], pay, mail, passed[-1]} <= set(kept)
    only_calls = [Point("effect", "pay", count=count) for count in range(1, 21)]
    assert (
        len(fewer_kill_points(only_calls, 12)) == len(fewer_kill_points([*only_calls, passed[0]], 12)) == 12
    )


@pytest.mark.parametrize(
    ("spelling", "point"),
    [
        ("node:sub/review#2", Point("node", "sub/review", count=2)),
        ("node:mail@step1", Point("node", "mail@step1")),
        ("node:step#1", Point("node", "step#1")),
        ("node:before:x", Point("node", "before:x")),
        ("before:effect:call:bank.pay#12", Point("effect", "call:bank.pay", "before", 12)),
        ("after:get_tuple", Point("get_tuple", "", "after")),
        ("after:get_tuple#2", Point("get_tuple", "", "after", 2)),
        ("after:put:", Point("put", "", "after")),
        ("inside:get_tuple@reply1", Point("get_tuple", "", "inside", 1, "reply", 1)),
        ("inside:put_writes:a@b#2@commit10", Point("put_writes", "a@b", "inside", 2, "commit", 10)),
    ],
)
def test_a_point_is_spelled_as_it_was_read(spelling, point):
    assert (Point.parse(spelling), str(point)) == (point, spelling)


def test_what_a_plans_id_is_made_of_holds_no_value_and_never_changes():
    point = Point.parse("after:put:2")
    moves = [
        Send(0, Mishap("kill", point)),
        Respond(),
        Race(point),
        Restart(),
        Redeliver(),
        Recover(),
        Fork(0),
    ]
    plan = Plan(moves, Conversation(["a secret"]), replies=ModelScript(("another",)), reseeded=True)
    assert repr(plan) == (
        "Plan(moves=[Send(turn=0, mishap=Mishap(kind='kill', point='after:put:2')), Respond(pauses=None, "
        "before=None, reject=[], only_at=None, pick=None, by_id=False, restarts=False, touch=False, "
        "backwards=False, insists=False, mishap=None), Race(loaded_at='after:put:2', second_rejects=False), "
        "Restart(days_later=0), Redeliver(), Recover(breakpoints=[], days_later=0, restarts=True), "
        "Fork(question=0)], order='eager', inspects=False)"
    )
