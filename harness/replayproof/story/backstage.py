"""What the harness's own commands can do with a lab, and stories cannot."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from replayproof.model.receipt import EventKind
from replayproof.model.verdicts import Finding
from replayproof.story.lab import Lab
from replayproof.story.process import Process


@dataclass(frozen=True)
class Bookmark:
    copy: Path
    processes_started: int


class Backstage:
    def __init__(self, lab: Lab) -> None:
        self._lab, self._journal = lab, lab._journal

    def record(self, finding: Finding) -> None:
        """One that has been judged already."""
        self._journal.checks_made += 1
        self._journal.add(finding)

    def event(self, process: Process, kind: EventKind, name: str) -> None:
        self._journal.event(process.connection.index, kind, name)

    def forgive(self) -> None:
        """The caller has dealt with a process that failed."""
        self._journal.failure = None

    def kill_all(self) -> None:
        """Quicker than a clean exit, when nothing more is wanted of them."""
        self._lab._processes.clear()
        while self._lab._connections:
            self._lab._connections.pop().end("killed")

    def bookmark(self) -> Bookmark:
        """Between processes, on a store that lives in the lab's folder."""
        folder = self._lab.dir
        return Bookmark(Path(shutil.copytree(folder, f"{folder}.saved", symlinks=True)), self._lab._started)

    def go_back(self, bookmark: Bookmark) -> None:
        """At the same path, since a state may hold paths."""
        self.kill_all()
        shutil.rmtree(self._lab.dir)
        shutil.copytree(bookmark.copy, self._lab.dir, symlinks=True)
        self._lab._started = bookmark.processes_started
