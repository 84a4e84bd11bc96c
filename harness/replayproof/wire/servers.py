"""The server that stands between a check and the graph: how it starts, and how it is spoken to."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from replayproof.wire.records import Operation, Record


@dataclass(frozen=True)
class Route(Record):
    """One HTTP request. Its path, body and headers may hold placeholders, such as `{thread}`."""

    method: str
    path: str
    json: Any = None
    thread: str | None = None
    """The field of the reply that holds the thread's id, if the service makes that."""
    list: str | None = None
    """The field of the reply that holds the open questions. Without it, the reply is that list."""
    id: str | None = None
    """The field of each question that holds its id."""


@dataclass(frozen=True)
class ServerSpec(Record):
    protocol: Literal["routes", "class", "ag-ui", "agent"]
    """`agent` is the API of LangGraph's own servers, which Aegra has too."""
    command: list[str] | None = None
    """It runs in the worker's own process. Without it, uvicorn serves the ASGI app."""
    routes: dict[str, list[Route]] = field(default_factory=dict)
    """The requests of `start`, `answer`, `questions` and `recover`, each in order."""
    headers: dict[str, str] = field(default_factory=dict)
    client: str | None = None
    """The user's class, as `/file.py:Name`."""
    path: str = "/"
    """Of an AG-UI endpoint."""
    graph: str = ""
    run: dict[str, Any] = field(default_factory=dict)
    """Further fields of each run of the `agent` protocol."""
    by_id: bool = False
    recovers_within: float = 0
    """How many seconds it may take to pick up a run that a dead process has left."""
    recovers_by_hand: bool = False
    """Of the `agent` protocol: a recovery does what an operator would, and does not only wait."""


@dataclass(frozen=True)
class StartServer(Operation[None]):
    """Once this is answered, the main thread runs the server and another serves the requests."""

    served_by = "serving.launching"
    spec: ServerSpec
    target: str
    """The ASGI app, or for a `command` the file that the findings about the server point at."""


@dataclass(frozen=True)
class AwaitServer(Operation[bool]):
    """Replies whether it listens. If not, it has ended."""

    served_by = "serving.launching"


@dataclass(frozen=True)
class AdoptGraph(Operation[None]):
    """Find the graph that the server runs for this input, so that requests can go to it directly."""

    served_by = "serving.calling"
    input: Any
    """Encoded."""


@dataclass(frozen=True)
class ServiceDescription(Record):
    is_asgi: bool
    openapi: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class DescribeService(Operation[ServiceDescription]):
    served_by = "serving.launching"
    target: str
