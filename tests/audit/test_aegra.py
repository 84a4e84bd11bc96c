"""A real Aegra server pauses threads of two graphs in PostgreSQL, and is killed."""

import contextlib
import http.client
import json
import os
import socket
import subprocess

import psycopg
import pytest

from replayproof.environments import choose_interpreter, fresh_environment, resolve_lock
from replayproof.stores.cluster import Cluster
from replayproof.worker.copies import databases
from replayproof.worker.copies.aegra import refusing_statuses
from support import replayproof, write

pytestmark = pytest.mark.slow
APP = """
from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel


class Order(BaseModel):
    cents: int


class State(TypedDict, total=False):
    given: int
    order: Order
    approved: bool


def prepare(state):
    return {"order": Order(cents=state["given"])}


def ask(state):
    return {"approved": interrupt(state["order"].cents)}


graph = StateGraph(State).add_sequence([prepare, ("NODE", ask)]).add_edge(START, "prepare").compile()
"""


def project(folder, **nodes):
    listed = {"dependencies": ["."], "graphs": {name: f"./{name}.py:graph" for name in nodes}}
    files = {f"{name}.py": APP.replace("NODE", node) for name, node in nodes.items()}
    return write(folder, files | {"langgraph.json": json.dumps(listed)})


@contextlib.contextmanager
def serving(python, folder, url):
    """What `aegra serve` starts, on a socket that listens already, so that nothing has to poll."""
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "DATABASE_URL": url,
        "AEGRA_CONFIG": "langgraph.json",
    }
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [python, "-m", "uvicorn", "aegra_api.main:app", "--fd", str(listener.fileno())]
        server = subprocess.Popen(command, cwd=folder, env=env, pass_fds=[listener.fileno()])
        address = listener.getsockname()

    def post(path, body, status=200):
        with contextlib.closing(http.client.HTTPConnection(*address, timeout=300)) as connection:
            connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
            response = connection.getresponse()
            assert response.status == status, response.read()
            return json.load(response)

    with server:
        try:
            yield post
        finally:
            server.kill()


@pytest.fixture(scope="module")
def aegra(tmp_path_factory):
    """The Python of an environment that has it."""
    folder = write(tmp_path_factory.mktemp("aegra"), {"requirements.txt": "aegra-cli==0.11.0\n"})
    lock = resolve_lock(str(folder / "requirements.txt"), python="3.12")
    with fresh_environment(lock, choose_interpreter(lock), folder) as environment:
        yield environment.python


def test_each_thread_of_an_aegra_server_is_judged_against_its_own_graph(tmp_path, aegra):
    old = project(tmp_path / "old", refund="review", leave="manager")
    new = project(tmp_path / "new", refund="review", leave="boss")
    with Cluster() as cluster:
        threads = {}
        with serving(aegra, old, cluster.url) as post:
            for name in ("refund", "leave"):
                threads[name] = post("/threads", {})["thread_id"]
                post(f"/threads/{threads[name]}/runs/wait", {"assistant_id": name, "input": {"given": 7}})

        def audit(version, *more):
            flags = ["--db", cluster.url, "--old", old / "langgraph.json", "--json", *more]
            result = replayproof("audit", version / "langgraph.json", *flags, cwd=tmp_path)
            found = {
                each["thread_id"]: [why["code"] for why in each["reasons"]] for each in result.json["threads"]
            }
            return result.exit_code, found, result.json["finished"]

        assert audit(new, "--no-rehearse") == (
            1,
            {threads["refund"]: [], threads["leave"]: ["node-missing"]},
            0,
        )
        assert audit(old) == (0, {thread: [] for thread in threads.values()}, 0)

        def refusing(*changes):
            with psycopg.connect(cluster.url) as connection:
                for change in changes:
                    connection.execute(f"{change} WHERE thread_id = %s", [threads["refund"]])
            return databases.read(cluster.url, None, lambda db: refusing_statuses(db, list(threads.values())))

        leased = "UPDATE runs SET status = 'running', lease_expires_at = now() + '{} hour'"
        assert refusing("UPDATE thread SET status = 'busy'", leased.format(1)) == {}
        assert refusing(leased.format(-1)) == {threads["refund"]: "busy"}
        # As a run leaves it that was cancelled when its client went away.
        refusing("UPDATE thread SET status = 'idle'", "UPDATE runs SET status = 'interrupted'")
        with serving(aegra, old, cluster.url) as post:
            resume = {"assistant_id": "refund", "command": {"resume": True}}
            assert "Cannot resume" in str(post(f"/threads/{threads['refund']}/runs/wait", resume, 400))
            resume = {"assistant_id": "leave", "command": {"resume": True}}
            assert post(f"/threads/{threads['leave']}/runs/wait", resume)["approved"] is True
        assert audit(new) == (0, {threads["refund"]: ["unanswerable"]}, 1)


def test_the_threads_of_two_graphs_are_migrated_and_the_server_takes_their_answers(tmp_path, aegra):
    old = project(tmp_path / "old", refund="review", leave="manager")
    new = project(tmp_path / "new", refund="sign_off", leave="boss")
    write(tmp_path, {"mapping.toml": '[nodes]\nreview = "sign_off"\nmanager = "boss"\n'})
    with Cluster() as cluster:
        with serving(aegra, old, cluster.url) as post:
            # More than one batch, so that both jobs move some.
            threads = {post("/threads", {})["thread_id"]: name for name in ("refund", "leave") * 14}
            for thread, name in threads.items():
                post(f"/threads/{thread}/runs/wait", {"assistant_id": name, "input": {"given": 7}})
        flags = ["--db", cluster.url, "--old", old / "langgraph.json", "--answer", "true", "--jobs", "2"]
        flags += ["--mapping", "mapping.toml", "--apply", "--json"]
        done = replayproof("migrate", new / "langgraph.json", *flags, cwd=tmp_path)
        assert (done.exit_code, done.json["outcomes"]["moved"]) == (0, len(threads)), done.stderr
        with serving(aegra, new, cluster.url) as post:
            for moved in done.json["threads"]:
                thread, (question,) = moved["thread_id"], moved["questions"].values()
                resume = {"assistant_id": threads[thread], "command": {"resume": {question: True}}}
                ended = post(f"/threads/{thread}/runs/wait", resume)
                assert (ended["approved"], ended["order"]) == (True, {"cents": 7})
