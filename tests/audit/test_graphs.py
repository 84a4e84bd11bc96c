"""Several graphs in one database, and finished threads."""

import json
import subprocess

import pytest

from support import replayproof, write

APP = """
from typing import Any, TypedDict

from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel


class Refund(TypedDict, total=False):
    cents: int
    approved: bool


class Leave(TypedDict, total=False):
    days: int
    granted: bool


class Profile(BaseModel):
    name: str


class Chat(MessagesState):
    profile: Any
    scratch: Any


def review(state):
    return {"approved": interrupt("Refund?")}


def manager(state):
    return {"granted": interrupt("Leave?")}


def reply(state):
    calls = [{"name": "search", "args": {}, "id": "1"}] * (state["messages"][-1].content == "jam")
    profile = state.get("profile") or Profile(name="Ann")
    return {"messages": [AIMessage("Hello", tool_calls=calls)], "profile": profile, "scratch": profile}


refund = StateGraph(Refund).add_node("review", review).add_edge(START, "review").compile()
leave = StateGraph(Leave).add_node("manager", manager).add_edge(START, "manager").compile()
chat = StateGraph(Chat).add_node("reply", reply).add_edge(START, "reply").compile()
"""
SEED = """
import app
from langgraph.checkpoint.sqlite import SqliteSaver

THREADS = {
    "refund": ("refund", {"cents": 1}),
    "leave": ("leave", {"days": 1}),
    "chat": ("chat", {"messages": ["hi"]}),
    "jam": ("chat", {"messages": ["jam"]}),
}
with SqliteSaver.from_conn_string("../db.sqlite") as saver:
    for thread, (name, given) in THREADS.items():
        graph = getattr(app, name).copy(update={"checkpointer": saver})
        graph.invoke(given, {"configurable": {"thread_id": thread}, "metadata": {"graph_id": name}})
        graph.invoke(given, {"configurable": {"thread_id": f"bare-{thread}"}})
"""


def project(folder, *edits, graphs=("refund", "leave", "chat")):
    source = APP
    for before, after in edits:
        assert before in source
        source = source.replace(before, after)
    listed = {"dependencies": ["."], "graphs": {name: f"./app.py:{name}" for name in graphs}}
    return write(folder, {"app.py": source, "seed.py": SEED, "langgraph.json": json.dumps(listed)})


@pytest.fixture(scope="module")
def old(tmp_path_factory, python_of):
    folder = project(tmp_path_factory.mktemp("graphs") / "old")
    subprocess.run([python_of(), "-B", "seed.py"], cwd=folder, check=True)
    return folder


def audit(old, new, graph, *flags):
    return replayproof(
        "audit", graph, "--db", old.parent / "db.sqlite", "--json", "--no-rehearse", *flags, cwd=new
    )


def codes(result):
    return {
        each["thread_id"]: [reason["code"] for reason in each["reasons"]] for each in result.json["threads"]
    }


def test_each_thread_is_judged_against_its_own_graph(old, tmp_path):
    result = audit(old, project(tmp_path, ('"manager"', '"boss"')), "langgraph.json")
    assert codes(result) == {
        "refund": [],
        "bare-refund": [],
        "leave": ["node-missing"],
        "bare-leave": ["node-missing"],
    }
    assert [each["graph"].partition("#")[2] for each in result.json["threads"]] == ["leave", "refund"] * 2
    assert (result.exit_code, result.json["finished"], result.json["apart"]) == (1, 4, [])


@pytest.mark.slow
def test_threads_of_other_graphs_are_listed_apart(old, tmp_path):
    flags = ["--old", f"{old}/app.py:refund", "--out", "out"]
    result = audit(old, project(tmp_path, ("Refund?", "Pay?")), "app.py:refund", *flags)
    assert (result.exit_code, codes(result)) == (3, {"refund": [], "bare-refund": []})
    apart = {
        each["name"]: (tmp_path / "out" / each["file"]).read_text().split() for each in result.json["apart"]
    }
    assert apart == {
        None: ["bare-chat", "bare-jam", "bare-leave"],
        "chat": ["chat", "jam"],
        "leave": ["leave"],
    }
    assert result.json["unproven"] == 2
    (proof,) = (line for line in result.stderr.splitlines() if line.startswith("  replayproof audit"))
    assert (f"--old {old}/app.py:refund" in proof, "--no-rehearse" in proof, "--out" in proof) == (
        True,
        False,
        False,
    )


@pytest.mark.slow
def test_a_graph_that_was_taken_out_strands_its_threads(old, tmp_path):
    new = project(tmp_path, graphs=["refund"])
    result = audit(old, new, "langgraph.json", "--old", old / "langgraph.json")
    assert (result.exit_code, codes(result)["leave"]) == (1, ["graph-missing"])


@pytest.mark.slow
def test_finished_chats_are_judged_on_request(old, tmp_path):
    flags = ["--finished", "--thread", "chat", "--thread", "jam"]
    result = audit(old, project(tmp_path, ("Profile", "Person")), "langgraph.json#chat", *flags)
    assert result.exit_code == 1
    chat, jam = result.json["threads"]
    assert chat["state"] == "finished"
    # Each turn replaces "scratch" without reading it.
    assert {(each["status"], each["detail"].split('"')[1]) for each in chat["reasons"]} == {
        ("blocked", "profile"),
        ("warning", "scratch"),
    }
    assert jam["reasons"][-1]["code"] == "jammed-already"
    assert not any("--finished" in each for each in result.json["not_seen"])


@pytest.mark.slow
def test_unchanged_graphs_harm_no_thread_in_a_scan_or_a_rehearsal(old, tmp_path):
    flags = ["--finished", "--old", old / "langgraph.json", "--rehearse", "--answer", "true"]
    result = audit(old, project(tmp_path), "langgraph.json", *flags)
    assert (result.exit_code, len(codes(result)), result.json["unproven"]) == (0, 8, 0)
    assert {thread: found for thread, found in codes(result).items() if found} == {
        "jam": ["jammed-already"],
        "bare-jam": ["jammed-already"],
    }
    assert all(each["rehearsed"] for each in result.json["threads"] if each["state"] == "waiting")


@pytest.mark.slow
def test_a_node_that_is_kept_for_old_threads_is_counted(old, tmp_path):
    kept = ('.add_edge(START, "review")', '.add_node("ask", review).add_edge(START, "ask")')
    result = audit(old, project(tmp_path, kept), "langgraph.json#refund", "--old", old / "langgraph.json")
    (node,) = result.json["kept_nodes"]
    assert (result.exit_code, node["name"], node["count"], result.json["need_old_code"]) == (
        3,
        "review",
        2,
        2,
    )
