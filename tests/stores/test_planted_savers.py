"""The catalogue is tested by savers that are known to be broken, and by one that is not."""

import re

import pytest

from replayproof.catalogue import select
from support import ROOT, receipts, replayproof

SAVERS = ROOT / "examples" / "savers"
HISTORY = "checkpoints_keep_their_order_parents_and_metadata"
WRITES = "pending_writes_come_back_whole_and_in_order"
SPECIAL = "special_writes_are_replaced_and_block_nothing"
THREADS = "look_alike_thread_ids_are_kept_apart"
DELETION = "delete_thread_removes_all_of_one_thread"
LITERALLY = "delete_thread_takes_its_id_literally"
EARLY = "writes_that_arrive_before_their_checkpoint_are_kept"
BINARY = "binary_and_long_values_come_back_unchanged"

# Each saver, with a scenario that catches it and words from the check that it violates.
CAUGHT_BY = {
    "NeverCommits": (HISTORY, "get_tuple returns the latest checkpoint"),
    "CommitsOnClose": ("saved_checkpoint_survives_a_kill", "the last checkpoint that put() saved"),
    "BuffersWrites": ("saved_writes_survive_a_kill", "whose pending writes were saved"),
    "DropsPendingWrites": (WRITES, "pending writes are all kept"),
    "FindsNothing": (HISTORY, "get_tuple returns the latest checkpoint"),
    "LosesValues": (HISTORY, "a channel that no later step wrote"),
    "ListsNothing": (HISTORY, "list returns every checkpoint"),
    "KeysWritesByChannel": (WRITES, "pending writes are all kept"),
    "SortsWritesAsText": (WRITES, "in order"),
    "KeepsTheFirstQuestion": (SPECIAL, "a second question replaces the first"),
    "IgnoresSpecialSlots": (SPECIAL, "a second question replaces the first"),
    "ForgetsParents": (HISTORY, "links to its parent"),
    "KeepsOnlyTheStep": (HISTORY, "metadata is kept"),
    "StoresOnlyChangedChannels": (HISTORY, "a channel that no later step wrote"),
    "StoresJson": (BINARY, "binary value in a checkpoint"),
    "CutsLongValues": (BINARY, "raises nothing"),
    "IgnoresNamespaces": ("subgraph_checkpoints_stay_in_their_namespace", "the parent's namespace"),
    "IgnoresCheckpointId": ("checkpoint_is_found_by_its_id_alone", "honours checkpoint_id"),
    "FoldsThreadCase": (THREADS, "differ by case"),
    "CutsThreadIds": (THREADS, "120th character"),
    "ListsOldestFirst": (HISTORY, "newest first"),
    "LimitsBeforeFiltering": ("list_honours_limit_before_and_filter", "the filter before the limit"),
    "ListsOnePage": (HISTORY, "list returns every checkpoint"),
    "DeleteLeavesWrites": (DELETION, "what delete_thread leaves"),
    "DeletesByPrefix": (DELETION, "spares the other thread"),
    "CachesReads": ("late_reviewer_is_silently_ignored", "not a cached one"),
    "FindsNoSubgraphs": ("subgraph_checkpoints_stay_in_their_namespace", "finds the subgraph's checkpoint"),
    "TakesZeroForNoLimit": ("limit_of_zero_lists_nothing", "limit=0"),
    "DropsATasksAnswers": ("questions_of_one_node_can_be_answered_by_id", "after both answers"),
    "DeletesByPattern": (LITERALLY, "lost by deleting an id with a wildcard"),
    "DeletesUpToAColon": (LITERALLY, "readable after deleting an id with a separator"),
    "OrdersByArrival": ("checkpoint_that_is_put_again_keeps_its_place", "retried late"),
    "SharesValuesBetweenForks": ("fork_leaves_the_values_of_the_other_branch", "do not share"),
    "RewritesAllWrites": ("writes_saved_at_the_same_moment_are_all_kept", "each kept once"),
    "WipesEarlyWrites": (EARLY, "a question that arrived before its checkpoint"),
    "RefusesEarlyWrites": (EARLY, "raises nothing"),
}
# A whole run for each would take too long. These lose the most, so a careless story would trip over them.
WHOLE_RUNS = [
    "NeverCommits",
    "CommitsOnClose",
    "DropsPendingWrites",
    "FindsNothing",
    "LosesValues",
    "ListsNothing",
    "IgnoresSpecialSlots",
    "IgnoresNamespaces",
    "IgnoresCheckpointId",
    "StoresOnlyChangedChannels",
    "FindsNoSubgraphs",
]
KILLED_BEFORE_ANY_SAVE = {
    "kill_before_the_first_checkpoint_loses_the_run",
    "killed_at_step_seven_continues_there",
}


