"""On old releases, what the harness lacks must not show as a finding about LangGraph."""

import pytest
from langgraph.checkpoint.sqlite import SqliteSaver

from support import receipts, replayproof, write

pytestmark = pytest.mark.slow
OPTIONS = ["--store", "sqlite", "--json", "--out", "run"]


def test_an_old_release_runs_what_it_can_and_names_what_it_lacks(tmp_path):
    replayproof(
        "run", "wait_survives_a_restart", *OPTIONS, "--env", "0.3.34", "--env", "0.2.20", cwd=tmp_path
    )
    by_release = {each["run"]["environments"][0]: each for each in receipts(tmp_path / "run")}
    assert by_release["0.3.34"]["verdict"] == "holds"
    assert by_release["0.2.20"]["verdict"] == "not-applicable"
    assert by_release["0.2.20"]["findings"][0]["observed"] == ["interrupt"]


def test_a_question_that_a_rollback_cannot_load_is_no_exception(tmp_path):
    replayproof("init", cwd=tmp_path)
    changes = replayproof("compare", "0.4.10", "default", "./stories", *OPTIONS, cwd=tmp_path).json["changes"]
    assert [(each["direction"], each["check"], each["new"]) for each in changes] == [
        ("rollback", "question", [None])
    ]


def test_a_project_that_is_locked_to_a_release_before_the_supported_ones_gets_a_verdict(tmp_path):
    app = """
        from langgraph.graph import START, StateGraph
        from langgraph.types import interrupt

        def review(state):
            return {"answer": interrupt("Pay?")}

        graph = StateGraph(dict).add_node(review).add_edge(START, "review").compile()
    """
    pins = "langgraph==0.2.67\nlanggraph-checkpoint==2.0.10\n"
    config = '{"dependencies": ["."], "graphs": {"refunds": "./app.py:graph"}}'
    write(tmp_path, {"app.py": app, "requirements.txt": pins, "langgraph.json": config})
    result = replayproof("check", "langgraph.json", "--skip", "kills", *OPTIONS, cwd=tmp_path)
    assert (result.exit_code, result.json["errors"]) == (0, []), result.output
    assert "the answers: [true]" in result.json["guessed"]


OLD_APP = """
    from typing import TypedDict

    from langgraph import types
    from langgraph.graph import START, StateGraph

    class State(TypedDict):
        order: int

    def charge(): ...

    def graph_of(node, *names):
        builder = StateGraph(State)
        for name in names:
            builder.add_node(name, lambda state: node() and None)
            builder.add_edge(START, name)
        return builder

    waits = graph_of(charge, "pay").compile(interrupt_before=["pay"])
    asks_twice = graph_of(lambda: types.interrupt("Pay?"), "legal", "finance")
"""


def on_release(release, folder, command, graph, *flags):
    write(folder, {"app.py": OLD_APP, "requirements.txt": f"langgraph=={release}"})
    return replayproof(command, f"app.py:{graph}", *flags, cwd=folder)


def test_a_breakpoint_is_checked_on_a_release_from_before_interrupt(tmp_path):
    flags = ["--effect", "call:app.charge", "--skip", "kills", "--skip", "streams", "--json"]
    result = on_release("0.2.32", tmp_path, "check", "waits", *flags)
    assert (result.exit_code, result.json["errors"]) == (0, []), result.output
    assert "effect-repeated" in {finding["code"] for finding in result.json["findings"]}
    assert "not-applicable" not in {receipt["verdict"] for receipt in result.json["receipts"]}


@pytest.mark.parametrize(
    ("release", "arguments", "why"),
    [
        ("0.2.20", ["check", "waits"], "needs 0.2.32 or later"),
        ("0.2.67", ["audit", "waits", "--db", "db.sqlite"], "An audit needs 0.4.10"),
        ("0.2.67", ["check", "asks_twice", "--input", '{"order": 1}', "--answer", "true"], "from 0.4 on"),
    ],
)
def test_what_an_old_release_cannot_run_is_named_and_is_no_finding(tmp_path, release, arguments, why):
    with SqliteSaver.from_conn_string(str(tmp_path / "db.sqlite")) as saver:
        saver.setup()
    result = on_release(release, tmp_path, *arguments)
    assert (result.exit_code, "cannot judge" in result.stderr, why in result.stderr) == (3, True, True)
