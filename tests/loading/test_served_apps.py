"""Whole commands on a langgraph.json, whose graphs are run as its server runs them."""

import json
import runpy

import pytest
from langgraph.checkpoint.sqlite import SqliteSaver

from support import replayproof, write

pytestmark = pytest.mark.slow
APP = """
import dataclasses
from typing import TypedDict

from langchain_core.runnables import RunnableLambda
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


class State(TypedDict):
    cents: int


@dataclasses.dataclass
class Tenant:
    name: str


def review(state, runtime):
    interrupt(f"Pay for {runtime.context.name} in {runtime.server_info.graph_id}?")


def pay(state): ...


async def pay_async(state): ...


builder = StateGraph(State, Tenant).add_sequence([review, ("pay", RunnableLambda(pay, afunc=pay_async))])
graph = builder.add_edge(START, "review").compile()
"""
CONFIG = json.dumps({"dependencies": ["."], "graphs": {"shop": "./app.py:graph", "ui": "./ui.ts:graph"}})
LEFT_OUT = "These graphs are in TypeScript or JavaScript, and were left out: ui."


def project(folder, source=APP):
    return write(folder, {"app.py": source, "langgraph.json": CONFIG})


def test_an_audit_rehearses_asynchronously_and_sets_the_threads_of_typescript_graphs_apart(tmp_path):
    old = project(tmp_path / "old")
    project(
        tmp_path / "new", APP.replace("async def pay_async(state): ...", "async def pay_async(state): 1 / 0")
    )
    graph = runpy.run_path(str(old / "app.py"))["graph"]
    with SqliteSaver.from_conn_string(str(tmp_path / "db.sqlite")) as graph.checkpointer:
        for name in ("shop", "ui"):
            config = {"configurable": {"thread_id": name, "graph_id": name, "name": "Acme"}}
            graph.invoke({"cents": 5}, config, context={"name": "Acme"})

    flags = ["--old", "old/langgraph.json", "--db", "db.sqlite", "--answer", "true", "--json"]
    result = replayproof("audit", "new/langgraph.json", *flags, cwd=tmp_path)
    (thread,) = result.json["threads"]
    assert (thread["thread_id"], {reason["code"] for reason in thread["reasons"]}) == (
        "shop",
        {"rehearsal-raises"},
    )
    assert [graph["name"] for graph in result.json["apart"]] == ["ui"]
    assert LEFT_OUT in result.json["not_seen"]
    assert not [guess for guess in result.json["rehearsal"]["guessed"] if "context" in guess]


def test_a_check_cancels_runs_as_a_server_does_and_says_what_it_left_out(tmp_path):
    skipped = [
        word for kind in ("kills", "races", "turns", "delays", "edits", "forks") for word in ("--skip", kind)
    ]
    flags = ["--configurable", '{"name": "Acme"}', "--answer", "true", "--python", "3.12", "--json"]
    result = replayproof("check", "langgraph.json", *flags, *skipped, cwd=project(tmp_path))
    assert (result.exit_code, result.json["errors"]) == (0, [])
    cases = {receipt["scenario"] for receipt in result.json["receipts"]}
    assert cases & {"the_request_is_cancelled", "the_client_drops_the_stream"} == {"the_request_is_cancelled"}
    assert LEFT_OUT in result.json["not_tested"]
    assert "would get Python 3.11, and this run uses 3.12. Test that with --python 3.11" in result.stderr
