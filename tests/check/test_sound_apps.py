"""Ordinary correct apps must pass."""

from pathlib import Path

import pytest

from replayproof.receipts import open_run
from replayproof.verify import verify

PAY = ["call:bank.pay"]
slow = pytest.mark.slow


# What a kill or a race does to any app whose call has no key.
UNKEYED = {"app effect-repeated", "caller effect-repeated", "caller answers-conflict", "caller answer-lost"}
# A bare answer that is delivered twice reaches the second question of any app that has one.
HAZARDS = dict.fromkeys(("stamped_loop", "collects_answers", "endless"), ("caller answer-misrouted",))
HAZARDS["own_serializer"] = ("app store-not-durable",)


def assert_sound(checked, hazards=()):
    """`hazards` are all that it has, each as its scope and code."""
    assert (checked.errors, checked.codes("violated"), checked.exit_code) == ("", set(), 0)
    assert {f"{finding.scope} {finding.code}" for finding in checked.run.findings} == set(hazards)
    assert "a_new_process_at_every_pause" in checked.cases("holds")


SOUND = [
    ("stamped_loop", {"effects": PAY}),
    ("made_async", {"effects": ["call:bank.pay_later"]}),
    ("made_async", {"effects": ["call:bank.pay_later"], "store": "sqlite-async"}),
    ("fanned_out", {"effects": PAY}),
    ("collects_answers", {"effects": PAY}),
    ("threaded", {"effects": PAY}),
    ("endless", {"effects": PAY, "pauses": 2}),
    ("functional", {"effects": ["call:sound.announce:ungated"]}),
    ("functional", {"effects": ["node:announce:ungated"], "rejections": []}),
    ("typed", {"variables": {"LANGGRAPH_STRICT_MSGPACK": True}}),
    ("copied_like_an_agent", {"variables": {"LANGGRAPH_STRICT_MSGPACK": True}}),
    ("own_serializer", {}),
    ("made_from", {"configurable": {"region": "eu"}}),
    ("coerced", {}),
    ("breakpoint_only", {"effects": ["node:settle"], "answers": [], "rejections": []}),
]


@slow
@pytest.mark.parametrize(("graph", "given"), SOUND)
def test_a_correct_app_passes(check, graph, given):
    assert_sound(check(f"sound.py:{graph}", **{"rejections": [False], **given}), HAZARDS.get(graph, ()))


def test_kills_and_races_are_hazards_that_name_the_node(check):
    checked = check("sound.py:plain", effects=PAY, rejections=[False], tries=["kills", "races"])
    assert_sound(checked, UNKEYED)
    assert checked.cases("hazard") == {"killed_at_every_point", "two_reviewers_race"}
    assert [(each.code, each.node) for each in checked.run.findings] == [
        *[("effect-repeated", "settle")] * 2,
        ("answers-conflict", "review"),
        ("answer-lost", "review"),
    ]
    after_a_kill, in_a_race = checked.run.findings[:2]
    assert (after_a_kill.seen_in, in_a_race.seen_in) == (["killed_at_every_point"], ["two_reviewers_race"])
    assert after_a_kill.id != in_a_race.id
    assert checked.run.exit_code("hazard") == 1
    points = {each.point for case in open_run(checked.run.path).receipts() for each in case.findings}
    assert "inside:put:2@statement1" in points
    assert verify(open_run(checked.run.path)).ok
    assert not (checked.run.path / "sources").exists()


@slow
@pytest.mark.parametrize(
    ("graph", "given"),
    [
        ("made_async", {"effects": ["call:bank.pay_later"]}),
        ("fanned_out", {"effects": PAY}),
        ("stamped_loop", {"effects": PAY, "durability": "exit"}),
        ("endless", {"effects": PAY, "pauses": 2, "durability": "sync"}),
    ],
)
def test_a_correct_app_ends_as_the_control_after_every_kill(check, graph, given):
    checked = check(f"sound.py:{graph}", tries="all", **given)
    assert_sound(checked, {*UNKEYED, "caller question-lost", *HAZARDS.get(graph, ())})


@slow
def test_repeats_under_one_key_hold_also_in_a_race(check):
    checked = check("sound.py:keyed_before_the_question", effects=["call:bank.pay:key=key"], tries=["races"])
    assert_sound(checked, {"app answer-ignored", "caller answers-conflict"})  # It does pay before it asks.
    assert "two_reviewers_race" in checked.cases("holds")


@slow
def test_an_answer_delivered_twice_passes_a_second_gate_unless_it_goes_by_id(check):
    checked = check("sound.py:two_gates", effects=PAY)
    assert_sound(
        checked, {"caller answer-misrouted", "app answer-ignored"}
    )  # Nothing reads the first answer.
    twice = [
        each for each in checked.run.manifest.receipts if each.scenario == "an_answer_is_delivered_twice"
    ]
    assert {(each.parameters["pause"], each.parameters["by"]): each.verdict for each in twice} == {
        (1, "value"): "hazard",
        (1, "id"): "holds",
        (2, "value"): "holds",
    }


def test_an_app_gets_its_store_context_variables_and_files(check):
    given = {"context": {"user": "ann"}, "configurable": {"region": "eu"}, "variables": {"SHOP_TOKEN": "t"}}
    assert_sound(check("sound.py:surrounded", **given))
    assert not (Path(__file__).parent / "shop/ledger.txt").exists()


@slow
def test_a_stubbed_tool_is_counted_and_not_run(check):
    given = {"input": {"messages": []}, "effects": ["tool:*"], "rejections": [False]}
    assert_sound(check("sound.py:with_tools", stubs={"tool:wire": "wired"}, **given))
    assert check("sound.py:with_tools", **given).errors.startswith(
        "tool:wire raised ConnectionError, and never succeeded"
    )


@slow
def test_the_digest_is_the_same_on_every_run(check):
    first, second = (
        check("sound.py:stamped_loop", effects=PAY, tries="all", anew=anew).run for anew in (False, True)
    )
    assert first.manifest.digest == second.manifest.digest
