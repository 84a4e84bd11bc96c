"""Archives that released formats wrote. They are never made again: every later release must read them.

For a new format, add `samples/format-N.zip` and its digest:

    replayproof run kill_after_an_effect_repeats_it denial_ends_the_run_without_the_effect \\
        --store memory --store sqlite --out reports/sample
    replayproof archive reports/sample -o tests/receipts/samples/format-N.zip

The samples of a comparison and a bisection are about toy packages, and were packed with `--compress`.
"""

import json
import shutil
from pathlib import Path

import pytest

from receipts.made_up import edit_json, replayproof
from replayproof.commands.bisect.bisection import BISECTION_SCHEMA
from replayproof.commands.compare.comparison import COMPARISON_SCHEMA
from replayproof.model.digests import sha256
from replayproof.model.manifest import MANIFEST_SCHEMA
from replayproof.model.receipt import RECEIPT_SCHEMA
from replayproof.receipts import open_run

SAMPLES = Path(__file__).with_name("samples")
DIGESTS = {"format-1.zip": "3348c8d6e8631b400ff31c9fdb23d06b806eaf94ea848b3073b5c0f6d5fff833"}
HEADLINES = {"comparison-1.zip": "1 scenario worse.", "bisection-1.zip": "3 changes from widget 2 to 7."}


def test_the_current_formats_have_a_sample():
    runs = [open_run(SAMPLES / name) for name in DIGESTS]
    assert MANIFEST_SCHEMA in {run.manifest.schema for run in runs}
    assert RECEIPT_SCHEMA in {receipt.schema for run in runs for receipt in run.receipts()}
    conclusions = (open_run(SAMPLES / name).read(f"{name.partition('-')[0]}.json") for name in HEADLINES)
    assert {COMPARISON_SCHEMA, BISECTION_SCHEMA} <= {json.loads(one)["schema"] for one in conclusions}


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


@pytest.mark.slow
@pytest.mark.parametrize("name", DIGESTS)
def test_a_sample_is_still_reproduced(name):
    verified = replayproof("verify", SAMPLES / name, "--rerun")
    assert verified.exit_code == 0, verified.output
    assert "reproduced here" in verified.stdout
