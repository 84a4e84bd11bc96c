"""Opening and closing a worker, and what it tells of its release and its graph."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from replayproof.wire.records import Operation, Record

Drawing = dict[str, Any]
"""The fields of a `model.receipt.GraphShape`."""


@dataclass(frozen=True)
class Opened(Record):
    needs_cold_start: bool = False
    """The graph file set a variable that a fork's LangGraph has already read."""
    strict: bool | None = None
    shape: Drawing | None = None
    server: str | None = None


@dataclass(frozen=True)
class OpenSession(Operation[Opened]):
    served_by = "opening"
    folder: str
    thread: str
    graph: str | None
    store: dict[str, Any] | None
    paths: list[str]
    prepare: list[Operation[None]]
    """To do before the graph file is imported."""
    draw: bool


@dataclass(frozen=True)
class CloseSession(Operation[None]):
    served_by = "opening"


@dataclass(frozen=True)
class Draw(Operation[Drawing]):
    served_by = "opening"


@dataclass(frozen=True)
class ProbeRelease(Operation[dict[str, bool]]):
    """Which capabilities the release has. Fails if it installed but cannot be imported."""

    served_by = "features"
