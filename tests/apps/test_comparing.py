import datetime
import time
import uuid

import pytest

from replayproof.findings.words import told
from replayproof.judging.differences import Generated, differences
from replayproof.wire.values import encode


def differ(left, right, generated=None):
    return [
        told(found.as_fact()) for found in differences(encode(left), encode(right), generated or Generated())
    ]


def made_up():
    order, now = uuid.uuid4(), datetime.datetime.now(datetime.UTC)
    return {
        "id": order,
        "text": f"order {order} at {now.isoformat()}",
        "call": f"call_{uuid.uuid4().hex[:24]}",
        "short": f"a{uuid.uuid4().hex[:7]}",
        "times": [now, time.time(), time.time_ns(), now + datetime.timedelta(days=30)],
        "keyed": {str(uuid.uuid4()): 1, str(uuid.uuid4()): 2},
        "members": {str(uuid.uuid4()), str(uuid.uuid4())},
    }


def test_generated_ids_and_times_are_no_difference():
    assert differ(made_up(), made_up()) == []


def test_ids_must_correspond_one_to_one():
    a, b, c = (str(uuid.uuid4()) for _ in range(3))
    assert differ({"asked": a, "paid": a}, {"asked": b, "paid": c}) == ["state.paid: another value"]


def test_an_id_that_was_given_or_that_two_runs_share_is_real():
    a, b = str(uuid.uuid4()), str(uuid.uuid4())
    assert differ(a, b) == []
    assert differ(a, b, Generated().knowing({"order": a}))
    assert differ(a, b, Generated().learning([a], [f"again {a}"]))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("due 2031-01-01T10:00:00", "due 2031-01-02T10:00:00"),
        (time.time(), time.time() + 86400),
        (4200, 4201),
        ("pay 10000000", "pay 20000000"),
        ({"10000000": 1}, {"20000000": 1}),
        ({1, 2}, {1, 3}),
        (0.5, 0.25),
        (b"a", b"b"),
    ],
    ids=range(8),
)
def test_real_differences_are_not_masked(left, right):
    assert differ(left, right)


def test_a_difference_names_its_place_and_kind_but_no_value():
    left = {"pair": (1, 2), "flag": True, "log": [1], "gone": "secret", "deep": [{"to": "ann"}]}
    right = {"pair": [1, 2], "flag": 1, "log": [1, 1], "new": "secret", "deep": [{"to": "bob"}]}
    assert differ(left, right) == [
        "state.pair: tuple became list",
        "state.flag: bool became int",
        "state.log: length 1 became 2",
        "state.gone: missing",
        "state.deep.0.to: another value",
        "state.new: added",
    ]


def test_ignored_paths_may_differ():
    left, right = ({"runs": [{"took": took, "paid": took}]} for took in (1, 2))
    assert differ(left, right, Generated(ignore=("state.runs.*.took",))) == [
        "state.runs.0.paid: another value"
    ]
