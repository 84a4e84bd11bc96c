import json
import re
import tracemalloc
from xml.etree import ElementTree

import pytest
from junitparser import JUnitXml
from msgspec.structs import replace

from receipts.made_up import (
    ERROR,
    HAZARD,
    HOLDS,
    NOT_APPLICABLE,
    VIOLATED,
    case,
    edit_json,
    replayproof,
    save,
    three_cases,
)
from replayproof.model.manifest import Shard
from replayproof.model.receipt import Event
from replayproof.model.verdicts import Judgement, judge
from replayproof.report import shown, shown_pair, write_reports
from replayproof.report.run.timeline import timeline


def title(folder):
    return re.search("<title>(.*) · replayproof", (folder / "report.html").read_text())[1]


def suite(folder):
    (only,) = JUnitXml.fromfile(str(folder / "junit.xml"))
    return only


def contents(run):
    return {name: run.read(name) for name in run.names()}


@pytest.mark.parametrize(
    ("findings", "fields", "said", "is_green"),
    [
        ([HOLDS, NOT_APPLICABLE], {}, "Every check that ran holds", True),
        ([HOLDS, HAZARD], {}, "No violation, but known hazards in 1 case", True),
        ([HOLDS], {"shard": Shard(1, 3)}, "Every check that ran in shard 1 of 3 holds", True),
        ([HOLDS, VIOLATED], {}, "1 case violated", False),
        ([HOLDS, ERROR], {}, "1 case could not be judged", False),
        ([HOLDS], {"partial": True, "planned": 2}, "Incomplete run: no conclusion can be drawn", False),
        ([HOLDS], {"planned": 2}, "Incomplete run: no conclusion can be drawn", False),
        ([VIOLATED], {"partial": True, "planned": 2}, "Incomplete run: 1 case violated", False),
        ([NOT_APPLICABLE], {}, "Nothing was judged", False),
        ([], {}, "Nothing was judged", False),
    ],
)
def test_neither_report_reassures_without_cause(tmp_path, findings, fields, said, is_green):
    cases = [case(f"case_{at}", finding) for at, finding in enumerate(findings)]
    write_reports(save(tmp_path, cases, **fields), tmp_path)
    assert title(tmp_path) == said
    assert (suite(tmp_path).failures + suite(tmp_path).errors == 0) == is_green


def test_junit_has_each_verdict_and_keeps_markup_as_text(tmp_path):
    markup = "]]></failure><x a='\"'>&\x00\x1b\uffff"
    cases = [
        *three_cases(),
        case("late", ERROR),
        case("lacks", NOT_APPLICABLE),
        case(markup, judge(markup, 1, 2)),
    ]
    write_reports(save(tmp_path, cases), tmp_path)
    read = suite(tmp_path)
    assert (read.tests, read.failures, read.errors, read.skipped) == (6, 2, 1, 1)
    results = [[type(result).__name__ for result in test.result] for test in read]
    assert results == [[], [], ["Failure"], ["Error"], ["Skipped"], ["Failure"]]
    _, hazard, violated, *_, marked_up = read
    assert HAZARD.hazard.remedy in hazard.system_out
    assert violated.result[0].message == "violated: amount: wanted [7], observed (7,)"
    assert marked_up.name == "]]></failure><x a='\"'>&\\x00\\x1b\\uffff[sqlite, 1.2.12]"


def test_junit_counts_skips_only_where_its_schema_has_them(tmp_path):
    write_reports(save(tmp_path, [case("fine", HOLDS), case("idle", NOT_APPLICABLE)]), tmp_path)
    suites = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert (set(suites.attrib), suites[0].get("skipped")) == ({"tests", "failures", "errors", "time"}, "1")


def test_rendering_again_gives_the_same_files_and_needs_only_receipts(tmp_path):
    run = save(tmp_path, three_cases())
    write_reports(run, tmp_path)
    for name in run.manifest.files:
        (tmp_path / name).unlink()
    before = contents(run)
    (tmp_path / "report.html").unlink()
    assert replayproof("report", tmp_path).exit_code == 0
    assert contents(run) == before
    assert str(tmp_path).encode() not in before["report.html"] + before["junit.xml"]


def test_several_runs_are_rendered_elsewhere_and_namesakes_kept_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = save(tmp_path / "first", three_cases())
    newer_python = replace(first.manifest.environments[0], python="3.13.5")
    second = save(tmp_path / "second", three_cases(), environments=[newer_python])
    before = contents(first), contents(second)
    html = tmp_path / json.loads(replayproof("report", "first", "second", "--json").stdout)["report"]
    assert html.parent.parent == tmp_path / "reports"
    assert '<th scope="col">1.2.12</th><th scope="col">1.2.12 (run 2)</th>' in html.read_text()
    assert replayproof("report", "first", "--out", "second").exit_code == 2
    assert (contents(first), contents(second)) == before


