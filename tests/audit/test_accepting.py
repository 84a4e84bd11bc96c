"""One rehearsed audit with a block, and the same with that block accepted."""

import json
import re

import pytest

from replayproof.api import AppOptions, audit
from replayproof.receipts import open_run
from support import replayproof
from support.rewording import MARK, reword
from support.schemas import validator

pytestmark = pytest.mark.slow
# The new code reads the stored amount as francs, and keeps a key that is data.
IN_FRANCS = (
    ("cents=4200", "cents=42"),
    ('.payee, state["order"].cents)', '.payee, state["order"].cents * 100)'),
)
KEYED = ('{"paid": state["order"].cents}', '{"paid": {state["payee"]: state["order"].cents}}')
FLAGS = "--answer", "true", "--reject", "false", "--json"


@pytest.fixture(scope="module")
def shop(shared_shop):
    shop = shared_shop
    shop.old, shop.new = shop.version(KEYED), shop.version(KEYED, *IN_FRANCS)
    return shop


@pytest.fixture(scope="module")
def blocked(shop, seeded):
    result = shop.rehearse(shop.new, seeded, *FLAGS)
    assert result.exit_code == 1, result.stderr
    return result, shop.out


def test_a_finding_stands_on_its_line_and_tells_its_first_thread_without_a_value(blocked):
    result, out = blocked
    (finding,) = result.json["findings"]
    validator("audit").validate(result.json)
    assert (finding["code"], finding["verdict"], finding["count"]) == ("effects-differ", "violated", 3)
    assert (finding["where"], finding["scope"], finding["thread_id"]) == ("app.py:36", "app", "first-a")
    assert "It calls call:bank.transfer." in finding["steps"][-1]
    assert f"--accept {finding['id']}" in result.stderr
    plays = json.loads((out / finding["history"]).read_text())
    assert [play["id"] for play in plays] == ["old", "new", "fresh"]
    page = (out / "report.html").read_text()
    assert re.search("The old code.*The new code.*at-fault.*bank.transfer is called", page, re.DOTALL)
    saved = "".join(file.read_text() for file in out.rglob("*") if file.is_file())
    assert "Confidential" not in saved + result.output
    assert f"effects-differ[{finding['id']}]" in (out / "junit.xml").read_text()
    assert replayproof("verify", out).exit_code == 0


def test_an_accepted_finding_fails_nothing_in_any_output_even_after_a_merge(shop, seeded, blocked, tmp_path):
    accepted, shards = blocked[0].json["findings"][0]["id"], []
    (shop.new / "replayproof.toml").write_text(f'[accept]\n"{accepted}" = "Finance knows."\n')
    for shard in ("1/2", "2/2"):
        flags = "--accept", "0badc0de", "--shard", shard, "--sarif", tmp_path / f"{shard[0]}.sarif"
        assert shop.rehearse(shop.new, seeded, *FLAGS, *flags).exit_code == 0
        shards.append(shop.out)
    result = replayproof("merge", *shards, "--out", tmp_path / "all", "--json")
    (finding,) = (finding for finding in result.json["findings"] if finding["id"] == accepted)
    assert (result.exit_code, result.json["counts"]["blocked"]) == (0, 0)
    assert (finding["accepted"], finding["reason"], finding["count"]) == (True, "Finance knows.", 3)
    assert (finding["thread_id"], (tmp_path / "all" / finding["history"]).is_file()) == ("first-a", True)
    assert result.json["unmatched_acceptances"] == ["0badc0de"]
    assert "Apart from 1 accepted finding" in result.stderr
    assert "The acceptance of 0badc0de matches no finding." in result.stderr
    assert "<b>Accepted.</b> Finance knows." in (tmp_path / "all/report.html").read_text()
    assert "<failure" not in (tmp_path / "all/junit.xml").read_text()
    results = [
        found
        for file in tmp_path.glob("*.sarif")
        for found in json.loads(file.read_text())["runs"][0]["results"]
    ]
    assert {found["level"] for found in results if found["ruleId"] == "effects-differ"} == {"note"}
    assert replayproof("verify", tmp_path / "all").exit_code == 0


def test_rewording_every_sentence_changes_no_digest_and_no_id(shop, seeded, blocked, monkeypatch, tmp_path):
    (shop.new / "replayproof.toml").unlink(missing_ok=True)
    reword(monkeypatch)
    old, effects = f"{shop.old}/app.py:graph", ["call:bank.transfer"]
    given = AppOptions(db=str(seeded), old=old, answers=[True], rejections=[False], effects=effects)
    (finding,) = audit(f"{shop.new}/app.py:graph", given, out=tmp_path / "out").findings
    before, out = blocked
    assert (MARK in finding.summary, finding.id) == (True, before.json["findings"][0]["id"])
    assert open_run(tmp_path / "out").manifest.digest == open_run(out).manifest.digest
