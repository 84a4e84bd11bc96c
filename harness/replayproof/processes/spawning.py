"""Cold interpreters, as children of the controller."""

import contextlib
import os
import signal
import socket
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from replayproof.processes.child import Child

BOOT = Path(__file__).resolve().parent.parent / "worker" / "boot.py"


def kill_and_reap(process: "subprocess.Popen[bytes]") -> int:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)  # Still unreaped, so the id cannot have been reused.
    return process.wait()


def spawn(
    launch: Literal["cold", "script"], command: list[str], cwd: Path, variables: Mapping[str, str]
) -> Child:
    # A script ignores its socket, whose end tells us that it has exited without our reaping it.
    ours, theirs = socket.socketpair()
    pipes = [os.pipe() for _ in range(2 if launch == "script" else 1)]
    try:
        process = subprocess.Popen(
            command if launch == "script" else [*command, str(theirs.fileno())],
            cwd=cwd,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=pipes[0][1],
            stderr=pipes[-1][1],
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
    except BaseException:
        ours.close()
        for reading, _ in pipes:
            os.close(reading)
        raise
    finally:
        theirs.close()
        for _, writing in pipes:
            os.close(writing)
    return Child(process.pid, launch, ours, [reading for reading, _ in pipes], lambda: kill_and_reap(process))
