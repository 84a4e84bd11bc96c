"""Throwaway database servers on loopback, installed on first use."""

import contextlib
import getpass
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import click

LOOPBACK = "127.0.0.1"
_START_SECONDS, _STOP_SECONDS = 120, 30


@dataclass(frozen=True)
class Server:
    """In a command, `{data}` is an empty folder, and `{host}` and `{port}` are where to listen."""

    title: str
    packages: tuple[str, ...]
    command: str
    variable: str
    """In which its factory expects the address."""
    scheme: str
    """What the address starts with."""
    first: str | None = None
    """A command that prepares the folder."""
    from_pypi: bool = False
    """Otherwise from conda-forge."""

    def install(self, parent: Path) -> Path:
        """Returns the folder of its programs."""
        prefix = parent / re.sub(r"\W+", "-", self.packages[0])
        if not (done := prefix / "installed").exists():
            if self.from_pypi:
                uv = [sys.executable, "-m", "uv", "--quiet"]
                _run([*uv, "venv", "--allow-existing", "--python", sys.executable, str(prefix)])
                _run([*uv, "pip", "install", "--compile-bytecode", "--python", str(prefix), *self.packages])
            else:
                create = ["micromamba", "create", "--quiet", "--yes", "--prefix", str(prefix)]
                _run([*create, "--override-channels", "--channel", "conda-forge", *self.packages])
            done.touch()
        return prefix / "bin"

    @contextlib.contextmanager
    def running(self, programs: Path) -> Iterator[dict[str, str]]:
        """Yields the variable that leads to it. Afterwards the process and its data are gone."""
        with tempfile.TemporaryDirectory(prefix="survey-") as data, tempfile.TemporaryFile("w+") as log:
            values = {"data": data, "host": LOOPBACK, "port": _free_port(), "user": getpass.getuser()}

            def arguments(command: str) -> list[str]:
                program, *rest = (word.format(**values) for word in command.split())
                return [str(programs / program), *rest]

            if self.first:
                _run(arguments(self.first))
            child = subprocess.Popen(
                arguments(self.command),
                cwd=data,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # On Ctrl-C it must outlive the cases, or they would blame the saver.
            )
            try:
                self._await_port(child, int(values["port"]), log)
                yield {self.variable: f"{self.scheme}{LOOPBACK}:{values['port']}"}
                self._require_alive(child, log)
            finally:
                child.terminate()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(_STOP_SECONDS)
                child.kill()
                child.wait()

    def _await_port(self, child: "subprocess.Popen[bytes]", port: int, log: IO[str]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            self._require_alive(child, log)
            with contextlib.suppress(ConnectionRefusedError), socket.create_connection((LOOPBACK, port)):
                return
            time.sleep(0.05)
        raise click.ClickException(f"{self.title} did not listen within {_START_SECONDS} seconds.")

    def _require_alive(self, child: "subprocess.Popen[bytes]", log: IO[str]) -> None:
        if child.poll() is not None:
            log.seek(0)
            raise click.ClickException(f"{self.title} ended by itself. It said:\n{log.read()[-2000:]}")


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def _run(command: list[str]) -> None:
    try:
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
    except FileNotFoundError:
        raise click.ClickException(f"{command[0]} is needed, and was not found.") from None
    except subprocess.CalledProcessError as error:
        raise click.ClickException(f"{' '.join(command)} failed:\n{error.stderr[-2000:]}") from None
