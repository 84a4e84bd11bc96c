"""Which of the possible plans are played."""

from replayproof.commands.check.plans import kill_points, last_load, spread

RESUME = [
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
]


def left_behind(points, point):
    """The saves and effects that are done when the process dies there."""
    passed = points[: points.index(point) + 1]
    return tuple(each for each in passed if each.startswith(("after:put", "effect:")))


def test_the_kills_leave_behind_all_that_any_kill_can():
    kept = kill_points(RESUME)
    assert {left_behind(RESUME, each) for each in kept} == {left_behind(RESUME, each) for each in RESUME}


def test_of_kills_that_leave_the_same_the_last_is_kept():
    assert kill_points(RESUME) == [
        "before:put_writes:__resume__",
        "node:pay",
        "effect:call:bank.pay",
        "before:put_writes:pay",
        "before:put:2",
        "after:put:2",
    ]
    assert kill_points([]) == []


def test_a_resume_has_loaded_once_it_has_read_the_subgraph_that_waits():
    assert last_load(RESUME) == "after:get_tuple"
    nested = [*RESUME[:4], "node:sub", "after:get_tuple:sub", *RESUME[4:], "after:get_tuple:next"]
    assert last_load(nested) == "after:get_tuple:sub"


def test_a_spread_keeps_both_ends():
    assert spread(range(9), 3) == [0, 4, 8]
    assert spread(range(2), 3) == [0, 1]
