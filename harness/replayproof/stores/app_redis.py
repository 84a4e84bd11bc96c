"""`{redis}`: an empty Redis for each case of an app that needs one."""

import contextlib
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from replayproof.errors import InputError
from replayproof.stores.app_databases import HOST

_DATABASES = 256
# Redis outlives whoever started it, unless a parent waits for the end of this pipe and then ends it.
_KEEPER = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
os.close(1)
sys.stdin.read()
child.kill()
child.wait()
"""


class AppRedis:
    """One server on loopback, which starts on first use and keeps nothing on disk."""

    def __init__(self) -> None:
        self._lock, self._resources = threading.Lock(), contextlib.ExitStack()
        self._numbers: dict[Path, int] = {}
        self.password = secrets.token_hex(16)
        self.port = 0

    def url_for(self, case: Path) -> str:
        """The database lasts as long as the case's folder."""
        with self._lock:
            if case not in self._numbers:
                self._start()
                self._numbers = {
                    folder: number for folder, number in self._numbers.items() if folder.exists()
                }
                self._numbers[case] = min(set(range(_DATABASES)) - set(self._numbers.values()))
                with socket.create_connection((HOST, self.port)) as connection:
                    commands = f"AUTH {self.password}\r\nSELECT {self._numbers[case]}\r\nFLUSHDB\r\nQUIT\r\n"
                    connection.sendall(commands.encode())
                    connection.makefile("rb").read()
            return f"redis://:{self.password}@{HOST}:{self.port}/{self._numbers[case]}"

    def close(self) -> None:
        self._resources.close()

    def _start(self) -> None:
        if self.port:
            return
        if not (program := shutil.which("redis-server") or shutil.which("valkey-server")):
            raise InputError("A throwaway Redis needs redis-server or valkey-server, and neither is on PATH.")
        with socket.create_server((HOST, 0)) as free:
            port = free.getsockname()[1]
        options = {
            "bind": HOST,
            "port": port,
            "requirepass": self.password,
            "databases": _DATABASES,
            "save": "",
        }
        words = [word for name, value in options.items() for word in (f"--{name}", str(value))]
        words += ["--rename-command", "CONFIG", ""]  # Else the app could have it write a file anywhere.
        folder = self._resources.enter_context(tempfile.TemporaryDirectory())
        keeper = subprocess.Popen(
            [sys.executable, "-c", _KEEPER, program, *words],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=folder,
            start_new_session=True,
        )
        self._resources.enter_context(keeper)
        assert keeper.stdout
        said = []
        for line in keeper.stdout:
            said.append(line)
            if "ready to accept" in line.lower():
                self.port = port
                return
        raise InputError(f"The throwaway Redis did not start:\n{''.join(said[-5:])}")