def test_every_planted_saver_is_tested_by_a_scenario_of_the_default_run():
    planted = re.findall(r"^class (\w+)", (SAVERS / "planted_faults.py").read_text(), re.MULTILINE)
    assert set(planted) - {"Planted"} == set(CAUGHT_BY)
    assert {name for name, _ in CAUGHT_BY.values()} <= {scenario.name for scenario in select()}


@pytest.mark.parametrize("saver", CAUGHT_BY)
def test_a_planted_fault_violates_a_check_that_points_at_it(play, saver):
    scenario, words = CAUGHT_BY[saver]
    receipt = play(scenario, f"planted_faults.py:{saver}")
    assert any(words in each.check for each in receipt.findings if each.verdict == "violated"), (
        receipt.findings
    )


@pytest.mark.parametrize(
    "scenario",
    [
        "subgraph_checkpoints_stay_in_their_namespace",
        "parallel_runs_of_one_subgraph_keep_their_own_state",
        "subgraph_with_its_own_memory_keeps_it_for_each_thread",
        "writes_saved_at_the_same_moment_are_all_kept",
    ],
)
def test_a_saver_with_only_async_methods_is_not_blamed_for_that(play, scenario):
    assert play(scenario, "plain_saver.py:async_saver").verdict == "holds"


@pytest.mark.slow
def test_the_official_suite_passes_a_saver_that_never_commits_and_the_catalogue_does_not(tmp_path):
    store = f"{SAVERS}/planted_faults.py:NeverCommits"
    result = replayproof("run", "conformance", HISTORY, "--store", store, "--out", tmp_path / "run")
    assert result.exit_code == 1, result.output
    verdicts = {(each["about"]["topic"], each["verdict"]) for each in receipts(tmp_path / "run")}
    assert verdicts == {("conformance", "holds"), ("conformance", "not-applicable"), ("saver", "violated")}


@pytest.mark.slow
def test_a_failure_of_the_official_suite_is_a_violation(tmp_path):
    result = replayproof(
        "run", "conformance", "--store", f"{SAVERS}/planted_faults.py:ForgetsParents", cwd=tmp_path
    )
    assert result.exit_code == 1
    assert "test_put_parent_config passes" in result.output
    assert "AssertionError (line" in result.output
    assert "assert tup.parent_config is not None" in result.output


@pytest.mark.slow
@pytest.mark.parametrize("saver", WHOLE_RUNS)
def test_a_default_run_fails_a_planted_saver_and_no_story_trips_over_it(saver, tmp_path):
    result = replayproof("run", "--store", f"{SAVERS}/planted_faults.py:{saver}", "--out", tmp_path / "run")
    assert result.exit_code == 1, result.output  # A single error would make it 3.
    cases = receipts(tmp_path / "run")
    scenario, words = CAUGHT_BY[saver]
    (caught,) = (each["findings"] for each in cases if each["inputs"]["scenario"] == scenario)
    assert any(words in each["check"] for each in caught if each["verdict"] == "violated")
    if saver == "FindsNothing":
        passed = {each["inputs"]["scenario"] for each in cases if each["verdict"] in ("holds", "hazard")}
        assert passed == KILLED_BEFORE_ANY_SAVE


@pytest.mark.slow
@pytest.mark.parametrize("factory", ["saver", "async_saver"])
def test_a_default_run_passes_a_sound_saver(factory, tmp_path):
    result = replayproof("run", "--store", f"{SAVERS}/plain_saver.py:{factory}", cwd=tmp_path)
    assert result.exit_code == 0, result.output
