"""A temporary folder that fills up under a sound scenario. It is a small tmpfs in a namespace of its own."""

import json
import os
import subprocess

import pytest

from replayproof.model.verdicts import Hazard, judge
from replayproof.runner.machine_trouble import WatchfulJournal
from support import COMMAND, receipts, replayproof, write
from support.stories import GRAPH

FULL = "OSError: [Errno 28] No space left on device"
STORY = """
import contextlib, os
from replayproof.story import scenario

@scenario("graph.py:graph")
def pays_once(lab):
    process = lab.process("caller")
    process.start({"log": []})
    if "FILL" in os.environ:
        with contextlib.suppress(OSError), open(lab.dir / "filler", "wb", buffering=0) as file:
            while True:
                file.write(bytes(2**20))
    process.resume("yes", durability="sync", may_raise=True)
    lab.check("payments", lab.effects("pay"), 1)
"""
APP = """
import tempfile
from typing import TypedDict
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

class State(TypedDict, total=False):
    approved: bool

def ask(state):
    return {"approved": interrupt("Pay?")}

def decline(state):
    with open(tempfile.mktemp(), "wb", buffering=0) as file:
        while not state["approved"]:
            file.write(bytes(2**20))
    return {"approved": state["approved"]}

graph = StateGraph(State).add_sequence([ask, decline]).add_edge(START, "ask")
"""


def with_a_small_disk(folder, *arguments):
    if subprocess.run("unshare -rm true", shell=True).returncode:
        pytest.skip("needs user namespaces")
    (folder / "small").mkdir()
    mounting = ["unshare", "-rm", "sh", "-ec", 'mount -t tmpfs -o size=200m none small; "$@"', "sh"]
    variables = {**os.environ, "TMPDIR": str(folder / "small"), "FILL": "1"}
    return subprocess.run([*mounting, *COMMAND, *arguments], cwd=folder, env=variables, capture_output=True)


@pytest.mark.slow
def test_a_check_blames_the_app_for_nothing_that_it_saw_on_a_full_disk(tmp_path):
    write(tmp_path, {"app.py": APP})
    given = ["--input", "{}", "--answer", "true", "--reject", "false", "--jobs", "1", "--out", "run"]
    done = with_a_small_disk(tmp_path, "check", "app.py:graph", *given)
    assert (done.returncode, b"temporary folder cannot be written" in done.stdout + done.stderr) == (3, True)
    assert b"OSError" not in done.stdout + done.stderr


@pytest.mark.slow
def test_a_full_disk_is_an_error_that_names_it_and_the_case_is_run_again(tmp_path):
    write(tmp_path, {"graph.py": GRAPH, "story.py": STORY})
    arguments = ["run", "story.py", "--store", "sqlite", "--json"]
    done = with_a_small_disk(tmp_path, *arguments, "--out", "run")
    assert (done.returncode, json.loads(done.stdout)["counts"]["violated"]) == (3, 0)
    (finding,) = receipts(tmp_path / "run")[0]["findings"]
    assert "temporary folder cannot be written: No space left" in finding["observed"]
    resumed = replayproof(*arguments, "--resume", "run", cwd=tmp_path)
    assert (resumed.exit_code, resumed.json["counts"]["holds"]) == (0, 1)


@pytest.mark.parametrize(
    ("finding", "is_ours"),
    [
        (judge("resume raises nothing", FULL, None), True),
        (judge("resume raises nothing", "OperationalError: database or disk is full", None), True),
        (judge("resume raises nothing", "OSError: [Errno 24] Too many open files: 'db'", None), True),
        (judge("resume raises nothing", "RuntimeError: can't start new thread", None), True),
        (judge("resume raises nothing", "MemoryError: ", None), True),
        (judge("payments", 2, 1), False),
        (judge("error", FULL, FULL), False),
        (judge("error and payments", [FULL, 1], [FULL, 0]), False),
        (judge("error", FULL, None, [Hazard("Planted.", "None.").when(FULL)]), False),
    ],
)
def test_a_disk_that_has_room_again_is_known_by_its_error_unless_the_story_expects_that(
    tmp_path, finding, is_ours
):
    journal = WatchfulJournal(tmp_path)
    journal.add(finding)
    assert (journal.trouble() is not None) == is_ours
