import runpy

import pytest

from replayproof.catalogue import select
from replayproof.runner import Options, Workbench, locks_for, plan
from replayproof.stores import parse_stores
from support import ROOT
from support.postgres import require_postgres

EDGES = "run_recovers_from_a_kill_at_every_point"
may_repeat = runpy.run_path(ROOT / "scenarios" / "sweep" / "saved_work.py")["may_repeat"]


def observed(receipt, check):
    return {each.point: each.observed for each in receipt.findings if each.check == f"{each.point}: {check}"}


@pytest.mark.parametrize(
    ("graph", "durability", "fired", "saves", "excused"),
    [
        ("chain", "async", "step1 step2", "", "step1 step2"),
        ("chain", "async", "step1 step2", "put:0 put_writes:step1", "step2"),
        ("chain", "exit", "step1 step2", "put:10", ""),
        ("chain", "sync", "step1 step2", "put:0", "step2"),
        ("fan_out", "sync", "split left middle", "put:1 put_writes:left", "middle"),
        ("subgraph", "async", "open sub/first sub/second", "put:1 put:sub/1", "sub/second"),
        ("subgraph", "async", "open sub/first close", "put_writes:open put_writes:sub", "close"),
    ],
)
def test_only_work_that_no_save_recorded_is_excused(graph, durability, fired, saves, excused):
    passed = [f"after:{save}" for save in saves.split()] + ["before:put:10"]
    assert may_repeat(graph, durability, fired.split(), passed) == excused.split()


def test_under_exit_a_kill_during_the_resume_asks_again_after_paying(play):
    receipt = play(EDGES, "sqlite", graph="approval", durability="exit", order="lag")
    answers = observed(receipt, "answer")
    assert receipt.verdict == "hazard"
    assert answers["resume/before:effect:pay"] == "asked again"
    assert answers["resume/effect:pay"] == "asked again after paying"
    assert answers["resume/after:put:4"] == "kept"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("durability", "order", "points", "repeating", "most"),
    [("sync", "lag", 68, 20, 1), ("async", "lag", 68, 62, 10), ("exit", "eager", 24, 20, 10)],
)
def test_what_each_mode_repeats_on_the_chain(play, durability, order, points, repeating, most):
    receipt = play(EDGES, "sqlite", graph="chain", durability=durability, order=order)
    repeats = [len(each) for each in observed(receipt, "effects repeated").values()]
    assert receipt.verdict == "hazard"
    assert (len(repeats), sum(map(bool, repeats)), max(repeats)) == (points, repeating, most)


@pytest.mark.slow
def test_no_hazard_hides_a_saver_that_acknowledges_too_early(play):
    receipt = play(EDGES, "planted_faults.py:BuffersWrites", graph="fan_out", durability="async", order="lag")
    violated = {each.check for each in receipt.findings if each.verdict == "violated"}
    assert "after:put_writes:left: effects repeated" in violated


@pytest.mark.slow
def test_the_sweep_runs_on_postgres_and_gives_one_digest():
    require_postgres()
    scenarios, stores, options = select([EDGES]), parse_stores(["postgres-async"]), Options()
    with Workbench(options, locks_for([], scenarios, stores, options)) as bench:
        mode = {"graph": "subgraph", "durability": "async", "order": "lag"}
        (case,) = (each for each in plan(scenarios, list(bench.locks), stores) if each.parameters == mode)
        first, second = (each.receipt for each in bench.run([case, case]))
    assert first.verdict == "hazard"
    assert first.digest == second.digest
