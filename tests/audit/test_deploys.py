"""The rehearsal's word on each deploy in deploys/. One audit judges each thread against its own graph."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support import replayproof

pytestmark = pytest.mark.slow
ANSWERS = ["--answer", "true", "--reject", "false"]
EFFECTS = ["--effect", "call:ledger.pay", "--effect", "call:ledger.hold"]


class Deploys:
    def __init__(self, folder, python):
        self.folder, old = folder, shutil.copytree(Path(__file__).with_name("deploys"), folder / "old")
        seeding = [python, "-B", "seed.py", folder / "db.sqlite"]
        self.expected = json.loads(
            subprocess.run(seeding, cwd=old, check=True, stdout=subprocess.PIPE).stdout
        )
        (shutil.copytree(old, folder / "new") / "version.py").write_text("NEW = True\n")

    def audit(self, *flags, graph="", has_old=True):
        name = f"langgraph.json#{graph}" if graph else "langgraph.json"
        how = ["--db", "db.sqlite", "--json", *(["--old", f"old/{name}"] if has_old else [])]
        return replayproof("audit", f"new/{name}", *how, *flags, cwd=self.folder)


def gravest(thread):
    """The status of the rehearsal's gravest findings, and their codes."""
    own = [each for each in thread["reasons"] if each["code"].startswith("rehearsal-")]
    status = min((each["status"] for each in own), default="")
    codes = {each["code"].removeprefix("rehearsal-") for each in own if each["status"] == status}
    return status, codes


@pytest.fixture(scope="module")
def deploys(tmp_path_factory, python_of):
    return Deploys(tmp_path_factory.mktemp("deploys"), python_of())


@pytest.fixture(scope="module")
def audited(deploys):
    result = deploys.audit("--finished", *ANSWERS, *EFFECTS)
    assert result.exit_code == 1, result.stderr
    return result


@pytest.fixture(scope="module")
def told(audited):
    return {each["thread_id"]: each for each in audited.json["threads"]}


def test_each_harmful_deploy_is_blocked_for_its_reason_and_no_other_is(deploys, told):
    wrong = {}
    for thread, expected in deploys.expected.items():
        (status, codes), (due, *due_codes) = gravest(told[thread]), expected.split() or [""]
        if (
            status != due
            or not codes >= set(due_codes)
            or (told[thread]["status"] == "blocked") != (due == "blocked")
        ):
            wrong[thread] = expected, told[thread]["reasons"]
    assert wrong == {}
    assert all(each["rehearsed"] for each in told.values())


def test_one_harm_is_one_cause_and_what_follows_from_it_is_still_told(audited):
    (cause,) = (each for each in audited.json["causes"] if "questions_swapped/3" in each["sample_ids"])
    assert [each["code"] for each in (cause, *cause["symptoms"])] == [
        "rehearsal-answer-misdirected",
        "rehearsal-answer-misdirected",
        "rehearsal-effects-differ",
    ]
    assert f"In 1 thread: {cause['symptoms'][0]['detail']}" in audited.stderr


def test_a_difference_comes_with_its_exact_path_and_without_its_value(told):
    def paths(thread):
        return [path for each in told[f"{thread}/3"]["reasons"] for path in each.get("paths", ())]

    assert paths("greeting_reworded_under_a_finished_chat") == ["state.messages.1.content"]
    assert paths("stored_unit_changed") == ["arguments.cents", "state.cents"]
    assert paths("stored_word_renamed_for_a_minority") == ["state.sort"]
    assert "CHF" not in json.dumps(told)


def test_a_rehearsal_settles_what_the_scan_could_not_see(told):
    assert not [
        each for each in told["question_moved_to_a_helper/3"]["reasons"] if "question" in each["code"]
    ]


def test_with_nothing_given_guesses_block_no_harmless_deploy(deploys):
    found = {each["thread_id"]: each for each in deploys.audit("--finished").json["threads"]}
    harmful = {thread for thread, expected in deploys.expected.items() if expected.startswith("blocked")}
    blocked = {thread for thread, each in found.items() if each["status"] == "blocked"}
    assert blocked - harmful == set()
    missed = {thread.partition("/")[0]: gravest(found[thread])[1] for thread in harmful - blocked}
    assert missed == {
        # Only the user knows what callers send.
        "answer_becomes_a_dict": {"answer-format"},
        "only_a_word_approves": {"answer-format", "state-differs"},
        "any_answer_approves": {"answer-ignored", "state-differs"},
        # A fresh thread raises too, so the guess may be at fault. The thread is unproven.
        "rates_are_loaded_by_another_thread": {"raises"},
        # No effect is named, and the ledger is a plain function, so only its result can show.
        "new_argument_with_the_wrong_fallback": {"state-differs"},
        "other_amount_for_a_thread_that_kept_no_input": {"state-differs"},
        "stored_unit_changed": {"state-differs"},
        "stored_unit_changed_in_an_async_entrypoint": set(),
        "fee_on_an_amount_that_was_shown": {"question-differs"},
        "key_changed_under_a_call_before_the_question": set(),
        "call_moved_before_the_wait": set(),
        "call_moved_behind_the_wait": set(),
    }


def test_without_the_old_code_no_harmless_deploy_is_blocked(deploys):
    result = deploys.audit("--finished", *ANSWERS, *EFFECTS, has_old=False)
    harmful = {thread for thread, expected in deploys.expected.items() if expected.startswith("blocked")}
    found = {thread["thread_id"]: thread for thread in result.json["threads"]}
    blocked = {name for name, thread in found.items() if thread["status"] == "blocked"}
    assert blocked - harmful == set()
    assert {
        name: found[name]["reasons"]
        for name, due in deploys.expected.items()
        if not due and gravest(found[name])[0]
    } == {}
    assert {name.partition("/")[0]: gravest(found[name])[1] for name in harmful - blocked} == {
        "any_answer_approves": {"answer-ignored"},
        "only_a_word_approves": {"answer-ignored"},
        "new_argument_with_the_wrong_fallback": {"effects-differ"},
        "second_approval_depends_on_a_new_key": {"question-differs"},
        # This one source spells the old word too.
        "stored_word_renamed_for_a_minority": {"effects-differ"},
        # Only the old code tells what was done before the wait, and what a stored number means.
        "call_moved_before_the_wait": set(),
        "call_moved_behind_the_wait": set(),
        "key_changed_under_a_call_before_the_question": set(),
        "other_amount_for_a_thread_that_kept_no_input": set(),
        "stored_unit_changed_in_an_async_entrypoint": set(),
    }


def test_callers_may_change_their_answers_with_the_deploy(deploys):
    new = ["--answer", '{"approved": true}', "--reject", '{"approved": false}']
    result = deploys.audit(
        *new, "--old-answer", "true", "--old-reject", "false", *EFFECTS, graph="answer_becomes_a_dict"
    )
    assert (result.exit_code, result.json["counts"]["ok"]) == (0, 1)
