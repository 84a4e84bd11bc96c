"""What the runner lends to a story."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from replayproof.model.receipt import GraphShape
from replayproof.processes import Launcher
from replayproof.stores import Lease
from replayproof.story.capabilities import Capabilities
from replayproof.story.connection import Connection
from replayproof.story.definition import Subject
from replayproof.story.journal import Journal
from replayproof.wire.records import Operation, Reply


@dataclass(frozen=True)
class ReadyEnvironment:
    """A built environment, ready to start processes."""

    name: str
    launcher: Launcher
    shapes: dict[str, GraphShape | None]
    """Drawings already made here, by graph: a picture is no result, so cases share it."""
    scratch: Path
    variables: Mapping[str, str]
    """The user's own, passed on and never recorded."""

    def errand(
        self,
        operation: Operation[Reply],
        timeout: float,
        first: Sequence[Operation[Any]] = (),
        variables: Mapping[str, str] | None = None,
    ) -> Reply:
        """Run one operation in a process that belongs to no case."""
        name = type(operation).__name__
        child = self.launcher.errand({**self.variables, **(variables or {})})
        journal = Journal()
        index = journal.started(name, child.pid, self.name, child.launch, 0, 0)
        connection = Connection(name, child, index, journal, timeout)
        try:
            for preparation in first:
                connection.request(preparation)
            return connection.request(operation)
        finally:
            connection.end()


@dataclass(frozen=True)
class Setting:
    subject: Subject
    folder: Path
    sites: tuple[ReadyEnvironment, ...]
    switch_at: int | None
    store: str
    capabilities: Capabilities
    lease: Callable[[Path], AbstractContextManager[Lease]] | None
    timeout: float

    def site(self, position: int) -> ReadyEnvironment:
        return self.sites[0 if self.switch_at is None or position < self.switch_at else 1]
