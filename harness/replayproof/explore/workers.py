"""The processes in which generated cases run, one for each release."""

import time
from typing import cast

from replayproof.processes import ProcessFailure, ProcessTimeout
from replayproof.story import Lab, Process
from replayproof.story.backstage import Backstage
from replayproof.wire.records import Operation, Reply


class Hang(Exception):
    """A request did not come back. Its process is gone."""


class Workers:
    """They serve case after case. After one that hangs or dies, the next gets new ones and a new store."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self._processes: list[Process] = []
        self.has_started = False
        """A store that cannot be opened is not the fault of a case."""
        self.patience: float | None = None
        """Seconds, if fewer than `--timeout` will do."""

    def ask(self, operation: Operation[Reply], release: int = 0, *, order: str = "free") -> Reply:
        while len(self._processes) <= release:
            self._processes.append(self.lab.process("explorer", store_options={"hurried": True}))
        self.has_started, connection = True, self._processes[release].connection
        connection.timeout = min(connection.timeout, self.patience or connection.timeout)
        try:
            return cast(Reply, connection.ask(operation, order=order)["reply"])
        except ProcessFailure as failure:
            self.start_over()
            if not isinstance(failure, ProcessTimeout):
                raise
            raise Hang from None

    def start_over(self) -> None:
        backstage = Backstage(self.lab)
        backstage.forgive()
        backstage.kill_all()
        self._processes.clear()
        self.lab.reset()


def new_name() -> str:
    """For a case's threads, which share a store with those of the cases before.

    Names rise, so that a saver which sorts by thread meets its cases in the same order in every run.
    """
    return f"{time.time_ns() // 1000 % 2**48:012x}"
