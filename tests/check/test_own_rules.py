"""The user's own assertions, doors and acceptances."""

import pytest

from replayproof.errors import InputError

PAY = ["call:bank.pay"]
slow = pytest.mark.slow


@slow
def test_only_the_user_can_call_an_ignored_edit_wrong(check):
    given = {"effects": PAY, "rejections": [False], "expect": ["rules.py:pays_what_was_approved"]}
    checked = check("habits.py:ignores_the_new_amount", answers=[{"cents": 9}], **given)
    finding = checked.only("expectation-failed")
    assert (checked.exit_code, finding.details) == (1, ["another amount was paid"])
    assert checked.source_at(finding.where).startswith("assert call.arguments")
    assert check("habits.py:ignores_the_new_amount", answers=[{"cents": 900}], **given).run.findings == []


@slow
def test_an_assertion_that_fails_only_after_a_kill_is_a_hazard(check):
    given = {"expect": ["rules.py:pays_at_most_once"], "tries": ["kills"]}
    assert check("sound.py:plain", effects=PAY, **given).only("expectation-failed").verdict == "hazard"
    keyed = check("habits.py:key_of_the_order", effects=["call:bank.pay:key=key"], **given)
    assert keyed.codes("hazard") == {"answer-lost"}


@slow
@pytest.mark.parametrize(
    ("door", "races"),
    [
        ("Locked", False),
        ("Unguarded", True),
        ("Refusing", False),
        ("OwnGraph", True),
    ],
)
def test_a_lock_in_the_door_removes_the_race(check, door, races):
    checked = check(
        "sound.py:plain", effects=PAY, rejections=[False], through=f"rules.py:{door}", tries=["races"]
    )
    assert checked.errors == ""
    assert checked.codes("hazard") == ({"effect-repeated", "answers-conflict"} if races else set())


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"expect": ["rules.py:mistyped"]}, r"--expect mistyped \(rules.py:\d+\) raised AttributeError"),
        ({"expect": ["rules.py:mistipped"]}, 'Did you mean "mistyped"'),
        ({"through": "rules.py:fcntl"}, r"needs start\(graph, config, input\)"),
    ],
)
def test_a_rule_that_cannot_work_is_bad_input(check, given, message):
    with pytest.raises(InputError, match=message):
        check("sound.py:plain", **given)


@slow
def test_an_accepted_finding_is_listed_and_fails_nothing(check):
    given = {"effects": PAY, "rejections": [False]}
    found = check("gates.py:pays_first", **given).only("answer-ignored")
    checked = check("gates.py:pays_first", accept={found.id: "a deposit", "0000aaaa": "gone"}, **given)
    accepted = checked.only("answer-ignored")
    assert (accepted.accepted, accepted.reason, checked.run.exit_code("hazard")) == (True, "a deposit", 0)
    assert checked.run.summary.unmatched_acceptances == ["0000aaaa"]
    assert "The acceptance of 0000aaaa matches no finding." in (checked.run.path / "junit.xml").read_text()
    assert "<failure" not in (checked.run.path / "junit.xml").read_text()


@slow
def test_a_plan_replays_its_finding_alone(check):
    given = {"effects": PAY, "rejections": [False], "tries": "all"}
    whole = check("sound.py:plain", **given)
    found = whole.run.findings[0]
    again = check("sound.py:plain", plan=found.plan, **given).run
    assert [(each.id, each.steps) for each in again.findings] == [(found.id, found.steps)]
    assert len(again.manifest.receipts) < len(whole.run.manifest.receipts) / 2
