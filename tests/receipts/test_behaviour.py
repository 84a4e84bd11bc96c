"""What counts as "behaved the same", and that every command that asks gets the same answer."""

import shutil

import pytest
from msgspec.structs import replace

from receipts.made_up import HAZARD, HOLDS, case, save
from replayproof.commands.compare.changes import between_releases
from replayproof.model.behaviour import alike, behaviour
from replayproof.model.verdicts import Hazard, judge
from replayproof.runner import Run

PAIRS = {
    "another order of checks": ([HOLDS, HAZARD], [HAZARD, HOLDS], True),
    "another order of keys": ([judge("x", {"a": 1, "b": 2}, 0)], [judge("x", {"b": 2, "a": 1}, 0)], True),
    "a reworded hazard": ([HAZARD], [replace(HAZARD, hazard=Hazard("Other words.", "Others."))], True),
    "not a number": ([judge("x", float("nan"), 0)], [judge("x", float("nan"), 0)], True),
    "another type": ([judge("x", 1, 0)], [judge("x", True, 0)], False),
    "another order of items": ([judge("x", [1, 2], 0)], [judge("x", [2, 1], 0)], False),
    "another reference": ([judge("x", 1, 2)], [judge("x", 1, 3)], False),
    "another verdict": ([HAZARD], [replace(HAZARD, verdict="violated")], False),
    "another code": ([replace(HAZARD, code="key-reused")], [replace(HAZARD, code="key-unstable")], False),
    "another name": ([judge("x", 1, 1)], [judge("y", 1, 1)], False),
    "a check fewer": ([HOLDS, HAZARD], [HAZARD], False),
}


def matrix(folder, first, second):
    run = save(folder, [case("pays", *first), case("pays", *second, release="1.3.6")])
    return Run(folder, run.manifest, None)


@pytest.mark.parametrize(("first", "second", "same"), PAIRS.values(), ids=PAIRS)
def test_a_comparison_and_a_matrix_agree_with_the_definition(first, second, same, tmp_path):
    assert (behaviour(first) == behaviour(second)) is same
    assert (between_releases(case("pays", *first), case("pays", *second)) == []) is same
    assert (matrix(tmp_path, first, second).changed_scenarios() == []) is same


def test_a_check_that_was_not_made_is_like_no_other():
    assert (alike(HOLDS, None), alike(None, HOLDS), alike(HOLDS, HOLDS)) == (False, False, True)


def test_a_comparison_says_so_if_only_the_reference_moved():
    (change,) = between_releases(case("pays", judge("x", 1, 2)), case("pays", judge("x", 1, 3)))
    assert (change.relation, change.want, change.reason) == ("changed", 3, "the old side wanted 2")


def test_a_matrix_reads_its_receipts_once_for_the_summary_and_the_exit_code(tmp_path):
    run = matrix(tmp_path, [HOLDS], [HOLDS, HAZARD])
    assert run.changed_scenarios() == ["pays"]
    shutil.rmtree(tmp_path / "receipts")
    assert (run.exit_code(), run.exit_code("change")) == (0, 1)
