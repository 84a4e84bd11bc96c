"""Comparing is pure, so these need no process."""

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from receipts.made_up import ERROR, NOT_APPLICABLE, RERUN, case
from replayproof.commands.compare.changes import across_releases, between_releases
from replayproof.commands.compare.comparison import SideResults, comparison_of
from replayproof.model.harms import Harm
from replayproof.model.manifest import EnvironmentRecord
from replayproof.model.verdicts import judge
from replayproof.report.releases.comparison_markdown import as_markdown

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def paid(times, check="payments"):
    """Once holds, twice and None are hazards, and anything else is violated."""
    return judge(check, times, 1, [RERUN.when(2), RERUN.when(None)])


def pays(*findings, **details):
    return case("pays", *findings, **details)


def relations(changes):
    return {change.check: change.relation for change in changes}


def side(name, *receipts, partial=False):
    return SideResults(
        EnvironmentRecord(name, "", None, {"langgraph": name}, "3.11.2"), list(receipts), None, partial
    )


RAISED = judge("start raises nothing", "TypeError", None)
values = st.sampled_from([1, 1, 1, 2, None, 3, True, 1.0, (1,), [1], float("nan")])
judged = st.dictionaries(st.sampled_from("abc"), values, min_size=1).map(
    lambda seen: pays(*(paid(value, check) for check, value in seen.items()))
)
any_case = judged | st.sampled_from([pays(NOT_APPLICABLE), pays(paid(1), ERROR), pays(paid(3), ERROR)])


def essence(receipt):
    return {found.check: msgspec.json.encode(found.observed) for found in receipt.findings}


@seeded
@given(judged, judged)
def test_exactly_the_checks_that_differ_are_reported(old, new):
    before, after = essence(old), essence(new)
    differing = {check for check in before | after if before.get(check) != after.get(check)}
    assert relations(between_releases(old, new)).keys() == differing


@seeded
@given(judged, judged)
def test_swapping_the_sides_mirrors_each_shared_check(old, new):
    mirror = {"worse": "better", "better": "worse", "changed": "changed"}
    forth, back = relations(between_releases(old, new)), relations(between_releases(new, old))
    for check in essence(old).keys() & essence(new).keys():
        assert back.get(check) == mirror.get(forth.get(check))


@seeded
@given(any_case, any_case)
def test_a_case_that_gets_worse_or_fails_never_passes(old, new):
    order = ["holds", "hazard", "violated"]
    code = comparison_of(side("1", old), side("2", new)).exit_code()
    if old.verdict not in order or new.verdict not in order:
        assert code == 3
    elif order.index(new.verdict) > order.index(old.verdict):
        assert code == 1
    elif ERROR in old.findings + new.findings:
        assert between_releases(old, new)


@seeded
@given(judged, judged)
def test_a_crossing_that_repeats_either_release_shows_nothing(old, new):
    assert across_releases(old, new, old, "upgrade") == across_releases(old, new, new, "upgrade") == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([paid(1)], [paid(2)], {"payments": "worse"}),
        ([paid(3)], [paid(2)], {"payments": "better"}),
        ([paid(2)], [paid(None)], {"payments": "changed"}),
        ([paid(3)], [paid(3), RAISED], {"start raises nothing": "worse"}),
        ([paid(1)], [RAISED, ERROR], {"start raises nothing": "worse", "payments": "removed"}),
        ([RAISED, ERROR], [paid(1)], {"start raises nothing": "better", "payments": "added"}),
        ([paid(3)], [RAISED], {"start raises nothing": "worse", "payments": "removed"}),
        ([NOT_APPLICABLE], [paid(2)], {"payments": "added"}),
        ([paid(2)], [NOT_APPLICABLE], {"payments": "removed"}),
        ([ERROR], [ERROR], {"the whole case": "incomparable"}),
        ([RAISED, ERROR], [RAISED, ERROR], {"the whole case": "incomparable"}),
    ],
)
def test_relations(old, new, expected):
    assert relations(between_releases(pays(*old), pays(*new))) == expected


@pytest.mark.parametrize(
    ("old", "kind", "relation"),
    [
        ([paid(3)], "unapproved", "changed"),
        ([RAISED, ERROR], "unapproved", "changed"),
        ([paid(3)], "minor", "better"),
        ([paid(3), paid(2, "mails")], "unapproved", "better"),  # The old side had that hazard too.
    ],
)
def test_a_case_that_brings_a_new_harm_is_not_better(old, kind, relation):
    before, after = pays(*old), pays(paid(2), harms={RERUN.cause: Harm(kind, "It pays")})
    for changes in (between_releases(before, after), across_releases(before, before, after, "upgrade")):
        assert ("better" in relations(changes).values()) == (relation == "better")
    assert relations(between_releases(before, after))[old[0].check] == relation


def test_an_edited_story_that_sees_the_same_is_unchanged_and_the_edit_is_told():
    old, new = pays(paid(1)), pays(paid(1), story=b"# edited")
    renamed = replace(
        new,
        about=replace(new.about, story="other.py"),
        inputs=replace(new.inputs, sources={"other.py": new.inputs.sources["story.py"]}),
    )
    for edited in (new, renamed):
        comparison = comparison_of(side("1", old), side("2", edited))
        assert (comparison.changes, comparison.exit_code("change")) == ([], 0)
        assert comparison.edited == {"pays": [edited.about.story]}
        assert "of 1 scenario was edited" in as_markdown(comparison)


