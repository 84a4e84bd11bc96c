"""The scan's word on each edit in edits/, against what really resuming the thread does."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import replayproof
from support import ROOT

EDITS = Path(__file__).parent / "edits"
# Its lock has a later LangGraph, and LangChain for the edits to `create_agent`.
AGENT = str(ROOT / "examples" / "agent")
SLOW = pytest.mark.slow


@pytest.fixture(
    scope="module",
    params=[None, pytest.param("0.4.10", marks=SLOW), pytest.param(AGENT, marks=SLOW, id="agent")],
)
def edits(request, python_of, tmp_path_factory):
    return run(
        "truth.py", python_of(request.param, "langgraph-checkpoint-sqlite"), tmp_path_factory.mktemp("edits")
    )


def run(script, python, folder):
    # A folder with our package alone, so that the harness's own dependencies stay out of the environment.
    (folder / "replayproof").symlink_to(Path(replayproof.__file__).parent)
    command = [python, "-B", EDITS / script, folder]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": str(folder)}, stdout=subprocess.PIPE, check=True
    )
    return json.loads(done.stdout)


def blocking(reasons):
    return {code for status, code, _ in reasons if status == "blocked"}


def harmful(edits):
    return {name: seen for name, seen in edits.items() if seen["before"] != seen["after"]}


def test_resuming_shows_harm_for_exactly_the_edits_that_name_a_reason(edits):
    assert set(harmful(edits)) == {name for name, seen in edits.items() if seen["code"]}
    assert len(harmful(edits)) > 35
    assert not [name for name, seen in edits.items() if "Error" in seen["before"]]


def test_with_the_old_code_every_harmful_edit_is_caught_for_its_reason(edits):
    for name, seen in harmful(edits).items():
        wanted = ["warning" if seen["only_warns"] else "blocked", seen["code"]]
        assert wanted in [reason[:2] for reason in seen["with_old"]], (name, seen)


def test_without_the_old_code_only_edits_that_leave_no_trace_escape_a_block(edits):
    missed = {name for name, seen in harmful(edits).items() if seen["code"] not in blocking(seen["alone"])}
    assert missed == {name for name, seen in edits.items() if seen["needs_old"]}


def test_no_harmless_edit_is_blocked(edits):
    harmless = {name: seen for name, seen in edits.items() if name not in harmful(edits)}
    assert len(harmless) > 15
    assert not {name: seen for name, seen in harmless.items() if blocking(seen["alone"] + seen["with_old"])}


def test_unchanged_code_gets_not_even_a_warning(edits):
    assert not {name: seen["unchanged"] for name, seen in edits.items() if seen["unchanged"]}


def test_a_new_upstream_node_is_a_warning_and_a_mere_rename_is_not(edits):
    added, renamed = edits["add_a_node_before_the_wait"], edits["rename_both_neighbours"]
    assert [reason[:2] for reason in added["alone"] + added["with_old"]] == [
        ["warning", "node-never-ran"]
    ] * 2
    assert renamed["with_old"] == []


def test_a_rehearsals_copy_resumes_as_the_database_does(edits):
    assert not {name: seen for name, seen in edits.items() if seen["on_a_copy"] != seen["after"]}


@SLOW
def test_a_thread_cut_off_after_any_save_is_unfinished_and_suits_unchanged_code(python_of, tmp_path):
    seen = run("cuts.py", python_of(None, "langgraph-checkpoint-sqlite"), tmp_path)
    assert seen["cuts"] > 1000
    # Once a subgraph that a node calls has ended, the node holds a question that its source does not show.
    # Equal source cannot vouch for that. Which edits are cut just there depends on the order of saves.
    details = {detail for _, details in seen["objections"] for detail in details}
    assert [each for each in details if not each.startswith("the scan cannot see how")] == []


def test_what_the_scan_cannot_see_is_neither_blocked_nor_passed(python_of, tmp_path):
    seen = run("indirect.py", python_of(None, "langgraph-checkpoint-sqlite"), tmp_path)
    assert list(harmful(seen)) == ["swap_the_helper_in_a_table"]
    assert [reason[:2] for reason in seen["swap_the_helper_in_a_table"]["with_old"]] == [
        ["warning", "question-uncertain"]
    ]
    assert not [name for name, each in seen.items() if blocking(each["alone"] + each["with_old"])]
    assert (
        seen["log_in_one_of_twin_subgraphs"]["with_old"]
        == seen["keep_tools_with_fallbacks"]["with_old"]
        == []
    )
