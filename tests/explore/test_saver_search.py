"""The model of the saver interface, against savers that are sound and savers that are not."""

import re
import types

import pytest

from replayproof.explore.savers import SAVERS
from replayproof.explore.savers.calls import THREADS, Calls, Get, Reopen
from replayproof.explore.savers.probing import is_missing, saver_abilities
from replayproof.explore.scripts import ScriptedSaver
from replayproof.explore.search import THE_STORE
from replayproof.explore.shrinking import shrunk
from replayproof.stores import BUILT_IN
from replayproof.wire.exploring import Evaluated
from support import ROOT

# Each planted saver, with a code that it must earn and the features that must be left after shrinking.
PLANTED = {
    "NeverCommits": ("checkpoint-lost", {"reopening"}),
    "DropsPendingWrites": ("writes-differ", {"put_writes"}),
    "SortsWritesAsText": ("writes-differ", {"put_writes"}),
    "KeepsTheFirstQuestion": ("writes-differ", {"put_writes", "a special channel"}),
    "ForgetsParents": ("checkpoint-differs", set()),
    "StoresOnlyChangedChannels": ("checkpoint-differs", set()),
    "SharesValuesBetweenForks": ("checkpoint-differs", set()),
    "IgnoresNamespaces": ("checkpoint-unexpected", {"a namespace"}),
    "FoldsThreadCase": ("checkpoint-unexpected", {THREADS["A"]}),
    "ListsOldestFirst": ("order-differs", {"list"}),
    "LimitsBeforeFiltering": ("checkpoint-lost", {"list", "filter", "limit"}),
    "ListsOnePage": ("checkpoint-lost", {"list", "a long history"}),
    "DeletesByPrefix": ("checkpoint-lost", {"delete_thread", THREADS["ab"]}),
    "DeletesByPattern": ("checkpoint-lost", {"delete_thread", THREADS["a*"]}),
    "DeletesUpToAColon": ("checkpoint-unexpected", {"delete_thread", THREADS["a:b"]}),
}
SUBTLE = re.findall(r"^class (\w+)\(Complete", (ROOT / "examples/savers/subtle_faults.py").read_text(), re.M)
FIRST_PLANNED = 100


@pytest.mark.parametrize("store", ["memory", "sqlite-async", "plain_saver.py:saver"])
def test_a_sound_saver_agrees_with_the_model(on_store, store):
    workers = on_store(store)
    for number in (*range(15), *range(FIRST_PLANNED, FIRST_PLANNED + 5)):
        assert SAVERS.play(SAVERS.case(workers, 0, number, switches=False), workers).faults == [], number


@pytest.mark.slow
@pytest.mark.parametrize("saver", PLANTED)
def test_a_planted_fault_is_found_and_shrinks_to_what_it_takes(on_store, saver):
    workers = on_store(f"planted_faults.py:{saver}")
    code, takes = PLANTED[saver]

    def shows(case):
        return next((fault for fault in SAVERS.play(case, workers).faults if fault.code == code), None)

    cases = (SAVERS.case(workers, 0, number, switches=False) for number in range(100))
    case, _ = shrunk(next(filter(shows, cases)), None, SAVERS.simpler, shows, 1500)
    assert takes | {THE_STORE} <= SAVERS.features(case) <= takes | {THE_STORE, THREADS["ab"]}
    assert len(case.calls) <= 4, case


@pytest.mark.slow
def test_a_sound_saver_with_every_optional_method_agrees_with_the_model(on_store):
    workers = on_store("subtle_faults.py:Complete")
    for number in range(FIRST_PLANNED, FIRST_PLANNED + 30):
        assert SAVERS.play(SAVERS.case(workers, 0, number, switches=False), workers).faults == [], number


@pytest.mark.slow
@pytest.mark.parametrize("saver", [name for name in SUBTLE if name != "ListsASubgraphsTasksById"])
def test_a_default_run_finds_a_fault_that_takes_three_conditions(on_store, saver):
    workers = on_store(f"subtle_faults.py:{saver}")
    cases = (
        SAVERS.case(workers, 0, number, switches=False) for number in range(FIRST_PLANNED, SAVERS.usual_cases)
    )
    fault = next(fault for case in cases for fault in SAVERS.play(case, workers).faults)
    assert fault.code != "saver-raises", fault


def test_only_the_optional_methods_that_a_saver_has_are_used(on_store):
    plain, complete = (
        saver_abilities(on_store(store), is_async=False)
        for store in ("plain_saver.py:saver", "subtle_faults.py:Complete")
    )
    assert plain == {"delete_thread", "task-paths"}
    assert complete - plain == {"keep_latest", "delete", "copy_thread", "delete_for_runs"}


@pytest.mark.parametrize(
    ("attribute", "missing"), [("prune", True), ("acopy_thread", True), ("cursor", False)]
)
def test_a_method_that_an_earlier_release_lacks_is_told_from_a_bug_inside_one(attribute, missing):
    raised = ["AttributeError", f"'Mine' object has no attribute '{attribute}'"]
    assert is_missing(Evaluated(raised=raised)) is missing


def test_the_sequences_cover_the_interface(on_store):
    workers = on_store("sqlite")
    used = set().union(
        *(SAVERS.features(SAVERS.case(workers, 0, each, switches=False)) for each in range(100))
    )
    assert used >= {
        *filter(None, THREADS.values()),
        "a retried put",
        "a retried put_writes",
        "a long history",
    }
    assert used >= {
        "filter",
        "before",
        "limit",
        "all namespaces",
        "delete_thread",
        "reopening",
        "a namespace",
    }


def test_a_script_is_valid_where_the_saver_is_reopened_before_any_call():
    case = Calls((Reopen(), Reopen(), Get("a")), is_async=False)
    replies = [Evaluated(), Evaluated(), Evaluated(raised=["OSError", "locked"])]
    played = SAVERS.play(case, types.SimpleNamespace(ask=lambda operation: replies))
    assert [fault.code for fault in played.faults] == ["saver-raises"]
    text = SAVERS.script(case, played, "", ScriptedSaver(BUILT_IN["sqlite"]))
    assert text.count("SqliteSaver.from_conn_string") == 3
    compile(text, "<script>", "exec")
