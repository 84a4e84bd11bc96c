import json
from xml.etree import ElementTree

import pytest

from receipts.made_up import HAZARD, HOLDS, RERUN, case, edit_json, replayproof, save
from replayproof.model.verdicts import Judgement, judge

TAG = "<script>alert(1)</script>"


@pytest.fixture
def runs(tmp_path):
    """Both call their environment 1.2.12."""
    save(tmp_path / "old", [case("pays", HOLDS), case("notifies", HAZARD)])
    save(tmp_path / "new", [case("pays", judge("refunds", TAG, 1)), case("notifies", HAZARD)])
    return tmp_path / "old", tmp_path / "new"


def test_two_saved_runs_give_a_run_that_verifies_and_renders_again(runs, tmp_path):
    out = tmp_path / "out"
    assert replayproof("archive", runs[1], "-o", tmp_path / "new.zip").exit_code == 0
    result = replayproof("compare", runs[0], tmp_path / "new.zip", "--out", out, "--json")
    comparison = json.loads(result.stdout)
    assert result.exit_code == 1
    assert [
        (c["scenario"], c["store"], c["check"], c["old"], c["new"], c["relation"], c["direction"])
        for c in comparison["changes"]
    ] == [("pays", "sqlite", "refunds", 1, TAG, "worse", "same-release")]
    assert comparison == json.loads((out / "comparison.json").read_text())
    assert replayproof("verify", out, "--digest", comparison["digest"]).exit_code == 0
    assert TAG not in (out / "report.html").read_text()
    edit_json(out / "comparison.json", lambda document: document["changes"].clear())
    assert replayproof("verify", out).exit_code == 1


def test_a_change_for_the_worse_fails_junit_and_the_statement_although_no_case_does(tmp_path):
    save(tmp_path / "old", [case("notifies", judge("notifications", 1, 1))])
    save(tmp_path / "new", [case("notifies", HAZARD)])
    out = tmp_path / "out"
    assert replayproof("compare", tmp_path / "old", tmp_path / "new", "--out", out).exit_code == 1
    (failure,) = ElementTree.parse(out / "junit.xml").iterfind(".//testcase[failure]")
    assert failure.get("name") == "worse: notifies"
    assert "notifications: 1 -> 2" in failure[0].text
    assert RERUN.remedy in (out / "comparison.md").read_text()
    assert replayproof("archive", out).exit_code == 0
    predicate = json.loads((tmp_path / "out.intoto.json").read_text())["predicate"]
    assert (predicate["result"], predicate["failedTests"]) == ("FAILED", ["worse: notifies"])


def test_a_scenario_that_the_new_side_cannot_run_is_pointed_out(runs, tmp_path):
    lacking = Judgement("needs", ["orjson"], [], "not-applicable")
    save(tmp_path / "less", [case("pays", lacking), case("notifies", HAZARD)])
    told = replayproof("compare", runs[0], tmp_path / "less", "--out", tmp_path / "out").stdout
    assert "1 check: the new side lacks orjson" in told
    assert "1 scenario judged on 1.2.12 (old) had no answer on 1.2.12 (new)." in told


def test_selectors_narrow_saved_runs(runs, tmp_path):
    assert replayproof("compare", *runs, "noti*", "--out", tmp_path / "a").exit_code == 0
    assert (
        replayproof("compare", *runs, "noti*", "--fail-on", "hazard", "--out", tmp_path / "b").exit_code == 1
    )
    assert replayproof("compare", *runs, "--store", "memory", "--out", tmp_path / "c").exit_code == 3
    mistyped = replayproof("compare", *runs, "payz", "--out", tmp_path / "d")
    assert (mistyped.exit_code, 'Did you mean "pays"' in mistyped.stderr) == (2, True)


def test_a_side_that_fails_verification_is_refused(runs, tmp_path):
    edit_json(next(runs[1].glob("receipts/pays*")), lambda receipt: receipt.update(verdict="holds"))
    result = replayproof("compare", *runs, "--out", tmp_path / "out")
    assert (result.exit_code, "fails verification" in result.stderr) == (2, True)
    assert not (tmp_path / "out").exists()


def test_a_run_of_several_environments_is_no_side(runs, tmp_path):
    save(tmp_path / "grid", [case("pays", HOLDS), case("pays", HOLDS, release="1.3.6")])
    result = replayproof("compare", runs[0], tmp_path / "grid", "--out", tmp_path / "out")
    assert (result.exit_code, "holds 2 environments" in result.stderr) == (2, True)
