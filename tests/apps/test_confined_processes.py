"""What an app starts works, and ends with it. No other process is touched."""

import os
import select
import signal
import socket
import subprocess

import psutil
import pytest

from support import COMMAND, write

DETACHED = "subprocess.Popen(['/bin/sleep', '600'], start_new_session=True, env={}).pid"
ORPHANED = "int(subprocess.check_output('setsid sleep 600 >/dev/null & echo $!', shell=True))"


@pytest.mark.parametrize("ending", ["close", "kill"])
def test_children_end_with_their_process_and_a_bystander_cannot_be_signalled(opened, project, ending):
    with (
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander,
        opened(f"{project}/app.py:graph") as run,
    ):
        children = [run(DETACHED), run(ORPHANED)]
        assert all(map(psutil.pid_exists, children))
        assert run(f"os.kill({bystander.pid}, {signal.SIGKILL:d})").startswith("PermissionError")
        assert run(f"os.kill({run(DETACHED)}, {signal.SIGKILL:d})") is None
        getattr(run.process, ending)()
        assert not any(map(psutil.pid_exists, children))
        assert bystander.poll() is None


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_works_and_leaves_no_shared_memory(opened, project, method):
    context = f"__import__('multiprocessing').get_context('{method}')"
    shared = (
        "__import__('multiprocessing.shared_memory').shared_memory.SharedMemory(create=True, size=8).name"
    )
    with opened(f"{project}/app.py:graph") as run:
        assert run(f"globals().setdefault('pool', {context}.Pool(1)).map(abs, [-1, -2])") == [1, 2]
        name = run(shared)
        assert run.app.refused(run.process) == []
        run.process.kill()
        run.restart()  # The one fork server that both have had has dealt with the first by now.
    assert not os.path.exists(f"/dev/shm/{name}"), name


@pytest.mark.parametrize("options", [[], ["--no-fork"]], ids=["forked", "cold"])
def test_no_child_outlives_a_controller_that_is_killed(tmp_path, options):
    write(
        tmp_path,
        {
            "replayproof.toml": "",
            "app.py": f"""
                import os, socket, subprocess, threading
                child = {ORPHANED}
                socket.create_connection(("127.0.0.1", int(os.environ["PORT"]))).sendall(b"%d" % child)
                threading.Event().wait()
            """,
        },
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        command = [*COMMAND, "check", "app.py:graph", "--var", f"PORT={port}", "--allow", f"127.0.0.1:{port}"]
        with subprocess.Popen([*command, *options], cwd=tmp_path) as controller:
            listener.settimeout(600)
            with listener.accept()[0] as told:
                child = os.pidfd_open(int(told.recv(20)))
            controller.kill()
    assert select.select([child], [], [], 60)[0], "the child still runs"
    os.close(child)
