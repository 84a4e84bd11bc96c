"""Archives that released formats wrote. They are never made again: every later release must read them.

For a new format, add `samples/format-N.zip` and its digest:

    replayproof run kill_after_an_effect_repeats_it denial_ends_the_run_without_the_effect \\
        --store memory --store sqlite --out reports/sample
    replayproof archive reports/sample -o tests/receipts/samples/format-N.zip

The samples of a comparison and a bisection are about toy packages, and were packed with `--compress`.
So were those of checks, audits and a migration, which are about small refund apps, and that of a search.
"""

import json
import shutil
from pathlib import Path

import pytest

from receipts.made_up import edit_json, replayproof
from replayproof.model import audit
from replayproof.model.bisection import BISECTION_SCHEMA
from replayproof.model.check import CHECK_SCHEMA
from replayproof.model.comparison import COMPARISON_SCHEMA
from replayproof.model.digests import sha256
from replayproof.model.manifest import MANIFEST_SCHEMA
from replayproof.model.migration import MIGRATION_SCHEMA
from replayproof.model.receipt import RECEIPT_SCHEMA
from replayproof.receipts import open_run
from support.schemas import validator

SAMPLES = Path(__file__).with_name("samples")
DIGESTS = {"format-1.zip": "3348c8d6e8631b400ff31c9fdb23d06b806eaf94ea848b3073b5c0f6d5fff833"}
HEADLINES = {"comparison-1.zip": "1 scenario worse.", "bisection-1.zip": "3 changes from widget 2 to 7."}
OF_AN_APP = {
    "check-1.zip": (
        "dfa9b43478434e0e0e8cb252f3fed3c3ebcf94b60c6f9b90aa7eeec07aff170b",
        ["3 cases violated", "fired again\nCause: A node runs again", "LangGraph does not lock a thread"],
    ),
    "audit-1.zip": (
        "2e933dda04f2a506cc58fe8edfc9e4ef8940014a61426fc8f5366c891e9d68b3",
        ["would harm 2 of 2 unfinished threads", "call:post.pay fires 0 times", "order-7"],
    ),
    "check-2.zip": (
        "70cc540776f380a4f918d7fce7d2d95ba7ed6806be2c57749f34bb6dfcfa4df2",
        ["1 violation and 2 hazards", "app.py:15", "Which answer gates which call", "a2e8379b"],
    ),
    "audit-1-every-thread.zip": (
        "1611e5b3855ee2e879c01095cca42c737aac729bfce2b5fe6e55fc80e0b5ed76",
        ["would harm 1 of 1 unfinished thread", "rehearsal-answer-ignored", "lists/question-removed-1.txt"],
    ),
    "audit-2.zip": (
        "3eacac0ff21dfb598ef0156ec01d222ca6e4a86c1d6a306ab8442beb6623e808",
        ["would harm 3 of 3 unfinished threads", "232cc5aa", "What happens to", "bank.transfer is called"],
    ),
    "migration-1.zip": (
        "1a29621a7aee416076452f579091f5d0b9b8c9decbed6a683bfb60219a60ba12",
        [
            "Moved 1 thread to the new code, and refused 2",
            "desk/review",
            "questions.jsonl",
            "raises ValueError",
        ],
    ),
}


def test_the_current_formats_have_a_sample():
    runs = [open_run(SAMPLES / name) for name in DIGESTS]
    assert MANIFEST_SCHEMA in {run.manifest.schema for run in runs}
    assert RECEIPT_SCHEMA in {receipt.schema for run in runs for receipt in run.receipts()}
    conclusions = (open_run(SAMPLES / name).read(f"{name.partition('-')[0]}.json") for name in HEADLINES)
    assert {COMPARISON_SCHEMA, BISECTION_SCHEMA} <= {json.loads(one)["schema"] for one in conclusions}
    assert json.loads(open_run(SAMPLES / "check-2.zip").read("check.json"))["schema"] == CHECK_SCHEMA
    assert json.loads(open_run(SAMPLES / "audit-2.zip").read("audit.json"))["schema"] == audit.SCHEMA
    assert (
        json.loads(open_run(SAMPLES / "migration-1.zip").read("migration.json"))["schema"] == MIGRATION_SCHEMA
    )


