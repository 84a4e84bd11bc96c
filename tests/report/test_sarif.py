"""Findings as SARIF, and the two commands that write it."""

import json

import msgspec
import pytest
from markdown_it import MarkdownIt

from replayproof.apps.graph_line import graph_line
from replayproof.apps.project import locate
from replayproof.model.finding import Finding
from replayproof.report.job_summary import job_summary
from replayproof.report.sarif import write_sarif
from support import replayproof, write

TWICE = Finding(
    id="a2e8379b",
    code="effect-repeated",
    verdict="violated",
    where="app.py:2",
    summary="it pays twice",
    cause="Why.",
    remedy="How.",
    seen_in=[],
)
APP = """
    from typing import TypedDict

    from langgraph.graph import START, StateGraph
    from langgraph.types import interrupt

    class State(TypedDict):
        order: int

    def pay(order): ...

    def review(state):
        pay(state["order"])
        interrupt("Pay?")

    graph = StateGraph(State).add_node(review).add_edge(START, "review")
"""


def run_of(file):
    log = json.loads(file.read_bytes())
    assert log["version"] == "2.1.0"
    (run,) = log["runs"]
    return run


def place(result):
    (location,) = (each["physicalLocation"] for each in result["locations"])
    return location["artifactLocation"]["uri"], location["region"]["startLine"]


@pytest.fixture
def project(tmp_path):
    (tmp_path / ".git").write_text("gitdir: elsewhere")
    return write(tmp_path / "my café", {"app.py": "def review():\n    pay('é')\n"})


def written(project, *findings, errors=()):
    write_sarif(project / "out/found.sarif", "check", findings, project, errors)
    return run_of(project / "out/found.sarif")


def test_a_result_has_all_that_github_requires(project):
    run = written(
        project, TWICE, msgspec.structs.replace(TWICE, id="2", code="answer-lost", verdict="hazard")
    )
    rules, first = run["tool"]["driver"]["rules"], run["results"][0]
    assert [rules[each["ruleIndex"]]["id"] for each in run["results"]] == ["effect-repeated", "answer-lost"]
    assert all(
        each[part]["text"] for each in rules for part in ("shortDescription", "fullDescription", "help")
    )
    assert [each["level"] for each in run["results"]] == ["error", "warning"]
    assert first["message"]["text"].startswith("it pays twice.\nCause: Why.\nRemedy: How.")
    assert first["partialFingerprints"] == {"findingId/v1": "a2e8379b"}
    assert place(first) == ("my%20caf%C3%A9/app.py", 2)
    region = first["locations"][0]["physicalLocation"]["region"]
    assert (region["endLine"], region["startColumn"], region["endColumn"]) == (2, 5, 13)


def test_an_accepted_finding_is_listed_and_fails_nothing(project):
    accepted, other = written(project, msgspec.structs.replace(TWICE, accepted=True), TWICE)["results"]
    assert (accepted["level"], accepted["suppressions"][0]["status"]) == ("note", "accepted")
    assert other["suppressions"] == []


def test_a_run_that_could_not_judge_is_no_all_clear(project):
    assert written(project)["invocations"][0]["executionSuccessful"]
    (invocation,) = written(project, errors=["It never asks."])["invocations"]
    assert not invocation["executionSuccessful"]
    assert invocation["toolExecutionNotifications"][0]["message"]["text"] == "It never asks."


def test_a_jobs_summary_tells_each_finding_and_error_and_keeps_users_text_as_text():
    marked_up = msgspec.structs.replace(TWICE, id="2", summary="<img src=x> [a](b)\n# c", accepted=True)
    html = MarkdownIt().render(job_summary("check", "1 violation", [TWICE, marked_up], ["It *never* asks."]))
    assert "<strong>violated</strong> at <code>app.py:2</code>: it pays twice" in html
    assert "<strong>accepted</strong> at <code>app.py:2</code>: &lt;img src=x&gt; [a](b)\\n# c" in html
    assert (html.count("How."), "It *never* asks." in html) == (1, True)


def test_users_text_is_no_placeholder_and_no_link(project):
    (result,) = written(project, msgspec.structs.replace(TWICE, summary="{0} at [a](https://b)"))["results"]
    assert result["message"]["text"].startswith("{{0}} at [a] (https://b).")


def test_a_graph_is_found_on_the_line_that_last_binds_it(tmp_path, monkeypatch):
    flow = "graph = 1\ngraph: int = 2\ndef made():\n    graph = 3\nfrom other import built as taken\n"
    monkeypatch.chdir(
        write(tmp_path, {"pyproject.toml": "", "src/shop/__init__.py": "", "src/shop/flow.py": flow})
    )
    names = ("src/shop/flow.py:graph", "shop.flow:made", "shop.flow:taken")
    assert [graph_line(locate(each)) for each in names] == [f"src/shop/flow.py:{line}" for line in (2, 3, 5)]


@pytest.mark.parametrize("command", ["check", "audit"])
def test_a_file_of_the_user_is_not_replaced(project, command):
    result = replayproof(command, "app.py:graph", "--sarif", "app.py", cwd=project)
    assert (result.exit_code, "is no SARIF file" in result.stderr) == (2, True)
    assert "def review" in (project / "app.py").read_text()


@pytest.mark.slow
def test_a_check_puts_its_finding_on_the_line_of_the_call(project, tmp_path):
    write(project, {"app.py": APP, "replayproof.toml": 'skip = ["kills", "races", "streams", "failures"]'})
    written(project, TWICE)  # An earlier run's file gives way.
    given = ("--input", '{"order": 7}', "--answer", "true", "--effect", "call:app.pay:ungated", "--json")
    job = write(tmp_path, {"summary.md": "An earlier line.\n"}) / "summary.md"
    given += ("--sarif", "out/found.sarif")
    result = replayproof("check", "app.py:graph", *given, cwd=project, env={"GITHUB_STEP_SUMMARY": str(job)})
    assert result.exit_code == 1, result.output
    results = run_of(project / "out/found.sarif")["results"]
    assert [each["partialFingerprints"]["findingId/v1"] for each in results] == [
        each["id"] for each in result.json["findings"]
    ]
    assert (results[0]["ruleId"], place(results[0])) == ("effect-repeated", ("my%20caf%C3%A9/app.py", 12))
    assert "--sarif" not in result.json["findings"][0]["replay"]
    assert job.read_text().startswith("An earlier line.\n### replayproof check")
    assert all(finding["id"] in job.read_text() for finding in result.json["findings"])
