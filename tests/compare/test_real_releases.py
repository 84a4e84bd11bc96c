"""Real environments and processes."""

import pytest

from support import ROOT, receipts, replayproof, write
from support.schemas import validator

LATEST = ROOT / "locks/latest.lock"
FILES = {
    "questions_graph.py": """
        from typing import TypedDict
        from langgraph.graph import START, StateGraph
        from langgraph.types import interrupt

        class State(TypedDict):
            answers: list

        def ask(state):
            return {"answers": [interrupt("first?"), interrupt("second?")]}

        graph = StateGraph(State).add_node(ask).add_edge(START, "ask")
    """,
    "questions.py": """
        from replayproof.story import scenario

        @scenario("questions_graph.py:graph", needs={"durable"})
        def two_questions(lab):
            with lab.process("asker") as asker:
                asker.start({"answers": []})
                first = asker.state().interrupts[0].id
                asker.resume("A")
                lab.check("ids differ", asker.state().interrupts[0].id != first, True, hazards=[False])
            with lab.process("answerer") as answerer:
                answerer.resume({answerer.state().interrupts[0].id: "B"})
            with lab.process("viewer") as viewer:
                lab.check("answers", viewer.state().values["answers"], ["A", "B"])
    """,
}


def seen(result):
    keys = "check", "old", "new", "relation", "direction", "switch_at"
    return [tuple(change[key] for key in keys) for change in result.json["changes"]]


@pytest.fixture
def story(tmp_path):
    return write(tmp_path, FILES) / "questions.py"


@pytest.mark.slow
def test_a_rollback_gives_the_wrong_answer_that_neither_release_gives(story, tmp_path):
    out = tmp_path / "out"
    result = replayproof("compare", "default", LATEST, story, "--store", "sqlite", "--out", out, "--json")
    assert seen(result) == [
        ("answers", ["A", "B"], ["A", "A"], "worse", "rollback", 1),
        ("ids differ", False, True, "better", "same-release", None),
    ]
    assert result.exit_code == 1
    validator("comparison").validate(result.json)
    assert result.json["old"]["python"] == result.json["new"]["python"]
    initials = [[process["environment"][0] for process in one["run"]["processes"]] for one in receipts(out)]
    assert sorted(map("".join, initials)) == ["ddd", "ddl", "dll", "ldd", "lld", "lll"]
    assert replayproof("verify", out, "--digest", result.json["digest"]).exit_code == 0


@pytest.mark.slow
def test_a_saved_run_is_compared_with_an_environment_also_after_the_story_is_edited(story, tmp_path):
    assert replayproof("run", story, "--store", "sqlite", "--out", tmp_path / "saved").exit_code == 0
    assert "not a built-in scenario" in replayproof("compare", "saved", LATEST, cwd=tmp_path).stderr
    result = replayproof("compare", "saved", LATEST, story, "--out", "out", "--json", cwd=tmp_path)
    assert (result.exit_code, seen(result)) == (
        0,
        [("ids differ", False, True, "better", "same-release", None)],
    )
    assert replayproof("verify", tmp_path / "out", "--rerun").exit_code == 0

    story.write_text(story.read_text() + "# edited\n")
    edited = replayproof("compare", "saved", "default", story, "--json", cwd=tmp_path)
    assert (edited.exit_code, seen(edited), list(edited.json["edited"].values())) == (0, [], [[story.name]])


@pytest.mark.slow
def test_a_set_that_cannot_be_imported_is_reported_once(story, tmp_path):
    broken = "langgraph==1.0.10,langgraph-prebuilt==1.0.9"
    result = replayproof("compare", "default", broken, story, "--json", cwd=tmp_path)
    (change,) = result.json["changes"]
    assert (result.exit_code, change["relation"]) == (3, "incomparable")
    assert "cannot be imported" in change["reason"]


@pytest.mark.slow
def test_the_default_against_1_3_6_shows_the_regression_the_fixes_and_the_rollback_fault(tmp_path):
    arguments = ["compare", "default", "1.3.6", "releases", "upgrade", "--store", "sqlite", "--json"]
    result = replayproof(*arguments, cwd=tmp_path)

    def scenarios(*kind):
        return {c["scenario"] for c in result.json["changes"] if (c["relation"], c["direction"]) == kind}

    assert result.exit_code == 1
    assert scenarios("worse", "same-release") == {"subgraph_goes_on_after_its_router_fails"}
    assert len(scenarios("better", "same-release")) >= 7
    assert "second_answer_by_id_reaches_its_question" in scenarios("worse", "rollback")
    assert not scenarios("worse", "upgrade")
