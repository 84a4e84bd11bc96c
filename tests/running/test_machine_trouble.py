"""Want of memory and a database that goes away are no findings."""

import json

import pytest

from replayproof.model.verdicts import judge
from replayproof.runner.machine_trouble import WatchfulJournal
from replayproof.story.journal import SERVER_RESTART
from support import replayproof, write
from support.postgres import require_postgres

SHUT_DOWN = "AdminShutdown: terminating connection due to administrator command"
GONE = "OperationalError: consuming input failed: server closed the connection unexpectedly"
CLOSED = "OperationalError: the connection is closed"
APP = """
from typing import TypedDict
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

class State(TypedDict, total=False):
    answer: str

def ask(state):
    return {"answer": interrupt("Pay?")}

def act(state, config):
    if state["answer"] == "memory":
        bytes(2**62)
    if state["answer"] == "files":
        raise OSError(24, "Too many open files", "card-4242")
    if state["answer"] == "database":
        saver = config["configurable"]["__pregel_checkpointer"]
        saver.conn.execute("SELECT pg_terminate_backend(pg_backend_pid())")

graph = StateGraph(State).add_sequence([ask, act]).add_edge(START, "ask")
"""
OPTIONS = """
input = {}
answer = "yes"
skip = ["kills", "races", "failures", "streams", "turns", "edits", "forks", "delays"]
paths.memory.reject = "memory"
paths.files.reject = "files"
paths.database.reject = "database"
"""


@pytest.mark.parametrize(
    ("raised", "setting", "is_trouble"),
    [
        (SHUT_DOWN, {}, True),
        (GONE, {}, True),
        ("MemoryError: ", {}, True),
        (CLOSED, {"servers": ["PostgreSQL 15"]}, True),
        (CLOSED, {}, False),  # A user's saver may have closed it.
        (GONE, {"was_cut": True}, False),
        (SHUT_DOWN, {"schedule": [SERVER_RESTART]}, False),
        ("ValueError: no such order", {"servers": ["PostgreSQL 15"]}, False),
    ],
)
def test_an_error_that_a_story_allowed_for_excuses_it_only_if_the_machine_caused_it(
    tmp_path, raised, setting, is_trouble
):
    journal = WatchfulJournal(tmp_path)
    vars(journal).update(setting, raised={raised})
    assert journal.trouble() is None
    journal.add(judge("payments", 0, 1))
    assert (journal.trouble() is not None) == is_trouble


@pytest.mark.slow
def test_a_check_blames_the_machine_and_saves_none_of_the_apps_words(tmp_path):
    require_postgres()
    write(tmp_path, {"app.py": APP, "replayproof.toml": OPTIONS})
    done = replayproof("check", "app.py:graph", "--store", "postgres", "--out", "run", cwd=tmp_path)
    summary = json.loads((tmp_path / "run/check.json").read_text())
    assert (done.exit_code, summary["findings"]) == (3, [])
    for path, words in (("memory", "MemoryError"), ("files", "ulimit -n"), ("database", "restarted")):
        assert any(f'path "{path}"' in error and words in error for error in summary["errors"])
    assert not any(b"card-4242" in file.read_bytes() for file in tmp_path.glob("run/**/*.*"))
