import json
import shutil
import subprocess
import sys

import pytest

from receipts.made_up import HOLDS, STORY_FILE, case, edit_json, replayproof, save, three_cases
from replayproof.model.digests import case_digest, run_digest, sha256
from replayproof.model.manifest import Shard
from replayproof.model.verdicts import count
from replayproof.receipts import open_run
from replayproof.receipts.seal import SEALS
from replayproof.report import write_reports
from replayproof.verify import verify

FAILING = "receipts/loses_a_type-sqlite-1.2.12.json"
LOCK = "locks/1.2.12.lock"


@pytest.fixture
def path(tmp_path):
    run = save(tmp_path / "run", three_cases(), seals=SEALS)
    write_reports(run, run.path)
    return run.path


def problems(path, **options):
    return verify(open_run(path), **options).problems


def rehash(path, *, digests=False):
    """What someone does who hides an edit."""

    def update(manifest):
        manifest["files"] = {name: sha256((path / name).read_bytes()) for name in manifest["files"]}
        for entry in manifest["receipts"]:
            file = path / entry["file"]
            if digests:
                edit_json(file, lambda r: r.update(digest=case_digest(r["inputs"], r["findings"])))
            receipt = json.loads(file.read_text())
            entry.update(
                sha256=sha256(file.read_bytes()), digest=receipt["digest"], verdict=receipt["verdict"]
            )
        manifest["digest"] = run_digest(entry["digest"] for entry in manifest["receipts"])
        manifest["counts"] = count(entry["verdict"] for entry in manifest["receipts"])

    edit_json(path / "manifest.json", update)
    edit_json(path / "manifest.json", lambda manifest: manifest.pop("seals"))
    for name in ("report.html", "junit.xml"):
        (path / name).unlink()


def test_intact_evidence_passes_whatever_its_verdicts_and_says_what_that_proves(path):
    verified = replayproof("verify", path)
    assert verified.exit_code == 0
    for said in ("consistent", "Not proved", "Not evidence: junit.xml, report.html", "1 violated"):
        assert said in verified.stdout


@pytest.mark.parametrize("name", [FAILING, LOCK, STORY_FILE])
@pytest.mark.parametrize("harm", ["edited", "missing", "extra"])
def test_an_edited_missing_or_extra_file_is_named(path, name, harm):
    content = (path / name).read_bytes()
    if harm == "missing":
        (path / name).unlink()
    else:
        name += ".old" if harm == "extra" else ""
        (path / name).write_bytes(content + b" ")
    verified = replayproof("verify", path, "--json")
    (problem,) = json.loads(verified.stdout)["problems"]
    assert problem.startswith(f"{name}: {harm}")
    assert (verified.exit_code, json.loads(verified.stdout)["proved"]) == (1, [])