@pytest.mark.parametrize("name", DIGESTS)
def test_a_sample_still_verifies_renders_and_packs_to_the_same_bytes(name, tmp_path):
    verified = replayproof("verify", SAMPLES / name, "--digest", DIGESTS[name])
    assert verified.exit_code == 0, verified.output
    assert replayproof("report", SAMPLES / name, "--out", tmp_path).exit_code == 0
    assert "known hazards in 1 case" in (tmp_path / "report.html").read_text()
    assert replayproof("archive", SAMPLES / name, "-o", tmp_path / name).exit_code == 0
    assert (tmp_path / name).read_bytes() == (SAMPLES / name).read_bytes()


@pytest.mark.parametrize("name", HEADLINES)
def test_a_conclusion_still_renders_and_a_newer_one_is_refused_by_name(name, tmp_path):
    run, file = tmp_path / "run", f"{name.partition('-')[0]}.json"
    shutil.unpack_archive(SAMPLES / name, run)
    assert replayproof("report", run).exit_code == 0
    assert HEADLINES[name] in (run / "report.html").read_text()

    edit_json(run / file, lambda document: document.update(schema=f"{document['schema']}9"))
    listed = {file: sha256((run / file).read_bytes())}
    edit_json(run / "manifest.json", lambda manifest: manifest["files"].update(listed))
    refused = replayproof("report", run)
    assert (refused.exit_code, '9" is newer than' in refused.stderr) == (2, True)


@pytest.mark.parametrize("name", OF_AN_APP)
def test_a_sample_about_an_app_still_verifies_renders_and_compares(name, tmp_path):
    sample, (digest, phrases) = SAMPLES / name, OF_AN_APP[name]
    verified = replayproof("verify", sample, "--digest", digest)
    assert verified.exit_code == 0, verified.output
    assert replayproof("report", sample, "--out", tmp_path / "pages").exit_code == 0
    page = (tmp_path / "pages/report.html").read_text()
    assert [phrase for phrase in phrases if phrase not in page] == []
    assert "<failure" in (tmp_path / "pages/junit.xml").read_text()
    compared = replayproof("compare", sample, sample, "--out", tmp_path / "comparison")
    assert compared.exit_code == 0
    assert f"No change in {len(open_run(sample).manifest.receipts)} cases." in compared.stdout


def test_a_sample_of_a_search_still_verifies_and_renders_with_its_script(tmp_path):
    sample, digest = (
        SAMPLES / "exploration-1.zip",
        "8c3c73999428c14df37be7b31a0bdae90eea8e296ab67cd9e03ae8af047e136a",
    )
    assert replayproof("verify", sample, "--digest", digest).exit_code == 0
    assert replayproof("report", sample, "--out", tmp_path).exit_code == 0
    assert "1 new fault in 25 call sequences" in (tmp_path / "report.html").read_text()
    summary = json.loads(open_run(sample).read("explore.json"))
    validator("exploration").validate(summary)
    assert (tmp_path / "run-1" / summary["findings"][0]["script"]).is_file()


@pytest.mark.parametrize(
    "sample",
    [*HEADLINES, "audit-1.zip", "audit-1-every-thread.zip", "audit-2.zip", "check-2.zip", "migration-1.zip"],
)
def test_a_saved_conclusion_fits_its_schema_and_a_damaged_one_does_not(sample):
    name = sample.partition("-")[0]
    document, schema = json.loads(open_run(SAMPLES / sample).read(f"{name}.json")), validator(name)
    schema.validate(document)
    assert [key for key in document if schema.is_valid(document | {key: [[]]})] == []
    assert not schema.is_valid(document | {"schema": "replayproof/other/1"})


@pytest.mark.slow
@pytest.mark.parametrize("name", DIGESTS)
def test_a_sample_is_still_reproduced(name):
    verified = replayproof("verify", SAMPLES / name, "--rerun")
    assert verified.exit_code == 0, verified.output
    assert "reproduced here" in verified.stdout
