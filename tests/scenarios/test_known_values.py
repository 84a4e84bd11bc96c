"""The whole catalogue on the default and the latest lock, on SQLite and PostgreSQL."""

import re

import pytest

from replayproof.catalogue import select
from support import ROOT, receipts, replayproof
from support.postgres import require_postgres

pytestmark = pytest.mark.slow

DEFAULT, LATEST = "default", "latest.lock"
SQLITE, POSTGRES = "sqlite", "postgres-async"
IMPORTS = "sqlite_store_can_be_imported"  # Its remedy is another environment.
# Each scenario's hazardous observations on the default and on the latest lock. Empty means that it holds.
CHANGES = {
    "subgraph_goes_on_after_its_router_fails": ({}, {"payments": 0}),
    "next_names_the_node_at_its_second_question": ({"next at the second question": []}, {}),
    "bare_answer_to_two_subgraph_questions_is_refused": ({"a bare answer raises": None}, {}),
    "delta_fork_holds_nothing_of_the_other_branch": (
        {"reloaded": ["one", "re: one", "two", "three", "re: three"]},
        {},
    ),
    "finished_task_in_a_subgraph_is_reused": ({"charges": 2}, {}),
    "finished_branch_in_a_subgraph_is_reused": ({"reservations": 2}, {}),
    "two_questions_in_one_node_have_different_ids": ({"ids differ": False}, {}),
    "delta_writes_keep_their_order_on_reload": ({"same order": False}, {}),
    "set_of_tuples_comes_back_unchanged": ({"set of tuples": None}, {"set of tuples": [["ann", "admin"]]}),
    "question_of_a_wrapped_tool_is_asked": ({"questions": []}, {}),
    "replay_before_a_question_takes_a_new_answer": ({}, {}),
    "replay_from_inside_a_subgraph_continues_there": ({"replayed": ["fetch", "draft"]},) * 2,
    "answered_branch_is_no_longer_listed": ({"listed": ["Finance?", "Legal?"]}, {}),
    "last_open_question_takes_a_bare_answer": ({"it raises": "RuntimeError"}, {}),
    "cached_node_runs_again_after_it_fails": ({"refunds": 0}, {}),
    "cached_node_takes_its_answer": ({"the answer, or what is raised": "IndexError"}, {}),
    "delta_write_is_stored_once_under_exit_durability": ({"reloaded": "0aab"}, {}),
    "finished_branch_of_a_subgraph_keeps_its_answers": ({"asked at the end": ["Finance?"]}, {}),
    "finished_branch_is_booked_once_under_exit_durability": (
        {"entries": ["yes to book", "yes to book", "yes and yes"]},
        {},
    ),
}
# Measured with plain scripts on both locks. If one of these holds, its scenario has stopped looking.
ALWAYS_HAZARDS = """
    answer_of_none_is_delivered answer_of_an_empty_dict_is_delivered answer_with_an_unknown_id_is_refused
    continuing_leaves_the_second_question_open third_question_is_asked_after_mixed_answers
    answer_delivered_twice_leaves_the_next_question_open new_answer_to_an_old_checkpoint_is_used
    run_goes_on_after_its_router_fails edit_while_a_branch_waits_keeps_its_finished_sibling
    tuple_comes_back_unchanged counter_comes_back_unchanged deque_keeps_its_bound time_keeps_its_zone
    strict_mode_gives_a_model_or_an_error negative_limit_means_the_same_on_every_store
    filter_key_with_a_space_works_on_every_store
    kill_before_the_first_checkpoint_loses_the_run answer_outlives_a_kill_after_the_payment
    answer_outlives_a_kill_inside_its_node later_rejection_overrides_a_saved_approval
    sending_the_input_again_duplicates_state
    two_approvals_at_once_pay_twice approval_and_rejection_at_once_both_act late_reviewer_is_silently_ignored
    lost_file_makes_a_resume_start_over file_cut_within_its_last_page_goes_unnoticed
    log_cut_short_turns_back_time copy_without_its_log_pays_twice file_deleted_while_open_saves_nothing
    unwritable_store_fails_only_after_paying store_locked_by_another_writer_pays_once
    refund_is_paid_although_its_claimer_dies
    answer_reaches_its_tool_whichever_is_quicker chat_goes_on_after_an_unanswered_tool_call
    argument_changed_by_a_task_survives_the_wait node_with_a_retry_policy_pays_once second_turn_asks_again
    branches_of_unequal_length_pay_once breakpoint_on_the_paying_node_holds_the_payment
    edit_at_a_breakpoint_keeps_the_goto_target letter_that_was_approved_is_the_one_sent
    new_input_over_a_waiting_workflow_is_asked_about
    answer_outlives_a_breakpoint_in_a_called_subgraph answered_subgraph_at_a_breakpoint_lists_no_question
    called_subgraph_acts_once_under_exit_durability called_subgraph_keeps_its_answer_under_exit_durability
    continuing_leaves_a_subgraphs_next_question_open retried_node_keeps_its_answer
    edit_after_a_fan_out_does_not_send_again question_beside_a_stopped_subgraph_takes_a_bare_answer
    two_turns_at_once_are_both_kept later_turn_gets_its_own_result goto_takes_the_place_of_a_fixed_edge
    question_keeps_its_id_after_an_edit answer_by_id_is_taken_after_a_refused_one
    fork_of_a_chat_turns_back_a_subgraphs_own_memory
    waiting_subgraph_keeps_its_place_when_its_parent_is_edited
"""
# Hazards whose remedy is proven by another case: its scenario, and its parameters.
REMEDY_IS_ANOTHER_CASE = {
    "effect_before_interrupt_fires_twice": ("effect_in_an_earlier_node_fires_once", {}),
    "kill_after_an_effect_repeats_it": ("stable_key_sends_once_across_a_kill", {}),
    "killed_at_step_seven_continues_there": ("killed_at_step_seven_continues_there", {"durability": "sync"}),
    "answer_outlives_a_kill_after_the_payment": (
        "answer_outlives_a_kill_after_the_payment",
        {"durability": "sync"},
    ),
    "two_approvals_at_once_pay_twice": ("claim_makes_two_reviewers_pay_once", {}),
    "approval_and_rejection_at_once_both_act": ("claim_makes_two_reviewers_pay_once", {}),
}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    require_postgres()
    run = tmp_path_factory.mktemp("catalogue") / "run"
    locks = ("--env", "default", "--env", ROOT / "locks/latest.lock")
    result = replayproof("run", *locks, "--store", SQLITE, "--store", POSTGRES, "--out", run)
    assert result.exit_code == 0, result.output
    return receipts(run)