@pytest.mark.parametrize(
    ("change", "digests", "cause"),
    [
        (lambda r: r["findings"][0].update(observed=8), False, "digest is not"),
        (lambda r: r["findings"][0].update(unknown="field"), False, "digest is not"),
        (lambda r: r["findings"][0].update(observed=2**60), False, "no RFC 8785 form"),
        (lambda r: r.update(verdict="holds"), False, 'findings make it "violated"'),
        (lambda r: r.update(findings=[], verdict="holds"), True, 'findings make it "error"'),
        (
            lambda r: (r.update(verdict="holds"), r["findings"][0].update(verdict="holds")),
            True,
            "another value",
        ),
        (lambda r: (r.update(verdict="hazard"), r["findings"][0].update(verdict="hazard")), True, "no cause"),
        (lambda r: r["inputs"].update(store="postgres"), True, 'another "store"'),
        (lambda r: r["inputs"]["environments"][0].update(pins={}), True, "its pins"),
        (lambda r: r["inputs"]["sources"].update({"graph.py": "f" * 64}), True, "does not list"),
        (lambda r: r.pop("run"), False, "missing required field"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_rehashed_receipt_still_has_to_agree_with_itself_and_the_manifest(path, change, digests, cause):
    edit_json(path / FAILING, change)
    rehash(path, digests=digests)
    (problem,) = problems(path)
    assert problem.startswith(FAILING)
    assert cause in problem


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m: m["counts"].update(violated=0), "its counts"),
        (lambda m: m.update(digest="0" * 64), "its digest"),
        (lambda m: m.update(planned=4), "claims a whole run"),
        (lambda m: m.update(planned=2), "only 2 cases were planned"),
        (lambda m: m["receipts"].append(m["receipts"][0]), "2 times"),
        (lambda m: m["receipts"][2].update(verdict="holds"), 'another "verdict"'),
        (lambda m: m["environments"][0]["pins"].update(langgraph="1.3.6"), "its pins"),
        (lambda m: m["files"].pop(LOCK), "the lock of"),
        (lambda m: m.update(kind="audit"), "does not list audit.json"),
        (lambda m: m.update(kind="check"), "does not list check.json"),
        (lambda m: m.update(kind="other"), "no command writes"),
        (lambda m: m["files"].update({"audit.json": "0" * 64}), "but it lists audit.json"),
        (lambda m: m["environments"][0].update(python="3.13.0"), "ran on 3.11.2"),
        (lambda m: m.update(started="2020-01-01T00:00:00Z"), "another manifest"),
        (lambda m: m.pop("seals"), "another manifest"),
        (lambda m: m["files"].update({"../outside": "0" * 64}), "../outside: missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_edited_manifest_is_caught(path, change, cause):
    edit_json(path / "manifest.json", change)
    assert cause in "\n".join(problems(path))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (STORY_FILE, "other()\n", "ran another"),
        (LOCK, "langgraph==1.3.6\n", "does not pin langgraph==1.2.12"),
        (LOCK, "langgraph==1.2.12\nextra==1.0 \\\n  --hash=sha256:00\n", "pins extra==1.0"),
    ],
)
def test_a_rehashed_source_or_lock_is_not_the_one_that_ran(path, name, content, cause):
    (path / name).write_text(content)
    rehash(path)
    assert cause in problems(path)[0]


def test_only_a_digest_held_elsewhere_catches_a_thorough_forgery(path):
    held = open_run(path).manifest.digest
    assert verify(open_run(path), digest=f"sha256:{held.upper()}").proved == ["consistent", "same-digest"]
    edit_json(path / FAILING, lambda r: r.update(verdict="holds"))
    edit_json(path / FAILING, lambda r: r["findings"][0].update(observed=[7], verdict="holds"))
    rehash(path, digests=True)
    assert problems(path) == []
    caught = replayproof("verify", path, "--digest", held)
    assert caught.exit_code == 1
    assert f"not {held}" in caught.stdout


@pytest.mark.parametrize("digest", ["", "abc123", "z" * 64])
def test_less_than_a_whole_digest_is_refused(path, digest):
    assert replayproof("verify", path, "--digest", digest).exit_code == 2


def test_a_newer_receipt_is_refused_by_name_and_not_called_damaged(path):
    edit_json(path / FAILING, lambda receipt: receipt.update(schema="replayproof/receipt/2"))
    rehash(path)
    refused = replayproof("verify", path)
    assert refused.exit_code == 2
    assert '"replayproof/receipt/2" is newer' in refused.stderr


@pytest.mark.parametrize("name", ["report.html", "junit.xml"])
def test_an_edited_foreign_or_missing_report_fails_until_it_is_rendered_again(path, tmp_path, name):
    other = save(tmp_path / "other", [case("pays_once", HOLDS)])
    write_reports(other, other.path)
    alike = save(tmp_path / "alike", three_cases(), seals=SEALS, started="2026-02-03T04:05:06Z")
    write_reports(alike, alike.path)
    assert alike.manifest.digest == open_run(path).manifest.digest
    edited = (path / name).read_bytes().replace(b"violated", b"holds   ")
    swapped = (path / ({"report.html", "junit.xml"} - {name}).pop()).read_bytes()
    for content in (edited, other.read(name), alike.read(name), swapped, b""):
        (path / name).write_bytes(content)
        assert [problem.split(":")[0] for problem in problems(path)] == [name]
    (path / name).unlink()
    assert problems(path) == [f"{name}: missing; `replayproof report` renders it again"]
    assert problems(path, needs_reports=False) == []
    assert replayproof("report", path).exit_code == 0
    assert problems(path) == []


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"partial": True, "planned": 5}, "partial run: its manifest lists only 3 of 5"),
        ({"shard": Shard(1, 2)}, "shard 1 of 2"),
    ],
)
def test_part_of_a_run_never_reads_as_whole(tmp_path, fields, said):
    write_reports(save(tmp_path, three_cases(), **fields), tmp_path)
    first, second, *_ = replayproof("verify", tmp_path).stdout.splitlines()
    assert said in first
    assert second == "Proved of that part:"


def test_a_file_name_cannot_drive_the_terminal(path):
    shutil.copy(path / FAILING, path / "receipts/\x1b[2J\nall is well")
    assert "receipts/\\x1b[2J\\nall is well: extra" in replayproof("verify", path).stdout


def test_a_run_that_fails_verification_is_not_executed(path):
    (path / STORY_FILE).write_text("raise SystemExit(0)")
    refused = replayproof("verify", path, "--rerun")
    assert refused.exit_code == 1
    assert "Not running it again" in refused.stderr


def test_verify_loads_nothing_that_renders_or_runs(path):
    command = [sys.executable, "-X", "importtime", "-m", "replayproof", "verify", path]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "replayproof.verify" in loaded
    assert not loaded & {"jinja2", "packaging", "replayproof.runner", "replayproof.receipts.zip_files"}
