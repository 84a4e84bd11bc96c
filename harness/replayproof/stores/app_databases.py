"""`{postgres}`: an empty database for each case of an app that needs one of its own."""

import contextlib
import secrets
import socket
import subprocess
import threading
from pathlib import Path

from replayproof.errors import HarnessError
from replayproof.stores.cluster import Cluster, find_binaries

HOST = "127.0.0.1"


class AppDatabases:
    """On loopback, since not every driver takes a socket's folder in a URL. The server starts on first use.

    The app's role is no superuser, who could have the server write files and start programs.
    """

    def __init__(self) -> None:
        self._lock, self._resources = threading.Lock(), contextlib.ExitStack()
        self._cluster: Cluster | None = None
        self._names: dict[Path, str] = {}
        self._made = 0
        self.password = secrets.token_hex(16)
        self.port = 0

    def address_for(self, case: Path) -> str:
        """What follows `postgresql://`. The database lasts as long as the case's folder."""
        with self._lock:
            if case not in self._names:
                self._start()
                ended = [self._names.pop(folder) for folder in list(self._names) if not folder.exists()]
                self._made += 1
                name = f"app_{self._made}"
                drops = (f"DROP DATABASE {old} WITH (FORCE)" for old in ended)
                self._execute(*drops, f"CREATE DATABASE {name} OWNER app")
                self._names[case] = name
            return f"app:{self.password}@{HOST}:{self.port}/{self._names[case]}"

    def close(self) -> None:
        self._resources.close()

    def _start(self) -> None:
        if self._cluster is None:
            with socket.create_server((HOST, 0)) as free:
                self.port = free.getsockname()[1]
            self._cluster = self._resources.enter_context(Cluster(listens=(HOST, self.port)))
            self._execute(f"CREATE ROLE app LOGIN PASSWORD '{self.password}'")

    def _execute(self, *statements: str) -> None:
        assert self._cluster
        command = [str(find_binaries() / "psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1", self._cluster.url]
        script = "".join(f"{statement};\n" for statement in statements)
        done = subprocess.run(command, input=script, env={}, capture_output=True, text=True, check=False)
        if done.returncode:
            raise HarnessError(f"The database for {{postgres}} could not be made: {done.stderr.strip()}")
