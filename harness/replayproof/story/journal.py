"""The record of one case as it unfolds. Stories act, the journal records, `model.verdicts` judges."""

import collections
import re
import time
from pathlib import Path
from typing import Any

import msgspec

from replayproof.model.receipt import Event, EventKind, GraphShape, ProcessRecord
from replayproof.model.verdicts import Judgement, judge
from replayproof.story.observations import Effect, Raised
from replayproof.wire.points import Point
from replayproof.wire.values import decode

SERVER_RESTART = "restart the server"
"""The step of a schedule, as `Lab.restart_store` words it."""
_MAX_EVENTS = 400
_GENERATED = re.compile(r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{32}\b|\b0x[0-9a-f]{6,}\b")


class StoryError(Exception):
    """The story asked for something that makes no sense."""


class NotApplicable(BaseException):
    """A named capability is missing. Not an Exception, so that a story's own `except` cannot swallow it."""


class Journal:
    def __init__(self) -> None:
        self.began = time.monotonic()
        self.findings: list[Judgement] = []
        self.checks_made = 0
        self.processes: list[ProcessRecord] = []
        self.events: list[Event] = []
        self.events_left_out = 0
        self.effects: list[Effect] = []
        self.node_runs: collections.Counter[str] = collections.Counter()
        self.schedule: list[str] = []
        self.sources: set[Path] = set()
        self.missing_files: list[str] = []
        self.shape: GraphShape | None = None
        self.servers: list[str] = []
        self.strict_msgpack: bool | None = None
        """Whether any process had it on, by the scenario's settings or by its graph file's."""
        self.traces: list[str] = []
        self.raised: set[str] = set()
        """The type and text of each error that a story met. They tell of the machine, and are not saved."""
        self.was_cut = False
        """Whether the story had a saver's connection broken."""
        self.machine_trouble: str | None = None
        self.failure: str | None = None
        """Set when a process fails, so that a story which catches the exception is still an error."""
        self.result: Any = None
        self.idle_since: float | None = self.began
        """When the story last got control back; `None` while it waits for a process."""
        self._check_names: collections.Counter[str] = collections.Counter()

    def now_ms(self, at: float | None = None) -> float:
        return round(((time.monotonic() if at is None else at) - self.began) * 1000, 1)

    def add(self, finding: Judgement) -> None:
        # Comparisons match checks by name.
        self._check_names[finding.check] += 1
        if (repeat := self._check_names[finding.check]) > 1:
            finding = msgspec.structs.replace(finding, check=f"{finding.check} ({repeat})")
        self.findings.append(finding)

    def unexpected(self, process: str, request: str, raised: Raised) -> None:
        self.add(judge(f"{process}: {request} raises nothing", without_generated_ids(str(raised)), None))

    def event(self, process: int | None, kind: EventKind, name: str, at: float | None = None) -> None:
        if len(self.events) < _MAX_EVENTS:
            self.events.append(Event(self.now_ms(at), process, kind, name))
        else:
            self.events_left_out += 1

    def passed(self, process: int, point: dict[str, Any]) -> None:
        if "effect" in point:
            name = self.processes[process].name
            self.effects.append(
                Effect(point["effect"], decode(point["details"]), name, point["in"], point["task"])
            )
            self.event(process, "effect", point["effect"], point["at"])
        elif "node" in point:
            self.node_runs[point["node"]] += 1
            self.event(process, "node", point["node"], point["at"])
        elif (passed := Point.parse(point["point"])).has_saved:
            self.event(process, "save", passed.call, point["at"])

    def started(self, name: str, pid: int, environment: str, launch: Any, seed: int, began_ms: float) -> int:
        self.processes.append(
            ProcessRecord(name, pid, environment, launch, seed, "running", began_ms, began_ms)
        )
        return len(self.processes) - 1

    def ended(self, process: int, how: str, output: str) -> None:
        changes = {"ended": how, "ended_ms": self.now_ms(), "output": output}
        self.processes[process] = msgspec.structs.replace(self.processes[process], **changes)


def without_generated_ids(message: str) -> str:
    """So that one fault gives one digest."""
    return _GENERATED.sub("<id>", message)
