"""The real command, on whole projects."""

import json
import signal
import subprocess
import sys

import pytest

from support import ROOT, receipts, replayproof, write
from support.postgres import require_postgres

APP = """
    from typing import TypedDict

    from langgraph.graph import START, StateGraph
    from langgraph.types import interrupt

    from . import bank


    class State(TypedDict, total=False):
        order: int
        answers: list


    def review(state):
        return {"answers": [interrupt("Pay?")]}


    def settle(state):
        if state["answers"] == [True]:
            bank.pay(state["order"])


    graph = StateGraph(State).add_sequence([review, settle]).add_edge(START, "review")
"""
PROJECT = {
    "src/shop/__init__.py": "",
    "src/shop/flow.py": APP,
    "src/shop/bank.py": "import os\n\nTOKEN = os.environ['BANK_TOKEN']\n\ndef pay(order): ...\n",
    "langgraph.json": '{"graphs": {"refunds": "./src/shop/flow.py:graph"}, "env": ".env"}',
    ".env": "BANK_TOKEN=hunter2-hunter2\nLANGSMITH_TRACING=true\n",
    "pyproject.toml": """
        [tool.replayproof]
        input = { order = 7 }
        answer = true
        reject = false
        effects = ["call:shop.bank.pay"]
    """,
}
QUICK = ("--skip", "kills", "--skip", "races", "--json")
slow = pytest.mark.slow


@pytest.fixture
def project(tmp_path):
    return write(tmp_path / "my café", PROJECT)


@slow
def test_a_project_is_checked_from_its_own_files_and_left_as_it_was(project, tmp_path):
    before, out = sorted(project.rglob("*")), tmp_path / "run"
    result = replayproof("check", f"{project}/langgraph.json#refunds", *QUICK, "--out", out)
    assert result.exit_code == 0, result.output
    assert "bundled lock" in result.stderr.splitlines()[0]
    assert "runs its nodes" in result.stderr
    assert json.loads((out / "manifest.json").read_text()).items() <= result.json.items()
    assert [(each["code"], each["where"]) for each in result.json["findings"]] == [
        ("effect-repeated", "src/shop/flow.py:20"),
        ("question-lost", "src/shop/flow.py:15"),
    ]
    assert {"src/shop/flow.py", "src/shop/bank.py"} <= set(receipts(out)[0]["inputs"]["sources"])
    saved = "".join(file.read_text() for file in out.rglob("*") if file.is_file())
    assert not [text for text in ("hunter2", tmp_path.name, "def settle") if text in saved]
    assert sorted(project.rglob("*")) == before


@slow
def test_the_terminal_tells_findings_at_once_and_ends_with_what_was_tested(project, tmp_path):
    skips = [f"--skip={kind}" for kind in ("kills", "streams", "edits", "forks", "delays", "turns")]
    out = tmp_path / "run"
    command = [
        sys.executable,
        "-m",
        "replayproof",
        "check",
        "langgraph.json",
        *skips,
        "--jobs=1",
        "--out",
        out,
    ]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True) as process:
        first = process.stdout.readline()
        process.send_signal(signal.SIGSTOP)  # So that the look at its folder cannot come late.
        had_ended = (out / "report.html").exists()
        process.send_signal(signal.SIGCONT)
        own, caller = process.stdout.read().split("Any graph shows these")
    assert ("[effect-repeated" in first, had_ended, process.returncode) == (True, False, 0)
    assert ("hazard:" in own, "lines of" in own, "not covered: The kills were skipped." in own) == (
        False,
        False,
        True,
    )
    assert ("[answers-conflict" in caller, "Cause:" in caller) == (True, False)
    assert caller.endswith("3 hazards. Tested: 1 question approved and 1 rejected; 1 effect seen.\n")


@slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--store", "memory"], "not durable"),
        (["--answer", "yes"], "--answer, line 1, column 1: not JSON"),
        (["--input", "@none.json"], "none.json"),
        (["--answer", "false"], "--reject is the same as --answer"),
        (["--effect", "pay"], "not an effect"),
    ],
)
def test_bad_usage_exits_2_and_writes_nothing(project, arguments, message):
    result = replayproof("check", "langgraph.json", *arguments, cwd=project)
    assert (result.exit_code, message in result.stderr) == (2, True), result.output
    assert not (project / "reports").exists()


@slow
def test_a_missing_variable_is_named_with_its_line_and_a_setup_can_supply_it(project):
    result = replayproof("check", "shop.flow:graph", *QUICK, cwd=project)
    assert result.exit_code == 2
    assert "(src/shop/bank.py, line 3): KeyError: 'BANK_TOKEN'" in result.stderr
    assert "--var NAME" in result.stderr
    write(project, {"fakes.py": "import os\n\ndef install():\n    os.environ['BANK_TOKEN'] = 'x'\n"})
    result = replayproof("check", "shop.flow:graph", "--setup", "fakes.py:install", *QUICK, cwd=project)
    assert result.exit_code == 0, result.output


@slow
def test_a_thread_crosses_two_environments_both_ways(project):
    result = replayproof(
        "check", "langgraph.json", "--env", "default", "--env", "1.2.16", *QUICK, cwd=project
    )
    assert result.exit_code == 0, result.output
    crossed = [each["environments"] for each in result.json["receipts"] if len(each["environments"]) == 2]
    assert sorted(crossed) == [["1.2.16", "default"], ["default", "1.2.16"]]


@slow
def test_an_environment_that_cannot_resume_the_other_is_violated(project):
    result = replayproof(
        "check", "langgraph.json", "--env", "0.2.76", "--env", "default", *QUICK, cwd=project
    )
    violated = [each["environments"] for each in result.json["receipts"] if each["verdict"] == "violated"]
    assert ["0.2.76", "default"] in violated, result.output


@slow
def test_postgres(project):
    require_postgres()
    result = replayproof("check", "langgraph.json", "--store", "postgres", *QUICK[:2], "--json", cwd=project)
    assert (result.exit_code, result.json["counts"]["hazard"]) == (0, 5), result.output
    assert "the_request_is_cancelled" in result.json["findings"][0]["seen_in"]


@slow
def test_the_example_agent_pays_once_whatever_happens(tmp_path):
    graph = f"{ROOT}/examples/agent/langgraph.json#support"
    result = replayproof("check", graph, "--json", "--out", tmp_path / "run")
    assert result.exit_code == 0, result.output
    assert {each["code"] for each in result.json["findings"]} == {
        "answers-conflict",
        "answer-lost",
        "question-lost",
        "turn-lost",
        "thread-jams",
    }
    kills = [
        each for receipt in receipts(tmp_path / "run") for each in receipt["findings"] if "point" in each
    ]
    assert len(kills) > 20