@pytest.mark.parametrize(
    ("old", "new", "expected", "exit_code"),
    [
        ([paid(1)], [paid(2)], {"payments": "worse"}, 1),
        ([paid(3)], [paid(1)], {"payments": "better"}, 0),
        ([judge("payments", 2, 1)], [paid(2)], {}, 0),  # Only the hazard's declaration is new.
        ([paid(3)], [judge("payments", 3, 3)], {"payments": "changed"}, 0),
        ([paid(1)], [judge("payments", 1, 0)], {"payments": "worse"}, 1),
        ([paid(1)], [paid(1), paid(2, "mails")], {"mails": "added"}, 0),
        ([paid(1)], [paid(1), RAISED, ERROR], {"start raises nothing": "added"}, 1),
        ([paid(1), paid(3, "mails")], [paid(1)], {"mails": "removed"}, 0),
        ([paid(1)], [paid(1, "refunds")], {"the whole case": "incomparable"}, 3),
        ([paid(1)], [paid(1), ERROR], {"the whole case": "incomparable"}, 3),
    ],
)
def test_an_edited_story_is_judged_by_the_checks_that_both_sides_share(old, new, expected, exit_code):
    comparison = comparison_of(side("1", pays(*old)), side("2", pays(*new, story=b"# edited")))
    assert (relations(comparison.changes), comparison.exit_code()) == (expected, exit_code)
    told = as_markdown(comparison)
    assert "was edited" in told and "no longer run" not in told and "had no answer" not in told


def test_a_hazard_that_comes_with_an_edit_of_the_app_is_worse():
    def check_of(source, *findings):
        receipt = pays(*findings, story=source)
        return replace(receipt, about=replace(receipt.about, story=None))

    old, new = check_of(b"# sound", paid(1)), check_of(b"# edited", paid(2, "mails"))
    assert relations(between_releases(old, new)) == {"payments": "removed", "mails": "worse"}


def test_scenarios_that_were_never_taken_across_are_counted():
    alone = [pays(paid(1)), case("other", paid(1))]
    comparison = comparison_of(side("1", *alone), side("2", *alone), [pays(paid(1), release="1")])
    assert "1 scenario ran only on each release alone" in as_markdown(comparison)


@pytest.mark.parametrize(
    ("crossed", "expected"),
    [
        ([paid(3)], {"payments": "worse"}),
        ([paid(None)], {"payments": "changed"}),
        ([RAISED, ERROR], {"start raises nothing": "worse", "payments": "removed"}),
        ([ERROR], {"the whole case": "incomparable"}),
    ],
)
def test_a_crossing_is_judged_against_both_releases(crossed, expected):
    assert relations(across_releases(pays(paid(1)), pays(paid(2)), pays(*crossed), "rollback")) == expected


def test_nothing_is_called_better_in_a_crossing_that_broke():
    alone = pays(paid(2))
    assert relations(across_releases(alone, alone, pays(paid(1)), "rollback")) == {"payments": "better"}
    assert (
        relations(across_releases(alone, alone, pays(paid(1), RAISED), "rollback"))["payments"] == "changed"
    )


def test_a_case_that_started_no_process_records_no_settings_and_is_not_edited():
    old = pays(paid(1))
    old = replace(old, inputs=replace(old.inputs, settings={"LANGGRAPH_STRICT_MSGPACK": "false"}))
    (change,) = between_releases(old, pays(NOT_APPLICABLE))
    assert change.relation == "removed"


def test_a_case_that_a_partial_run_lacks_is_not_called_removed():
    both, other = pays(paid(1)), case("other", paid(1))
    whole = comparison_of(side("1", both, other), side("2", both))
    partial = comparison_of(side("1", both, other), side("2", both, partial=True))
    assert (whole.changes[0].relation, whole.exit_code(), whole.exit_code("change")) == ("removed", 0, 1)
    assert (partial.changes[0].relation, partial.exit_code()) == ("incomparable", 3)


def test_a_violation_in_a_new_case_fails_and_an_old_one_is_mentioned():
    both = pays(paid(3))
    assert comparison_of(side("1", both), side("2", both, case("other", paid(3)))).exit_code() == 1
    unchanged = comparison_of(side("1", both), side("2", both))
    assert unchanged.exit_code() == 0
    assert "has 1 case with a violation" in as_markdown(unchanged)


def test_markdown_keeps_users_text_as_text_and_fits_a_comment():
    names = [f"<img>|{number}" for number in range(400)]
    old, new = ([case(name, paid(value, "<b>|\n")) for name in names] for value in (1, "<i>|" * 500))
    text = as_markdown(comparison_of(side("<u>", *old), side("2", *new)))
    assert not any(tag in text for tag in ("<img>", "<b>", "<i>", "<u>"))
    assert len(text) < 65_536
    assert "400 scenarios worse" in text