@pytest.mark.parametrize(("store", "heading"), [("postgres", "by store"), ("sqlite", "by release")])
def test_a_driver_for_another_store_does_not_make_another_release(tmp_path, store, heading):
    first = save(tmp_path / "first", [case("pays_once", HOLDS)])
    plain = first.manifest.environments[0]
    with_driver = replace(plain, pins=plain.pins | {"psycopg": "3.2"})
    second = save(tmp_path / "second", [case("pays_once", HOLDS, store=store)], environments=[with_driver])
    assert f"Scenarios {heading}" in write_reports(first, tmp_path / "both", others=[second]).read_text()


def test_a_run_on_servers_does_not_call_them_stores(tmp_path):
    run = save(tmp_path, [case("pays_once", HOLDS, store=server) for server in ("fastapi", "ag-ui")])
    page = write_reports(run, tmp_path).read_text()
    assert "What survives on which server" in page
    assert "Scenarios by server" in page


def test_a_report_that_the_manifest_lists_is_evidence_and_stays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = save(tmp_path / "run", three_cases())
    (run.path / "report.html").write_text("listed")
    edit_json(
        run.path / "manifest.json", lambda manifest: manifest["files"].update({"report.html": "0" * 64})
    )
    assert "Report: reports/" in replayproof("report", run.path).stdout
    assert run.read("report.html") == b"listed"


@pytest.mark.parametrize("harm", ["edited", "deleted", "cut short"])
def test_harmed_receipts_cannot_be_rendered_into_good_news(tmp_path, harm):
    run = save(tmp_path, [case("fine", HOLDS), case("bad", VIOLATED)])
    file = tmp_path / run.manifest.receipts[1].file
    file.write_text(file.read_text().replace("violated", "holds") if harm == "edited" else "{")
    if harm == "deleted":
        file.unlink()
    write_reports(run, tmp_path)
    assert title(tmp_path) == "This evidence fails verification"
    assert replayproof("report", tmp_path).exit_code == 1
    assert (title(tmp_path), suite(tmp_path).errors) == ("This evidence fails verification", 1)


@pytest.mark.parametrize("kind", ["compare", "bisect", "check", "audit"])
def test_other_kinds_of_run_say_what_they_are(tmp_path, kind):
    bare = case("plain_script", HOLDS, store="none", processes=[], events=[], graph=None)
    html = write_reports(save(tmp_path, [bare], kind=kind), tmp_path).read_text()
    assert re.search(f'class="lede">1 scenario on no store[^<]*{kind[:5]}', html)


def test_a_long_value_is_cut_around_its_difference():
    want, observed = shown_pair([0] * 5000 + [1, 0], [0] * 5000 + [2, 0], 40)
    assert ("0, 1, 0]" in want, "0, 2, 0]" in observed, len(want) < 80) == (True, True, True)
    assert shown({"$tuple": 5}) == '{"$tuple": 5}'


def test_a_long_timeline_says_how_much_it_leaves_out():
    usual = case("any", HOLDS).run
    events = [Event(at, at % 2, "node", "step") for at in range(1000)]
    run = replace(usual, processes=usual.processes * 20, events=events, events_left_out=5)
    told = timeline(run)
    assert sum(len(turn.steps) for turn in told.turns) + told.events_left_out == 1005
    assert len(told.lanes) + told.processes_left_out == 40
    assert min(told.events_left_out, told.processes_left_out) > 5


def test_memory_does_not_follow_the_size_of_the_receipts(tmp_path):
    checks = [Judgement(f"check {at}", "x" * 500, "x" * 500, "holds") for at in range(20)]

    def peak(cases):
        run = save(tmp_path / str(cases), (case(f"case_{at}", *checks) for at in range(cases)))
        tracemalloc.start()
        write_reports(run, run.path)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(150) < 2 * peak(15)


@pytest.mark.parametrize("verdict", ["hazard", "violated"])
def test_a_finding_with_a_code_and_no_cause_reads_as_plain_lines(verdict, tmp_path):
    facts = ["call:bank.pay", "twice in <settle>"]
    found = Judgement("no effect repeats", facts, [], verdict, code="effect-repeated")
    save(tmp_path, [case("race", found)], kind="check")
    assert replayproof("report", tmp_path).exit_code == 0
    assert "call:bank.pay\ntwice in &lt;settle&gt;" in (tmp_path / "report.html").read_text()
    assert "call:bank.pay\ntwice in &lt;settle&gt;" in (tmp_path / "junit.xml").read_text()
