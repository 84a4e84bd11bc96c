"""A program that runs one PostgreSQL cluster for as long as its stdin stays open.

The controller may be killed outright, and something must then stop the server and remove its files.
Each line on stdin asks for a restart; each start is answered with one line of JSON on stdout.

    cluster_keeper.py BINARIES FOLDER USER [SETTING=VALUE...]
"""

import json
import os
import pwd
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

_START_SECONDS = 120
_STATUS_LINE = 7  # Of postmaster.pid.


class ClusterKeeper:
    def __init__(self, binaries: Path, folder: Path, user: str, settings: list[str]) -> None:
        self._binaries = binaries
        self._folder = folder
        self._settings = [f"unix_socket_directories={folder}", *settings]
        self._log = folder / "log"
        self._child: subprocess.Popen[bytes] | None = None
        self._identity: dict[str, Any] = {}
        if user:
            account = pwd.getpwnam(user)
            os.chown(folder, account.pw_uid, account.pw_gid)
            self._identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}

    def create(self) -> None:
        # Trust is safe on the socket, which is in a folder that only its owner can enter.
        options = ["--username=replayproof", "--auth-local=trust", "--auth-host=scram-sha-256"]
        options += ["--encoding=UTF8", "--locale=C", "--no-sync"]
        if self._launch("initdb", *options).wait():
            raise RuntimeError(self._log.read_text(errors="replace"))

    def start(self) -> None:
        server = self._launch("postgres", *(f"--{setting}" for setting in self._settings))
        deadline = time.monotonic() + _START_SECONDS
        while not self._is_ready(server.pid):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(self._log.read_text(errors="replace"))
            time.sleep(0.01)

    def stop(self) -> None:
        """An immediate shutdown: the next start has to recover from the write-ahead log."""
        if self._child:
            self._child.send_signal(signal.SIGQUIT)
            self._child.wait()

    def _launch(self, program: str, *arguments: str) -> "subprocess.Popen[bytes]":
        with self._log.open("wb") as log:
            self._child = subprocess.Popen(
                [self._binaries / program, "-D", self._folder / "data", *arguments],
                cwd=self._folder,
                env={"PATH": os.defpath, "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                close_fds=False,  # The folder's lock must last as long as the server.
                **self._identity,
            )
        return self._child

    def _is_ready(self, pid: int) -> bool:
        try:
            lines = (self._folder / "data" / "postmaster.pid").read_text().splitlines()
        except FileNotFoundError:
            return False
        return len(lines) > _STATUS_LINE and lines[0] == str(pid) and lines[_STATUS_LINE].strip() == "ready"


def _say(**message: str) -> None:
    os.write(sys.stdout.fileno(), json.dumps(message).encode() + b"\n")


def main(binaries: str, given_folder: str, user: str, *settings: str) -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(1))
    folder = Path(given_folder)
    keeper = None
    try:
        keeper = ClusterKeeper(Path(binaries), folder, user, list(settings))
        keeper.create()
        while True:
            keeper.start()
            _say(folder=str(folder))
            if not sys.stdin.readline():
                break
            keeper.stop()
    except (RuntimeError, OSError, KeyError) as error:
        _say(error=str(error).strip())
    finally:
        if keeper:
            keeper.stop()
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
