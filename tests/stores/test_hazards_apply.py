"""A hazard excuses a bad value only where its cause applies."""

import pytest

from replayproof.catalogue import select
from replayproof.runner.cases import Case
from replayproof.stores import parse_stores
from support import ROOT, receipts, replayproof, write

BY_ID = "questions_of_one_node_can_be_answered_by_id"
REPEATS_THE_FIRST_ANSWER = """
    from planted_faults import Planted

    class Saver(Planted):
        def load(self, key):
            saved = super().load(key)
            for _, channel, value in saved.pending_writes:
                if channel == "__resume__" and value == ["A"]:
                    value.append("A")
            return saved
"""


def observed(receipt, verdict):
    return {each.check: each.observed for each in receipt.findings if each.verdict == verdict}


def test_a_hazard_that_this_release_lacks_does_not_excuse_a_saver(play):
    receipt = play(BY_ID, "planted_faults.py:DropsATasksAnswers")
    # The very value that the story declares for LangGraph 0.5.
    assert observed(receipt, "violated") == {"after both answers": {"answers": [], "waiting": ["Notify?"]}}
    assert [each.hazard for each in receipt.findings if each.hazard] == []


@pytest.mark.parametrize("factory", ["saver", "async_saver"])
def test_a_hazard_that_this_release_has_is_not_blamed_on_a_saver(play, factory):
    receipt = play("finished_task_in_a_subgraph_is_reused", f"plain_saver.py:{factory}")
    assert (receipt.verdict, observed(receipt, "hazard")) == ("hazard", {"charges": 2})


def test_the_hazard_of_a_rollback_does_not_apply_within_one_environment(bench, tmp_path):
    savers = {
        name: (ROOT / "examples/savers" / name).read_text()
        for name in ("plain_saver.py", "planted_faults.py")
    }
    write(tmp_path, savers | {"mine.py": REPEATS_THE_FIRST_ANSWER})
    (store,) = parse_stores([f"{tmp_path}/mine.py:Saver"])
    case = Case(*select(["second_answer_by_id_reaches_its_question"]), tuple(bench.locks), store)
    (evidence,) = bench.run([case])
    assert observed(evidence.receipt, "violated")["answers"] == ["A", "A"]


def test_a_file_cut_within_its_last_page_sends_a_damaged_letter(play):
    receipt = play("file_cut_within_its_last_page_goes_unnoticed", "sqlite")
    assert (receipt.verdict, observed(receipt, "hazard")) == ("hazard", {"damaged letters sent": 1})


def test_a_locked_store_pays_twice_unless_saves_are_waited_for(play):
    receipt = play("store_locked_by_another_writer_pays_once", "sqlite")
    assert (receipt.verdict, observed(receipt, "hazard")) == ("hazard", {"payments": 2})
    assert observed(receipt, "holds")['remedy: payments under "sync"'] == 1


@pytest.mark.parametrize(
    "killed", ["before its answer is saved", "after its answer is saved", "before paying"]
)
def test_a_dead_claimer_pays_nothing_until_its_decision_is_sent_again(play, killed):
    receipt = play("refund_is_paid_although_its_claimer_dies", "sqlite", killed=killed)
    assert (receipt.verdict, observed(receipt, "hazard")) == ("hazard", {"payments": 0})


@pytest.mark.slow
def test_the_order_that_the_latest_interface_demands_is_not_excused_there(tmp_path):
    stores = ("plain_saver.py:saver", "planted_faults.py:BuffersWrites")  # The second drops each task's path.
    options = [part for store in stores for part in ("--store", f"{ROOT}/examples/savers/{store}")]
    options += ["--env", ROOT / "locks/latest.lock", "--out", tmp_path / "run"]
    replayproof("run", "delta_writes_keep_their_order_on_reload", *options)
    verdicts = {each["inputs"]["store"]: each["verdict"] for each in receipts(tmp_path / "run")}
    assert [verdicts[store] for store in stores] == ["holds", "violated"]
