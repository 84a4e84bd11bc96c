import json
import os
import re
import shutil
import zipfile

import pytest

from receipts.made_up import (
    ERROR,
    HAZARD,
    HOLDS,
    NOT_APPLICABLE,
    VIOLATED,
    case,
    replayproof,
    save,
    three_cases,
)
from replayproof.model.digests import sha256
from replayproof.model.manifest import Shard
from replayproof.receipts.archive import write_archive
from replayproof.report import write_reports


@pytest.fixture
def run(tmp_path):
    saved = save(tmp_path / "run.1", three_cases())
    write_reports(saved, saved.path)
    return saved


def test_the_same_run_gives_the_same_bytes(run, tmp_path):
    copy = shutil.copytree(run.path, tmp_path / "elsewhere")
    for path in copy.rglob("*"):
        os.utime(path, (10**9, 10**9))
        path.chmod(0o700)
    (copy / ".DS_Store").write_text("clutter")
    assert "Left out" in replayproof("archive", copy).stderr
    assert replayproof("archive", run.path).exit_code == replayproof("archive", run.path).exit_code == 0
    assert replayproof("archive", tmp_path / "run.1.zip", "-o", tmp_path / "again.zip").exit_code == 0
    assert len({(tmp_path / name).read_bytes() for name in ("run.1.zip", "elsewhere.zip", "again.zip")}) == 1
    assert zipfile.ZipFile(tmp_path / "again.zip").namelist() == run.names()


def test_verify_and_report_take_the_archive_as_it_is(run, tmp_path):
    archive = json.loads(replayproof("archive", run.path, "--json").stdout)
    assert replayproof("verify", archive["archive"], "--digest", archive["digest"]).exit_code == 0
    assert replayproof("report", archive["archive"], "--out", tmp_path / "out").exit_code == 0
    assert (tmp_path / "out/junit.xml").read_bytes() == run.read("junit.xml")
    from_the_zip, own = (
        re.sub(r"run-1/|<span data-path=.*?</span>|<!-- replayproof seal .*", "", page.decode())
        for page in ((tmp_path / "out/report.html").read_bytes(), run.read("report.html"))
    )
    assert from_the_zip == own, "Only the way to the evidence may differ."


def test_a_compressed_archive_is_smaller_repeatable_and_holds_the_same(run, tmp_path):
    plain, small, again = (tmp_path / f"{name}.zip" for name in ("plain", "small", "again"))
    replayproof("archive", run.path, "-o", plain)
    replayproof("archive", run.path, "-o", small, "--compress")
    replayproof("archive", plain, "-o", again, "--compress")
    assert small.stat().st_size < plain.stat().st_size / 2
    assert small.read_bytes() == again.read_bytes()
    assert replayproof("verify", small, "--digest", run.manifest.digest).exit_code == 0


def test_a_run_that_fails_verification_is_not_packed(run, tmp_path):
    (run.path / run.manifest.receipts[0].file).unlink()
    assert replayproof("archive", run.path).exit_code == 1
    assert list(tmp_path.iterdir()) == [run.path]


def test_an_archive_replaces_nothing_and_stays_out_of_its_run(run, tmp_path):
    (tmp_path / "run.1.zip").write_text("an earlier archive")
    assert replayproof("archive", run.path).exit_code == 2
    assert replayproof("archive", run.path, "-o", run.path / "receipts/a.zip").exit_code == 2
    assert (tmp_path / "run.1.zip").read_text() == "an earlier archive"
    assert len(list(tmp_path.iterdir())) == 2


def test_the_statement_of_another_archive_is_not_replaced_and_nothing_is_written(run, tmp_path):
    assert replayproof("archive", run.path, "-o", tmp_path / "b").exit_code == 0
    earlier = (tmp_path / "b.intoto.json").read_bytes()
    refused = replayproof("archive", run.path, "-o", tmp_path / "b.zip")
    assert (refused.exit_code, "b.intoto.json exists" in refused.stderr) == (2, True)
    assert (tmp_path / "b.intoto.json").read_bytes() == earlier
    assert sorted(each.name for each in tmp_path.iterdir()) == ["b", "b.intoto.json", "run.1"]


def test_the_statement_is_about_the_zip_and_names_each_case(run):
    archive = write_archive(run)
    statement = json.loads(archive.statement.read_text())
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert statement["predicateType"] == "https://in-toto.io/attestation/test-result/v0.1"
    (subject,) = statement["subject"]
    assert (subject["name"], subject["digest"]) == (
        "run.1.zip",
        {"sha256": sha256(archive.path.read_bytes())},
    )
    predicate = statement["predicate"]
    assert {
        item["name"]: item["digest"]["sha256"] for item in predicate["configuration"]
    } == run.manifest.files
    named = [predicate[key] for key in ("passedTests", "warnedTests", "failedTests")]
    assert named == [[entry.case] for entry in run.manifest.receipts]


@pytest.mark.parametrize(
    ("finding", "fields", "result"),
    [
        (HOLDS, {}, "PASSED"),
        (HAZARD, {}, "WARNED"),
        (HOLDS, {"shard": Shard(1, 2)}, "WARNED"),
        (VIOLATED, {}, "FAILED"),
        (ERROR, {}, "FAILED"),
        (NOT_APPLICABLE, {}, "FAILED"),
        (HOLDS, {"partial": True, "planned": 2}, "FAILED"),
    ],
)
def test_only_a_whole_run_that_holds_has_passed(tmp_path, finding, fields, result):
    archive = write_archive(save(tmp_path / "run", [case("one", finding)], **fields))
    assert json.loads(archive.statement.read_text())["predicate"]["result"] == result
