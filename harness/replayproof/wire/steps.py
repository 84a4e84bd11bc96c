"""What a story can ask of its graph. Every field of type `Any` is encoded by `wire.values`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from replayproof.wire.records import Operation, Record


@dataclass(frozen=True)
class Returned(Record):
    value: Any
    interrupts: list[Any] = field(default_factory=list)


@dataclass(frozen=True)
class Invoke(Operation[Returned]):
    served_by = "steps"
    value: Any
    resume: bool
    thread: Any
    checkpoint: Any
    options: Any


@dataclass(frozen=True)
class UpdateState(Operation[Returned]):
    served_by = "steps"
    values: Any
    as_node: str | None
    thread: Any
    checkpoint: Any


@dataclass(frozen=True)
class CallFunction(Operation[Returned]):
    served_by = "steps"
    name: str
    arguments: Any


@dataclass(frozen=True)
class GetState(Operation[Returned]):
    served_by = "steps"
    thread: Any
    checkpoint: Any
    subgraphs: bool


@dataclass(frozen=True)
class GetHistory(Operation[Returned]):
    served_by = "steps"
    thread: Any
