"""One run of many stories, most of them wrong in some way. Each must cost only its own case."""

import json

import pytest

from support import receipts, replayproof, write
from support.stories import GRAPH

MISCHIEF = """
import threading

def hang(session): threading.Event().wait()
def crash(session): os.abort()
def leave(session): sys.exit(0)
def flood(session):
    while True: print("x" * 65536)
def rant(session): raise ValueError("too large: " + "x" * 2**26)
def chatter(session): print('{"reply": 1}'); return 2
def slip(session): return undefined_name
def variable(session, name): return os.environ.get(name)
def seed(session): return hash("replayproof")
def can_import(session, name):
    import importlib.util
    return importlib.util.find_spec(name) is not None
def fail(state): raise ValueError(f"no stock in {os.getcwd()} at postgresql://me:hunter2@db/shop")
failing = in_order(("fail", fail))

unflushed = open("unflushed.txt", "a")
def leave_things_open(session):
    import atexit
    unflushed.write("buffered")
    atexit.register(lambda: open("atexit.txt", "w").close())
"""

STORIES = """
import sys, threading
from replayproof.story import Hazard, scenario

G = "app_graph.py:graph"

def calls(lab, function):
    lab.check("it got this far", 1, 1)
    lab.process("worker").call(function)

@scenario(G)
def worker_hangs(lab): calls(lab, "hang")
@scenario(G)
def worker_crashes(lab): calls(lab, "crash")
@scenario(G)
def worker_exits(lab): calls(lab, "leave")
@scenario(G)
def worker_floods(lab): calls(lab, "flood")
@scenario(G)
def graph_file_slips(lab): calls(lab, "slip")
@scenario(G)
def death_is_swallowed(lab):
    try: calls(lab, "crash")
    except Exception: pass
@scenario(G)
def story_raises(lab): lab.check("fine", 1, 1); {}["missing"]
@scenario(G)
def story_exits(lab): sys.exit(0)
@scenario(G)
def story_hangs(lab): threading.Event().wait()
@scenario(G)
def story_checks_nothing(lab): lab.process("idle").start({"log": []})
@scenario("app_graph.py:grpah")
def graph_is_mistyped(lab): lab.process("worker")

@scenario(G)
def violated_then_raises(lab): lab.check("false", 1, 2); raise RuntimeError
@scenario(G)
def true_is_not_one(lab): lab.check("type", True, 1)
@scenario(G)
def undeclared_bad_value(lab): lab.check("count", 3, 1, hazards=[2])
@scenario(G)
def hold_is_never_reached(lab):
    lab.process("victim").start({"log": []}, hold_at="effect:pay").kill()
    lab.check("payments", lab.effects("pay"), 0)
@scenario("app_graph.py:failing")
def exception_is_ignored(lab):
    lab.process("worker").start({"log": []})
    lab.check("fine", 1, 1)

@scenario(G)
def none_is_the_hazard(lab): lab.check("value", None, 1, hazards=[None], because=Hazard("why", "how"))
@scenario(G, needs={"restartable"})
def capability_is_missing(lab): lab.check("never", 1, 2)

@scenario("app_graph.py:failing")
def exception_is_judged(lab):
    lab.check("raised", lab.process("worker").start({"log": []}, may_raise=True).raised, "ValueError")
@scenario(G)
def huge_exception_is_observed(lab):
    lab.check("error", lab.process("worker").call("rant", may_raise=True).error.message, "too large: [cut]")
@scenario(G)
def output_is_no_message(lab):
    print("a story prints")
    lab.check("reply", lab.process("worker").call("chatter").value, 2)
@scenario(G)
def processes_are_isolated(lab):
    first, second = lab.process("first"), lab.process("second")
    lab.check("hash seeds differ", first.call("seed").value != second.call("seed").value, True)
    lab.check("the user's key", first.call("variable", "SOME_API_KEY").value, None)
    lab.check("passed on", first.call("variable", "PASSED").value, "a secret value")
    lab.check("the controller's packages", first.call("can_import", "click").value, False)
@scenario(G)
def exit_is_clean(lab):
    with lab.process("worker") as process:
        process.start({"log": []})
        process.call("leave_things_open")
    lab.check("buffer", (lab.dir / "unflushed.txt").read_text(), "buffered")
    lab.check("atexit", (lab.dir / "atexit.txt").exists(), True)
    lab.check("the log is folded in", (lab.dir / "checkpoints.sqlite-wal").exists(), False)
@scenario("strict_graph.py:graph")
def graph_file_sets_strict_mode(lab):
    lab.check("LangGraph saw it", lab.process("worker").call("is_strict").value, True)
@scenario()
def script_runs_unmodified(lab):
    result = lab.script("script.py", "two words", lab.dir)
    lab.check("ending", [result.exit_code, result.stderr], [4, "oops"])
    lab.check("arguments", result.json, ["two words", str(lab.dir)])
"""

