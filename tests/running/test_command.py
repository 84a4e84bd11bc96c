"""Exit codes and messages of `run`, `list` and `graph`."""

import json

import pytest

from support import replayproof, write

FALSE_EXPECTATION = """
from replayproof.story import scenario

@scenario()
def sums(lab):
    lab.check("sum", 1 + 1, 3)
"""
HAZARD = FALSE_EXPECTATION.replace("3)", "3, hazards=[2])")


def run_story(folder, story, *arguments):
    write(folder, {"story.py": story})
    return replayproof("run", "story.py", *arguments, cwd=folder)


def test_a_false_expectation_exits_1_and_shows_both_values(tmp_path):
    result = run_story(tmp_path, FALSE_EXPECTATION)
    assert result.exit_code == 1
    assert "sum: wanted 3, observed 2" in result.stdout
    assert "\x1b" not in result.output


def test_a_hazard_fails_only_on_request_and_no_run_overwrites_another(tmp_path):
    assert run_story(tmp_path, HAZARD).exit_code == 0
    assert run_story(tmp_path, HAZARD, "--fail-on", "hazard").exit_code == 1
    first, _second = (tmp_path / "reports").iterdir()
    refused = run_story(tmp_path, HAZARD, "--out", first)
    assert (refused.exit_code, "not empty" in refused.stderr) == (2, True)


def test_a_change_between_environments_fails_only_on_request(tmp_path):
    story = """
        from replayproof.story import scenario

        @scenario()
        def prints_its_version(lab):
            lab.check("six", lab.script("version.py").stdout, "1.17.0\\n", hazards=["1.16.0\\n"])
    """
    pins = {"old.txt": "six==1.16.0", "new.txt": "six==1.17.0"}
    write(tmp_path, {"version.py": "import six; print(six.__version__)", **pins})

    def run(second, *arguments):
        return run_story(tmp_path, story, "--env", "old.txt", "--env", second, *arguments)

    changed = run("new.txt", "--fail-on", "change")
    assert (changed.exit_code, "environments (1): prints_its_version" in changed.stdout) == (1, True)
    assert run("new.txt").exit_code == run("old.txt", "--fail-on", "change").exit_code == 0


def test_a_run_in_which_nothing_applies_exits_3(tmp_path):
    result = replayproof("run", "wait_survives_a_restart", "--store", "memory", cwd=tmp_path)
    assert (result.exit_code, "Nothing ran" in result.stdout) == (3, True)


def test_an_environment_without_langgraph_is_reported_once(tmp_path):
    write(tmp_path, {"requirements.txt": "six==1.16.0\n"})
    result = replayproof(
        "run", "core", "--store", "memory", "--env", "requirements.txt", "--json", cwd=tmp_path
    )
    assert result.exit_code == 3
    assert [entry["verdict"] for entry in result.json["receipts"]] == ["error"]
    assert "No module named 'langgraph'" in result.stderr


@pytest.mark.parametrize(
    ("story", "arguments", "message"),
    [
        (FALSE_EXPECTATION * 2, [], 'Two scenarios are named "sums"'),
        ("def broken(:", [], "story.py, line 1: SyntaxError"),
        ("x = 1", [], "holds no scenario"),
        (FALSE_EXPECTATION.replace("@scenario()", "@scenario"), [], "line 3: Write @scenario("),
        (FALSE_EXPECTATION.replace("()", '("gone.py:graph")'), [], "names gone.py"),
        (FALSE_EXPECTATION, ["croe"], 'Did you mean "core"?'),
        (FALSE_EXPECTATION, ["--store", "sqlit"], 'Did you mean "sqlite"?'),
        (FALSE_EXPECTATION, ["--shard", "0/2"], "from 1 to N"),
        (FALSE_EXPECTATION, ["--fail-on", "change"], "needs two or more --env"),
        (FALSE_EXPECTATION, ["--resume"], "needs the interrupted run"),
        (FALSE_EXPECTATION, ["--pass-variable", "NOT_SET_ANYWHERE"], "is not set"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_writes_nothing(tmp_path, story, arguments, message):
    result = run_story(tmp_path, story, *arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert "Traceback" not in result.stderr
    assert not (tmp_path / "reports").exists()


def test_list_selects_by_tag_name_and_glob():
    def names(*selectors):
        return [each["name"] for each in replayproof("list", *selectors, "--json").json["scenarios"]]

    assert len(names("core")) == 28
    assert names("wrong_thread_*", "wrong_thread_finds_nothing") == ["wrong_thread_finds_nothing"]
    assert set(names("core")) < set(names()) < set(names("--all"))
    assert len(names()) >= 80


@pytest.mark.slow
def test_graph_draws_conditional_edges_dashed(tmp_path):
    app = """
        from typing import TypedDict
        from langgraph.graph import END, START, StateGraph

        class State(TypedDict):
            ok: bool

        def make():
            builder = StateGraph(State).add_node("review", lambda state: {}).add_node("pay", lambda state: {})
            builder.add_edge(START, "review")
            return builder.add_conditional_edges("review", lambda state: "yes", {"yes": "pay", "no": END})
    """
    write(tmp_path, {"app.py": app})
    assert replayproof("graph", "app.py:make", "-o", "drawn", cwd=tmp_path).exit_code == 0
    edges = json.loads((tmp_path / "drawn/make.json").read_text())["edges"]
    assert {(edge["target"], edge["label"]) for edge in edges if edge["conditional"]} == {
        ("pay", "yes"),
        ("__end__", "no"),
    }
    assert "stroke-dasharray" in (tmp_path / "drawn/make.svg").read_text()
    assert "-." in (tmp_path / "drawn/make.mmd").read_text()
