"""The rule holds without privileges or namespaces. Where it cannot hold, the app is not imported."""

import select
import socket
import subprocess
import sys
from typing import get_args

import pytest

from replayproof.apps.options import Skippable
from support import COMMAND, ROOT, write

APP = """
    import os, subprocess, sys
    from typing import TypedDict

    from langgraph.graph import START, StateGraph
    from langgraph.types import interrupt

    ledger, port = os.environ["LEDGER"], os.environ["PORT"]
    open(ledger, "a").write("by Python")
    subprocess.run(["sh", "-c", f"echo by a program >> {ledger}.sh"])
    subprocess.run([sys.executable, "-Sc", f"import socket; socket.create_connection(('127.0.0.1', {port}))"])

    def review(state):
        return {"approved": interrupt("Pay?")}

    graph = StateGraph(TypedDict("State", {"approved": bool})).add_node(review).add_edge(START, "review")
"""
CHECK = ["check", "app.py:graph", "--input", "{}", "--answer", "true"]
CHECK += [f"--skip={kind}" for kind in get_args(Skippable)]
GRAPH = ["graph", "app.py:graph", "-o", "drawn"]


@pytest.fixture
def attempt(tmp_path):
    """The exit code, stderr, and what reached the real world."""

    def run(withheld, *arguments):
        with socket.create_server(("127.0.0.1", 0), backlog=128) as listener:
            variables = f'[variables]\nLEDGER = "{tmp_path}/ledger"\nPORT = "{listener.getsockname()[1]}"'
            project = write(tmp_path / "shop", {"app.py": APP, "replayproof.toml": variables})
            lesser = [sys.executable, ROOT / "tests/support/lesser_machine.py", *withheld, "--"]
            done = subprocess.run(
                [*lesser, *COMMAND, *arguments], cwd=project, capture_output=True, text=True
            )
            reached = [path.name for path in tmp_path.glob("ledger*")]
            reached += ["listener"] if select.select([listener], [], [], 0)[0] else []
        return done.returncode, done.stderr, reached

    return run


@pytest.mark.slow
def test_the_rule_holds_without_privileges_or_namespaces(attempt):
    exit_code, stderr, reached = attempt(["unshare", "mount"], *CHECK)
    assert (exit_code, reached) == (0, []), stderr


@pytest.mark.parametrize(
    ("withheld", "named"), [("landlock_create_ruleset", "Landlock"), ("seccomp", "seccomp")]
)
@pytest.mark.parametrize("command", [CHECK, GRAPH], ids=["check", "graph"])
def test_a_kernel_that_cannot_enforce_it_is_refused_by_name(attempt, withheld, named, command):
    exit_code, stderr, reached = attempt([withheld], *command)
    assert (exit_code, reached) == (2, [])
    assert f"Missing: {named}" in stderr and "--permit unconfined" in stderr


@pytest.mark.slow
def test_an_app_that_is_permitted_to_runs_unconfined(attempt):
    exit_code, stderr, reached = attempt(
        ["landlock_create_ruleset", "seccomp"], *GRAPH, "--permit=unconfined"
    )
    assert (exit_code, reached) == (0, ["ledger.sh", "listener"])
    assert "runs unconfined" in stderr