STRICT = """
import os
os.environ["LANGGRAPH_STRICT_MSGPACK"] = "true"
from app_graph import graph
def is_strict(session):
    from langgraph.checkpoint.serde._msgpack import STRICT_MSGPACK_ENABLED
    return STRICT_MSGPACK_ENABLED
"""
SCRIPT = """
import json, sys
print("starting"); print(json.dumps(sys.argv[1:])); sys.stderr.write("oops"); sys.exit(4)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    files = {
        "app_graph.py": GRAPH + MISCHIEF,
        "strict_graph.py": STRICT,
        "script.py": SCRIPT,
        "story.py": STORIES,
    }
    return write(tmp_path_factory.mktemp("stories") / "my stories é", files)


@pytest.fixture(scope="module")
def result(folder):
    arguments = ["--store", "sqlite", "--timeout", 12, "--jobs", 4, "--pass-variable", "PASSED", "--json"]
    variables = {"SOME_API_KEY": "sk-123456", "PASSED": "a secret value"}
    return replayproof("run", folder, *arguments, "--out", folder / "run", env=variables)


@pytest.fixture(scope="module")
def by_name(folder, result):
    return {receipt["inputs"]["scenario"]: receipt for receipt in receipts(folder / "run")}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("worker_hangs", 'process "worker" timed out'),
        ("worker_crashes", "died unasked, with signal SIGABRT"),
        ("worker_exits", "SystemExit"),
        ("worker_floods", "printed more than 16 MiB"),
        ("graph_file_slips", "undefined_name"),
        ("death_is_swallowed", "died unasked"),
        ("story_raises", "KeyError"),
        ("story_exits", "SystemExit"),
        ("story_hangs", "the story timed out"),
        ("story_checks_nothing", "made no check"),
        ("graph_is_mistyped", 'Did you mean "graph"?'),
    ],
)
def test_what_cannot_be_judged_is_an_error_with_its_cause(by_name, name, cause):
    assert by_name[name]["verdict"] == "error"
    assert cause in by_name[name]["findings"][-1]["observed"]


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("violated_then_raises", "violated"),
        ("true_is_not_one", "violated"),
        ("undeclared_bad_value", "violated"),
        ("hold_is_never_reached", "violated"),
        ("exception_is_ignored", "violated"),
        ("none_is_the_hazard", "hazard"),
        ("capability_is_missing", "not-applicable"),
        ("exception_is_judged", "holds"),
        ("huge_exception_is_observed", "holds"),
        ("output_is_no_message", "holds"),
        ("processes_are_isolated", "holds"),
        ("exit_is_clean", "holds"),
        ("graph_file_sets_strict_mode", "holds"),
        ("script_runs_unmodified", "holds"),
    ],
)
def test_verdict(by_name, name, verdict):
    assert by_name[name]["verdict"] == verdict, by_name[name]["findings"]


def test_an_error_outranks_a_violation_and_stdout_is_the_manifest(folder, result):
    assert result.exit_code == 3
    assert result.json == json.loads((folder / "run/manifest.json").read_text())
    assert "a story prints" in result.stderr


def test_a_missed_hold_lists_the_points_that_were_passed(by_name):
    assert "node:ask" in by_name["hold_is_never_reached"]["findings"][0]["observed"]["passed only"]


def test_the_receipt_records_strict_mode_and_imported_neighbours(by_name):
    inputs = by_name["graph_file_sets_strict_mode"]["inputs"]
    assert inputs["settings"] == {"LANGGRAPH_STRICT_MSGPACK": "true"}
    assert sorted(inputs["sources"]) == ["app_graph.py", "story.py", "strict_graph.py"]
    assert by_name["exit_is_clean"]["inputs"]["settings"] == {"LANGGRAPH_STRICT_MSGPACK": "false"}


def test_no_result_holds_a_secret_or_an_absolute_path(folder, result):
    files = [file for file in (folder / "run").rglob("*") if file.is_file() and "sources" not in file.parts]
    for file in files:
        for private in (
            "hunter2",
            "a secret value",
            str(folder.parent),
            "/tmp/",
            "/site-packages/replayproof",
        ):
            assert private not in file.read_text(), (file.name, private)
    assert replayproof("verify", folder / "run").exit_code == 0
