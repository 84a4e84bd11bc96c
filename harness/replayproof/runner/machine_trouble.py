"""Telling this machine's trouble from a fault of the code under test."""

import contextlib
import errno
import json
import os
import shutil
import tempfile
from pathlib import Path

from replayproof.errors import HarnessError
from replayproof.story.journal import SERVER_RESTART, Journal
from replayproof.wire.stores import NO_SERVER

_NEEDED_BYTES, _PLENTY_OF_BYTES = 2**20, 2**26
_NO_ROOM = "Make room in the temporary folder, or set TMPDIR to another"
_NO_MEMORY = "Free some memory, raise `ulimit -v`, or lower --jobs"
# As Python, PostgreSQL and SQLite word them.
_REMEDIES = {
    os.strerror(errno.ENOSPC): _NO_ROOM,
    os.strerror(errno.EDQUOT): _NO_ROOM,
    "database or disk is full": _NO_ROOM,
    os.strerror(errno.ENOMEM): _NO_MEMORY,
    "MemoryError": _NO_MEMORY,
    "out of memory": _NO_MEMORY,
    os.strerror(errno.ENFILE): "Lower --jobs",
    os.strerror(errno.EMFILE): "Raise `ulimit -n`, or look for a file that is never closed",
    os.strerror(errno.EFBIG): "Raise `ulimit -f`",
    "can't start new thread": "Raise `ulimit -u`, or lower --jobs",
}
# What PostgreSQL says as it stops or starts, and what a worker says when it cannot connect to its store.
_SERVER_RESTARTS = (
    "terminating connection due to administrator command",
    "terminating connection due to immediate shutdown command",
    "terminating connection due to unexpected postmaster exit",
    "terminating connection because of crash of another server process",
    "the database system is ",
    NO_SERVER,
)
# What a client says then, and also after a cut that a plan or a story asked for.
_SERVER_IS_GONE = ("server closed the connection unexpectedly", "SSL connection has been closed unexpectedly")
# What psycopg says at each later use. Code that closes its own connection too soon hears the same.
_CONNECTION_IS_GONE = ("the connection is closed", "the connection is lost")


class MachineTrouble(HarnessError):
    """Nothing that the case saw counts. The message holds our words only, and none of the app's."""


def shortage_in(said: str, expected: str = "") -> str | None:
    """`said` is the type and text of errors. Words that are `expected` were brought about on purpose."""
    for words, remedy in _REMEDIES.items():
        if words in said and words not in expected:
            return f'this machine ran short during the case: "{words}". {remedy}'
    return None


def outage_in(said: str, *, was_cut: bool, is_our_connection: bool) -> str | None:
    """`is_our_connection` if the error came from a built-in store, which never closes it early."""
    signs = [*_SERVER_RESTARTS]
    if not was_cut:
        signs += [*_SERVER_IS_GONE, *(_CONNECTION_IS_GONE if is_our_connection else ())]
    if any(sign in said for sign in signs):
        return (
            "the database restarted or dropped its connections during the case, which no plan asked for. "
            "Run it again when the server is steady"
        )
    return None


def said_by(failure: BaseException) -> str:
    """With the text that an app's failure keeps out of its message."""
    return f"{failure} {getattr(failure, 'text', '')}"


def is_on_postgres(journal: Journal) -> bool:
    """Only the built-in store names its server."""
    return any(server.startswith("PostgreSQL") for server in journal.servers)


def lack_of_room(folder: Path) -> str | None:
    """By writing, since the free blocks that a file system reports leave out quotas and inodes."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(_NEEDED_BYTES))
    except OSError as error:
        return f"this machine's temporary folder cannot be written: {error.strerror}. {_NO_ROOM}"
    return None


class WatchfulJournal(Journal):
    """Looks at the disk whenever a process ends, since the case's files are removed soon after."""

    def __init__(self, scratch: Path) -> None:
        super().__init__()
        self._scratch = scratch
        self._lack: str | None = None

    def ended(self, process: int, how: str, output: str) -> None:
        super().ended(process, how, output)
        with contextlib.suppress(FileNotFoundError):  # A story that was left behind may outlive the run.
            if not self._lack and shutil.disk_usage(self._scratch).free < _PLENTY_OF_BYTES:
                self._lack = lack_of_room(self._scratch)

    def trouble(self) -> str | None:
        """Why what went wrong in the case may not be its own doing."""
        wrong = [each for each in self.findings if each.verdict not in ("holds", "not-applicable")]
        if not wrong:
            return None
        if known := self._lack or lack_of_room(self._scratch) or self.machine_trouble:
            return known
        # Another case may have made room since. What a story wants or declares, it has brought about itself.
        said = json.dumps([[each.observed for each in wrong if each.verdict != "hazard"], self.traces])
        # An error that the story allowed for may still be why a later check went wrong.
        raised = " ".join(self.raised)
        said += " MemoryError" if "MemoryError" in raised else ""
        declared = [[each.want, each.observed if each.hazard else None] for each in self.findings]
        if shortage := shortage_in(said, expected=json.dumps(declared)):
            return shortage
        if SERVER_RESTART in self.schedule:
            return None
        return outage_in(raised, was_cut=self.was_cut, is_our_connection=is_on_postgres(self))
