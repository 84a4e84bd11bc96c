"""Telling this machine's trouble from a fault of the code under test."""

import contextlib
import errno
import json
import os
import shutil
import tempfile
from pathlib import Path

from replayproof.story.journal import Journal

_NEEDED_BYTES, _PLENTY_OF_BYTES = 2**20, 2**26
_NO_ROOM = "Make room in the temporary folder, or set TMPDIR to another"
# As Python, PostgreSQL and SQLite word them.
_REMEDIES = {
    os.strerror(errno.ENOSPC): _NO_ROOM,
    os.strerror(errno.EDQUOT): _NO_ROOM,
    "database or disk is full": _NO_ROOM,
    os.strerror(errno.ENOMEM): "Free some memory, or lower --jobs",
    os.strerror(errno.ENFILE): "Lower --jobs",
    os.strerror(errno.EMFILE): "Raise `ulimit -n`, or look for a file that is never closed",
    os.strerror(errno.EFBIG): "Raise `ulimit -f`",
    "can't start new thread": "Raise `ulimit -u`, or lower --jobs",
}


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
        if lack := self._lack or lack_of_room(self._scratch):
            return lack
        # Another case may have made room since. What a story wants or declares, it has brought about itself.
        said = json.dumps([[each.observed for each in wrong if each.verdict != "hazard"], self.traces])
        for words, remedy in _REMEDIES.items():
            if words in said and words not in json.dumps([each.want for each in wrong]):
                return f'this machine ran short during the case: "{words}". {remedy}'
        return None
