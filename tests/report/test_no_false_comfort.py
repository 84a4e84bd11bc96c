"""A row, a title or a story says no more than its cases show."""

import json
import re
import shutil

import pytest
from msgspec.structs import replace

from receipts.made_up import HOLDS, VIOLATED, case, save
from replayproof.model.check import CHECK_FILE, CHECK_SCHEMA, CheckSummary
from replayproof.model.digests import sha256
from replayproof.model.exploration import Exploration, ShrunkCase
from replayproof.model.manifest import Shard
from replayproof.model.verdicts import Judgement
from replayproof.receipts import open_run
from replayproof.report import exploration_page, write_reports
from replayproof.report.check.evidence import CheckEvidence
from replayproof.report.check.saved_plays import history_file
from support import ROOT

SURVIVES = "A wait survives"


def page_of(folder, cases, **fields):
    return write_reports(save(folder, cases, **fields), folder).read_text()


def survival_cells(page):
    table = page.partition('<table id="survival"')[2].partition("</table>")[0]
    cells = re.findall(r'<td data-column="[^"]*">(.*?)</td>', table, re.DOTALL)
    return [" ".join(re.sub("<[^>]*>|&nbsp;", " ", cell).split()[1:]) for cell in cells]


def test_a_column_holds_only_in_part_if_it_ran_only_some_of_its_row(tmp_path):
    whole = [case(f"story_{number}", HOLDS, headline=SURVIVES) for number in range(9)]
    one = case("story_0", HOLDS, headline=SURVIVES, release="1.3.6")
    assert survival_cells(page_of(tmp_path, [*whole, one])) == ["holds 9 of 9", "in part 1 held, 8 not run"]


def test_a_scenario_that_needs_no_store_is_not_missed_on_one(tmp_path):
    cases = [case("pays", HOLDS, headline=SURVIVES), case("script", HOLDS, headline=SURVIVES, store="none")]
    assert survival_cells(page_of(tmp_path, cases))[:2] == ["holds", "holds"]


@pytest.mark.parametrize("fields", [{"partial": True, "planned": 9}, {"shard": Shard(1, 2)}])
def test_no_row_of_a_partial_run_or_a_shard_holds_in_full(tmp_path, fields):
    page = page_of(tmp_path, [case("pays", HOLDS, headline=SURVIVES)], **fields)
    assert survival_cells(page)[0] == "in part 1 held"


def test_a_check_that_was_made_only_at_the_sound_points_does_not_hold_at_every_point(tmp_path):
    sound = Judgement("node:ask: no checker finds a fault", [], [], "holds", point="node:ask")
    twice = Judgement("effect:pay: effect-repeated", ["pay"], [], "hazard", point="effect:pay")
    assert "hold at every point" in page_of(tmp_path / "sound", [case("killed", sound)])
    page = page_of(tmp_path / "faulty", [case("killed", sound, twice, twice)])
    assert "hold at every point" not in page and "fails at 1." in page


def test_a_search_says_no_fault_only_if_no_receipt_is_violated(tmp_path):
    def headline(name, finding, unconfirmed=(), **fields):
        found = {"findings": [], "unconfirmed": list(unconfirmed), "errors": [], "accept": []}
        summary = Exploration(search="graphs", seed=0, cases=25, played=25, **found)
        return exploration_page.headline(
            summary, save(tmp_path / name, [case("batch", finding)], **fields).manifest
        )

    words = dict.fromkeys(("code", "how", "detail", "script"), "")
    flaky = ShrunkCase(
        **words, takes=[], line=1, environments=[], store=None, number=0, cases=1, confirmed=False
    )
    assert headline("sound", HOLDS) == ("holds", "No fault in 25 generated graphs")
    assert headline("flaky", VIOLATED, [flaky]) == ("hazard", "1 unconfirmed fault in 25 generated graphs")
    assert headline("stopped", VIOLATED, partial=True) == (
        "error",
        "The search is not whole. Suspected faults in 25 generated graphs so far",
    )


def test_a_finding_is_never_told_by_another_plan_that_has_its_id(tmp_path):
    shutil.unpack_archive(ROOT / "tests/receipts/samples/check-2.zip", tmp_path)
    run = open_run(tmp_path)
    summary = run.conclusion(CHECK_FILE, CheckSummary, CHECK_SCHEMA)
    finding = next(finding for finding in summary.findings if "killed" in " ".join(finding.steps))
    true = CheckEvidence(run, summary).proof(finding)
    file = history_file(true.receipt.case)
    colliding = re.sub(rb'(?m)^\{"id":"[^"]*"', b'{"id":"%s"' % finding.plan.encode(), run.read(file))
    assert len(json.loads(colliding)) > 2
    (tmp_path / file).write_bytes(colliding)
    manifest = json.loads((tmp_path / "manifest.json").read_bytes())
    manifest["files"][file] = sha256(colliding)
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    evidence = CheckEvidence(open_run(tmp_path), summary)
    assert evidence.proof(finding).story == true.story
    assert evidence.proof(replace(finding, steps=["In the words of another release."])) is None
