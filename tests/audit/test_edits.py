"""What a scan and a whole audit say of each edit in edits/, against what really resuming the thread does."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import replayproof
import support
from replayproof.findings.words import words_for
from replayproof.judging.faults import Fault

EDITS = Path(__file__).parent / "edits"
# Its lock has a later LangGraph, and LangChain for the edits to `create_agent`.
AGENT = str(support.ROOT / "examples" / "agent")
SLOW = pytest.mark.slow
OLD, EFFECT = ["--old", "old/langgraph.json"], ["--effect", "call:kit.record"]
ANSWERS = ["--answer", "true", "--reject", "false"]
OF_A_REHEARSAL = {"answer-ignored", "answer-misrouted", "effects-differ", "run-raises"}


@pytest.fixture(scope="module")
def corpus(python_of, tmp_path_factory):
    """The folder and the edits of an ENV. Each is made once."""
    made = {}

    def of(env):
        if env not in made:
            folder = tmp_path_factory.mktemp("edits")
            made[env] = folder, run("truth.py", python_of(env, "langgraph-checkpoint-sqlite"), folder)
        return made[env]

    return of


@pytest.fixture(
    params=[None, pytest.param("0.4.10", marks=SLOW), pytest.param(AGENT, marks=SLOW, id="agent")]
)
def edits(request, corpus):
    return corpus(request.param)[1]


def run(script, python, folder):
    # A folder with our package alone, so that the harness's own dependencies stay out of the environment.
    (folder / "replayproof").symlink_to(Path(replayproof.__file__).parent)
    command = [python, "-B", EDITS / script, folder]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": str(folder)}, stdout=subprocess.PIPE, check=True
    )
    return json.loads(done.stdout)


def audited(folder, names, *flags):
    """One audit of these edits' graphs. For each, its thread's status and the codes of its findings."""
    listed = {"dependencies": ["."], "graphs": {name: f"./graphs.py:{name}" for name in names}}
    for version in ("old", "new"):
        (folder / version / "langgraph.json").write_text(json.dumps(listed))
    chosen = [word for name in names for word in ("--thread", name)]
    result = support.replayproof(
        "audit", "new/langgraph.json", "--db", "db.sqlite", "--json", *chosen, *flags, cwd=folder
    )
    codes = {finding["id"]: finding["code"] for finding in result.json["findings"]}
    threads = {thread["thread_id"]: thread for thread in result.json["threads"] if thread["rehearsed"]}
    assert threads.keys() == set(names)
    return {
        name: (thread["status"], {codes[reason["finding"]] for reason in thread["reasons"]})
        for name, thread in threads.items()
    }


def harmful(edits):
    return {name: seen for name, seen in edits.items() if seen["before"] != seen["after"]}


def is_surely_blocked(faults):
    """No rehearsal overrules such a block."""
    return any(fault["verdict"] == "violated" and not fault["facts"].get("is_guess") for fault in faults)


def misjudged(edits, found):
    def is_right(seen, status, codes):
        if not seen["code"]:
            return status in ("ok", "warning")
        return status == ("warning" if seen["only_warns"] else "blocked") and seen["code"] in codes

    return {name: verdict for name, verdict in found.items() if not is_right(edits[name], *verdict)}


def test_resuming_shows_harm_for_exactly_the_edits_that_name_a_finding(edits):
    assert set(harmful(edits)) == {name for name, seen in edits.items() if seen["code"]}
    assert len(harmful(edits)) > 80
    assert not [name for name, seen in edits.items() if "Error" in seen["before"]]


def test_a_scan_with_the_old_code_names_each_harm_that_takes_no_rehearsal(edits):
    for name, seen in harmful(edits).items():
        assert seen["code"] in {*OF_A_REHEARSAL, *(fault["code"] for fault in seen["with_old"])}, (name, seen)


def test_a_scan_blocks_a_harmless_edit_only_by_a_guess_that_a_rehearsal_overrules(edits):
    harmless = {name: seen["alone"] + seen["with_old"] for name, seen in edits.items() if not seen["code"]}
    assert len(harmless) > 40
    blocked = {
        name for name, faults in harmless.items() if "violated" in {fault["verdict"] for fault in faults}
    }
    assert blocked == {"call_a_task_that_is_looked_up", "rename_a_key_that_is_only_logged"}
    assert not any(is_surely_blocked(harmless[name]) for name in blocked)


def test_unchanged_code_gets_not_even_a_warning(edits):
    assert not {name: seen["unchanged"] for name, seen in edits.items() if seen["unchanged"]}


def test_each_fault_of_a_scan_has_the_facts_that_its_words_need(edits):
    faults = [Fault(**fault) for seen in edits.values() for fault in seen["alone"] + seen["with_old"]]
    assert [fault for fault in faults if "{" in words_for(fault).summary] == []


def test_a_new_upstream_node_is_a_warning_and_a_mere_rename_is_not(edits):
    added, renamed = edits["add_a_node_before_the_wait"], edits["rename_both_neighbours"]
    found = [(fault["verdict"], fault["code"]) for fault in added["alone"] + added["with_old"]]
    assert found == [("hazard", "node-never-ran")] * 2
    assert renamed["with_old"] == []


def test_a_rehearsals_copy_resumes_as_the_database_does(edits):
    assert not {name: seen for name, seen in edits.items() if seen["on_a_copy"] != seen["after"]}


@SLOW
@pytest.mark.parametrize(
    "module", ["agents", "calls", "defaults", "indirect", "shapes", "state", "structure"]
)
def test_an_audit_finds_each_harmful_edit_for_its_reason_and_blocks_no_other(corpus, module):
    folder, edits = corpus(None)
    names = [name for name, seen in edits.items() if seen["module"] == module and not seen["is_repaired"]]
    assert misjudged(edits, audited(folder, names, *OLD, *EFFECT, *ANSWERS)) == {}


@SLOW
def test_an_audit_with_no_options_judges_the_edits_to_an_agents_middleware(corpus):
    folder, edits = corpus(AGENT)
    names = [name for name, seen in edits.items() if seen["module"] == "middleware"]
    assert misjudged(edits, audited(folder, names, *OLD, "--env", AGENT)) == {}


@SLOW
def test_without_the_old_code_only_edits_that_leave_no_sure_trace_are_misjudged(corpus):
    folder, edits = corpus(None)
    # A rehearsal matters where the scan is not sure. Of the harmless edits, those are the ones it warns of.
    names = [
        name
        for name, seen in edits.items()
        if (seen["code"] or seen["alone"] or seen["is_repaired"]) and not is_surely_blocked(seen["alone"])
    ]
    found = audited(folder, names, *EFFECT, *ANSWERS)
    passed = {name for name, (status, _) in found.items() if status != "blocked"}
    assert passed == {name for name in names if edits[name]["needs_old"] == bool(edits[name]["code"])}


@SLOW
def test_the_default_audit_blocks_each_harm_that_a_fresh_thread_is_spared_and_overrules_wrong_guesses(corpus):
    folder, edits = corpus(None)
    unsure = [name for name, seen in harmful(edits).items() if not is_surely_blocked(seen["with_old"])]
    harmless = ["call_a_task_that_is_looked_up", "call_the_same_task_once_more_last"]
    harmless += ["wrap_the_steps_ahead_in_a_subgraph"]
    found = audited(folder, [*unsure, *harmless], *OLD)
    warned = {name for name in unsure if edits[name]["only_warns"]}
    warned.add("hand_another_key_to_the_waiting_subgraph")  # Only a named effect's arguments show it.
    assert {name for name, (status, _) in found.items() if status != "blocked"} == {*warned, *harmless}
    assert {found[name][0] for name in warned} == {"warning"}
    due = {
        "move_a_finished_step_into_the_waiting_subgraph": "work-repeated",
        "move_a_step_into_the_waiting_subgraph_before_its_wait": "work-skipped",
        "rename_a_key_that_is_read_out_of_sight": "key-renamed",
        "stop_wrapping_finished_work_in_a_task": "task-changed",
    }
    assert {name: code for name, code in due.items() if code not in found[name][1]} == {}


@SLOW
def test_a_thread_cut_off_after_any_save_is_unfinished_and_suits_unchanged_code(python_of, tmp_path):
    seen = run("cuts.py", python_of(None, "langgraph-checkpoint-sqlite"), tmp_path)
    assert seen["cuts"] > 1000
    assert seen["objections"] == []
