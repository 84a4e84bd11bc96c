"""What the harness's own commands can do with a lab, and stories cannot."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from replayproof.model.receipt import EventKind
from replayproof.model.verdicts import Judgement
from replayproof.story.lab import Lab
from replayproof.story.process import Process
from replayproof.wire.records import Operation, Reply
from replayproof.wire.sessions import OpenSession


@dataclass(frozen=True)
class Bookmark:
    copy: Path
    processes_started: int


class Backstage:
    def __init__(self, lab: Lab) -> None:
        self._lab, self._journal = lab, lab._journal

    def record(self, finding: Judgement) -> None:
        """One that has been judged already."""
        self._journal.checks_made += 1
        self._journal.add(finding)

    def event(self, process: Process, kind: EventKind, name: str) -> None:
        self._journal.event(process.connection.index, kind, name)

    def hand_back(self, result: object) -> None:
        """Whoever runs the case gets this with its receipt, however the case ends."""
        self._journal.result = result

    def forgive(self) -> None:
        """The caller has dealt with a process that failed."""
        self._journal.failure = None

    def forget_effects(self) -> None:
        """For a lab that serves many plays with no reset."""
        self._journal.effects.clear()

    def preload(self, modules: Sequence[str]) -> None:
        """For all later processes of the lab's first environment, also those of other labs."""
        self._lab._setting.sites[0].launcher.preload(modules)

    def store_spec(self) -> dict[str, Any] | None:
        return self._lab._store_spec({})

    def errand(
        self, operation: Operation[Reply], first: Operation[None], variables: Mapping[str, str]
    ) -> Reply:
        """In a process that has the case's folder and no store, and is not counted among the case's."""
        setting = self._lab._setting
        opening = OpenSession(str(self._lab.dir), "unused", None, None, [], [first], draw=False)
        return setting.site(self._lab._started).errand(operation, setting.timeout, [opening], variables)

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
