"""The whole command, on a toy package from an index on loopback."""

import re

import pytest

from environments.toy_index import ToyIndex, use_index
from support import replayproof, write
from support.schemas import validator

PRINTS = {"1": "good", "2": "good", "3": "bad", "4": "bad", "5": "bad", "6": "good", "7": "bad", "8": "bad"}


@pytest.fixture
def bisect(monkeypatch, tmp_path):
    index = ToyIndex()
    for version in ("1", "2"):
        index.publish("base", version, "2025-01-01")
    for version, word in PRINTS.items():
        needs = ["base>=2" if version == "4" else "base"]
        index.publish("widget", version, "2025-01-02", needs, f"WORD = {word!r}", yanked=version == "3")
    use_index(index, monkeypatch, tmp_path / "cache")

    def bisect(script, *arguments):
        write(tmp_path, {"repro.py": script, "held.txt": "base==1\nwidget==1"})
        fixed = ["--script", "repro.py", "--package", "widget", "--env", "held.txt", "--json", "--out", "out"]
        return replayproof("bisect", *fixed, *arguments, cwd=tmp_path)

    yield bisect
    index.stop()


def boundaries(result):
    return [(change["before"], change["after"], change["cause"]) for change in result.json["changes"]]


@pytest.mark.slow
def test_every_shows_a_fault_come_and_go_and_lists_what_it_skipped(bisect, tmp_path):
    result = bisect("import widget; print(widget.WORD)", "--from", "2", "--to", "7", "--every")
    assert result.exit_code == 0
    assert boundaries(result) == [("2", "5", "widget==5"), ("5", "6", "widget==6"), ("6", "7", "widget==7")]
    assert result.json["changes"][0]["also_suspect"] == ["widget==3", "widget==4"]
    assert (result.json["tested"], result.json["skipped"]) == (["2", "5", "6", "7"], ["3", "4"])
    assert result.json["changes"][0]["packages"] == [{"name": "widget", "old": "2", "new": "5"}]
    validator("bisection").validate(result.json)
    assert "-good\n+bad" in (tmp_path / "out/report.html").read_text()
    assert re.search(r"uv run .*locks/.*repro.py", (tmp_path / "out/cases.html").read_text())
    assert "base>=2" in result.json["skipped_because"]["4"]
    assert replayproof("verify", tmp_path / "out", "--digest", result.json["digest"]).exit_code == 0


def test_an_exit_code_is_an_observation_and_yanked_releases_can_be_tried(bisect):
    script = "import widget; assert widget.WORD == 'good'"
    result = bisect(script, "--from", "1", "--to", "5", "--with-yanked", "--fail-on", "change")
    assert (result.exit_code, boundaries(result)) == (1, [("2", "3", "widget==3")])


def test_no_change_is_an_answer_but_a_script_that_always_fails_is_pointed_out(bisect):
    result = bisect("import absent", "--from", "1", "--to", "latest")
    assert (result.exit_code, boundaries(result), result.json["tested"]) == (0, [], ["1", "8"])
    assert "fails at both ends: ModuleNotFoundError" in result.stderr


@pytest.mark.parametrize(
    ("script", "ends", "exit_code", "told"),
    [
        ("import uuid; print(uuid.uuid4())", "1 2", 2, "varies between two runs on widget 1: stdout was"),
        ("", "4 5", 3, "widget 4 cannot be an end"),
        ("", "5 1", 2, "must be an earlier release"),
    ],
)
def test_what_has_no_answer_is_refused(bisect, script, ends, exit_code, told):
    first, last = ends.split()
    result = bisect(script, "--from", first, "--to", last)
    assert (result.exit_code, result.stdout) == (exit_code, "")
    assert told in result.stderr
