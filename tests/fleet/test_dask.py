"""A real scheduler and two workers on loopback, each worker with folders of its own."""

import json
import os
import socket
import subprocess
import sys

import distributed
import psutil
import pytest

from support import ROOT, replayproof, write
from support.stories import survivors

pytestmark = pytest.mark.slow
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path_factory):
    home = tmp_path_factory.mktemp("cluster")
    started = []

    def start(name, *arguments):
        (home / name).mkdir()
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--scheduler-file",
            home / "address",
            *ON_LOOPBACK,
        ]
        variables = {**os.environ, "TMPDIR": str(home / name)}
        started.append(subprocess.Popen(command, cwd=home / name, env=variables, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "scheduler", "--port", "0")
        for name in ("first", "second"):
            start(name, "worker", "--nthreads", "1", "--no-nanny")
        with distributed.Client(scheduler_file=str(home / "address"), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address, home, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_search_has_the_local_digest_and_findings(cluster, tmp_path):
    search = [
        "explore",
        "saver",
        "--store",
        f"{ROOT}/examples/savers/planted_faults.py:DeletesByPrefix",
        "--cases",
        50,
        "--json",
    ]
    local, spread = (
        replayproof(*search, *where, cwd=tmp_path).json for where in ([], ["--scheduler", cluster[0]])
    )
    assert (spread["digest"], spread["findings"]) == (local["digest"], local["findings"])
    assert spread["findings"]


def test_the_digest_is_the_local_one_even_if_a_worker_is_killed(cluster, gated, whole_digest):
    address, _, workers = cluster
    command, at_the_gate = gated.stop_at_the_gate("--scheduler", address)
    its_parents = [process.pid for process in psutil.Process(at_the_gate).parents()]
    (victim,) = [worker for worker in workers if worker.pid in its_parents]
    family = psutil.Process(victim.pid).children(recursive=True)
    gated.remove_the_gate()
    victim.kill()

    assert json.loads(command.communicate()[0])["digest"] == whole_digest
    assert command.returncode == 0
    assert gated.take_tickets().count(3) == 2
    assert survivors(family) == []


def test_scripts_second_graphs_and_savers_are_sent_along(cluster, tmp_path):
    address, home, workers = cluster
    story = """
        from replayproof.story import scenario

        @scenario()
        def runs_a_script(lab):
            lab.check("printed", lab.script("tools/" + "hello.py").stdout, "hello\\n")
    """
    saver = """
        from langgraph.checkpoint.sqlite import SqliteSaver

        def saver(folder):
            return SqliteSaver.from_conn_string(f"{folder}/own.sqlite")
    """
    write(tmp_path, {"story.py": story, "tools/hello.py": "print('hello')", "own.py": saver})
    arguments = [
        "run",
        "story.py",
        ROOT / "scenarios/core/ticket_review.py",
        "--store",
        "own.py:saver",
        "--json",
    ]
    remote = replayproof(*arguments, "--scheduler", address, "--out", "remote", cwd=tmp_path)

    assert remote.exit_code == 0, remote.stderr
    assert remote.json["digest"] == replayproof(*arguments, cwd=tmp_path).json["digest"]
    assert "langgraph" in remote.json["environments"][0]["installed"]
    assert replayproof("verify", tmp_path / "remote").exit_code == 0
    assert list(home.glob("*/replayproof*")) == []
    assert [psutil.Process(worker.pid).children() for worker in workers] == [[], []]


def test_no_scheduler_is_a_clear_error(gated):
    with socket.socket() as bound_but_silent:
        bound_but_silent.bind(("127.0.0.1", 0))
        result = gated.run("--scheduler", f"tcp://127.0.0.1:{bound_but_silent.getsockname()[1]}")
    assert (result.exit_code, "no Dask scheduler answers" in result.stderr) == (2, True)
