"""A name that nothing has is an error, and what a saver factory declares is not."""

import pytest

from replayproof.catalogue import load
from replayproof.runner import plan
from replayproof.stores import parse_stores
from support import receipts, replayproof, write
from support.stories import GRAPH

FILES = {
    "graph.py": GRAPH,
    "own.py": """
        import contextlib
        from langgraph.checkpoint.memory import InMemorySaver

        def saver(folder):
            return contextlib.nullcontext(InMemorySaver())
        saver.capabilities = {"sync", "durable-ttl", "saver:tags"}
    """,
    "story.py": """
        from replayproof.story import scenario

        @scenario("graph.py:graph", needs={"durabel", "postgres"})
        def mistyped_need(lab): lab.check("ran", 1, 1)
        @scenario("graph.py:graph")
        def mistyped_require(lab): lab.require("interupt-ids")
        @scenario()
        def mistyped_has(lab): lab.check("has", lab.has("store:sqllite"), False)
        @scenario()
        def script_asks_about_the_release(lab): lab.check("has", lab.has("interrupt"), True)
        @scenario("graph.py:graph", needs={"saver:tags"})
        def open_name(lab): lab.check("ran", 1, 1)
        @scenario("graph.py:graph", needs={"durable-ttl"})
        def declared(lab): lab.check("ran", 1, 1)
    """,
}


@pytest.fixture
def told(bench, tmp_path):
    def told(name, *stores):
        scenarios = [each for each in load(write(tmp_path, FILES) / "story.py") if each.name == name]
        found = [each.receipt for each in bench.run(plan(scenarios, list(bench.locks), parse_stores(stores)))]
        return {each.inputs.store: (each.verdict, each.findings[-1].observed) for each in found}

    return told


@pytest.mark.parametrize(
    ("name", "meant"),
    [("mistyped_need", "durable"), ("mistyped_require", "interrupt-ids"), ("mistyped_has", "store:sqlite")],
)
def test_a_mistyped_name_is_an_error_that_suggests_the_right_one(told, name, meant):
    ((verdict, message),) = told(name, "memory").values()
    assert verdict == "error"
    assert f'Did you mean "{meant}"?' in message


def test_a_scenario_without_a_graph_is_told_what_the_release_has(told):
    assert told("script_asks_about_the_release") == {"none": ("holds", True)}


def test_a_name_under_saver_needs_no_factory_in_the_run(told):
    assert told("open_name", "memory") == {"memory": ("not-applicable", ["saver:tags"])}


def test_what_a_factory_declares_is_not_applicable_on_other_stores(told, tmp_path):
    assert told("declared", "memory", f"{tmp_path}/own.py:saver") == {
        "memory": ("not-applicable", ["durable-ttl"]),
        "own.py:saver": ("holds", 1),
    }


@pytest.mark.slow
def test_a_shard_without_the_factorys_cases_knows_what_it_declares(tmp_path):
    story = FILES["story.py"].split("@")[0] + "@" + FILES["story.py"].split("@")[-1]
    write(tmp_path, FILES | {"story.py": story})
    stores = ["--store", "memory", "--store", "own.py:saver"]
    result = replayproof("run", "story.py", *stores, "--shard", "1/2", "--out", "out", cwd=tmp_path)
    (receipt,) = receipts(tmp_path / "out")
    assert (result.exit_code, receipt["inputs"]["store"], receipt["verdict"]) == (
        0,
        "memory",
        "not-applicable",
    )