def on(cases, lock, store):
    return [
        each for each in cases if (each["run"]["environments"], each["inputs"]["store"]) == ([lock], store)
    ]


def proves_a_remedy(case):
    remedies = {each["verdict"] for each in case["findings"] if each["check"].startswith("remedy: ")}
    return case["verdict"] == "holds" or remedies == {"holds"}


def test_each_receipt_names_its_database(cases):
    for store, name in ((SQLITE, "SQLite"), (POSTGRES, "PostgreSQL")):
        (server,) = {
            " ".join(each["run"]["servers"]) for each in on(cases, DEFAULT, store) if each["run"]["processes"]
        }
        assert re.match(rf"{name} \d+\.\d+", server)


def test_every_scenario_of_the_tag_is_pinned():
    assert {scenario.name for scenario in select(["releases"])} == set(CHANGES)


@pytest.mark.parametrize("scenario", CHANGES)
def test_each_lock_shows_its_known_values(cases, scenario):
    for lock, known in zip((DEFAULT, LATEST), CHANGES[scenario], strict=True):
        (found,) = (
            each["findings"] for each in on(cases, lock, SQLITE) if each["inputs"]["scenario"] == scenario
        )
        assert {each["check"]: each["observed"] for each in found if each["verdict"] != "holds"} == known, (
            lock
        )


@pytest.mark.parametrize("lock", [DEFAULT, LATEST])
def test_known_hazards_are_still_found(cases, lock):
    found = {each["inputs"]["scenario"] for each in on(cases, lock, SQLITE) if each["verdict"] == "hazard"}
    assert set(ALWAYS_HAZARDS.split()) - found == set()


@pytest.mark.parametrize("lock", [DEFAULT, LATEST])
def test_a_cancelled_request_pays_twice_on_an_async_store(cases, lock):
    verdicts = {each["inputs"]["scenario"]: each["verdict"] for each in on(cases, lock, POSTGRES)}
    assert verdicts["cancelled_request_pays_once"] == "hazard"


@pytest.mark.parametrize("store", [SQLITE, POSTGRES])
@pytest.mark.parametrize("lock", [DEFAULT, LATEST])
def test_a_check_proves_the_remedy_of_each_hazard(cases, lock, store):
    mine = on(cases, lock, store)
    proofs = [
        (each["inputs"]["scenario"], each["inputs"]["parameters"]) for each in mine if proves_a_remedy(each)
    ]
    hazards = [each for each in mine if each["verdict"] == "hazard" and each["about"]["topic"] != "drift"]
    assert hazards
    unproven = [each["inputs"]["scenario"] for each in hazards if not proves_a_remedy(each)]
    assert {name for name in unproven if REMEDY_IS_ANOTHER_CASE.get(name) not in proofs} <= {IMPORTS}


def test_adding_orjson_brings_the_sqlite_store_back(tmp_path):
    options = ("--env", ROOT / "locks/latest.lock", "--with", "orjson", "--store", SQLITE)
    result = replayproof("run", "long_term_memory", *options, "--out", tmp_path / "run")
    verdicts = {each["inputs"]["scenario"]: each["verdict"] for each in receipts(tmp_path / "run")}
    assert (result.exit_code, verdicts[IMPORTS]) == (0, "holds")
    assert "not-applicable" not in verdicts.values()
