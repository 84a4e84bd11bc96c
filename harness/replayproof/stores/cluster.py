"""A throwaway PostgreSQL cluster on a Unix socket."""

import contextlib
import json
import os
import re
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Self
from urllib.parse import quote

from replayproof.errors import HarnessError
from replayproof.scratch import INSTEAD_OF_ROOT, locked_folder

BINARIES_VARIABLE = "REPLAYPROOF_POSTGRES_BIN"
_KEEPER = Path(__file__).with_name("cluster_keeper.py")
# A socket's path has about 100 bytes, of which the cluster's folder and the socket's name take 45.
_FITS_A_SOCKET = re.compile(r"[\w./-]{1,55}", re.ASCII)
_HOW_TO_GET = (
    "Install them with `apt-get install postgresql` or `conda install -c conda-forge postgresql`, "
    f"name their folder in {BINARIES_VARIABLE}, or give a server of yours as --store postgresql://..."
)


def find_binaries() -> Path:
    """The folder that holds `initdb` and `postgres`."""
    found = [each for each in _candidates() if (each / "initdb").is_file() and (each / "postgres").is_file()]
    if not found:
        where = f"in {BINARIES_VARIABLE}" if os.environ.get(BINARIES_VARIABLE) else "on this machine"
        raise HarnessError(
            f"PostgreSQL's programs initdb and postgres were not found {where}.\n{_HOW_TO_GET}"
        )
    if usable := [each for each in found if _server_can_enter(each)]:
        return usable[0]
    raise HarnessError(
        f'PostgreSQL refuses to run as root, and the user "{INSTEAD_OF_ROOT}" cannot enter {found[0]}. '
        "Install it in a folder that everyone may read, or run as another user."
    )


class Cluster:
    """Runs from entering to leaving. A keeper process removes it even if this one is killed, and a later
    command if both are.
    """

    url: str

    def __init__(self, *, flushes: bool = False, listens: tuple[str, int] = ("", 5432)) -> None:
        """A server that `flushes` to disk is slower, and differs only when the machine goes down.

        Where it `listens` on a host and port too, it asks for a password there.
        """
        host, self._port = listens
        self._settings = ["max_connections=500", f"listen_addresses={host}", f"port={self._port}"]
        self._settings += [] if flushes else ["fsync=off"]

    def __enter__(self) -> Self:
        user = INSTEAD_OF_ROOT if os.geteuid() == 0 else ""
        binaries = find_binaries()
        with contextlib.ExitStack() as resources:
            folder, locks = resources.enter_context(locked_folder(_parent_folder()))
            self._keeper = subprocess.Popen(
                [sys.executable, "-I", "-S", _KEEPER, binaries, folder, user, *self._settings],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                pass_fds=locks,
                start_new_session=True,  # Ctrl-C must reach the controller alone, which ends things in order.
            )
            resources.callback(self._end_keeper)
            self._wait_until_ready()
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def restart(self) -> None:
        """Stop without a shutdown checkpoint, as in a crash, and start again."""
        assert self._keeper.stdin
        with contextlib.suppress(BrokenPipeError):
            self._keeper.stdin.write(b"restart\n")
        self._wait_until_ready()

    def close(self) -> None:
        self._resources.close()

    def _end_keeper(self) -> None:
        assert self._keeper.stdin and self._keeper.stdout
        self._keeper.stdin.close()
        self._keeper.wait()
        self._keeper.stdout.close()

    def _wait_until_ready(self) -> None:
        assert self._keeper.stdout
        answer = json.loads(self._keeper.stdout.readline() or '{"error": "its keeper ended"}')
        if "error" in answer:
            raise HarnessError(f"PostgreSQL did not start: {answer['error']}")
        self.url = f"postgresql://replayproof@/postgres?port={self._port}&host={quote(answer['folder'])}"


def _candidates() -> Iterator[Path]:
    if chosen := os.environ.get(BINARIES_VARIABLE):
        yield Path(chosen).resolve()
        return
    if initdb := shutil.which("initdb"):
        yield Path(initdb).resolve().parent
    if pg_config := shutil.which("pg_config"):
        told = subprocess.run([pg_config, "--bindir"], capture_output=True, text=True).stdout.strip()
        yield from [Path(told)] if told else []
    # Debian keeps them off the PATH, and has a working pg_config only with its development packages.
    yield from sorted(Path("/usr/lib/postgresql").glob("[1-9][0-9]/bin"), reverse=True)


def _parent_folder() -> Path:
    usual = Path(tempfile.gettempdir()).resolve()
    return usual if _FITS_A_SOCKET.fullmatch(str(usual)) and _server_can_enter(usual) else Path("/tmp")


def _server_can_enter(folder: Path) -> bool:
    return os.geteuid() != 0 or all(each.stat().st_mode & stat.S_IXOTH for each in (folder, *folder.parents))
