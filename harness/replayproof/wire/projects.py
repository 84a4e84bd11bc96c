"""Loading a user's app in a worker, and what it is found to consist of."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from replayproof.wire.records import Operation, Record


@dataclass(frozen=True)
class ServedModule(Record):
    """A file that langgraph.json names, and what LangGraph's server calls it."""

    source: str
    """`/absolute/file.py` or `package.module`."""
    plain_name: str
    names: list[str]
    in_any_image: str
    """A pattern, since an image names it after the folder that it was built from."""


@dataclass(frozen=True)
class Served(Record):
    """What langgraph.json or aegra.json says about a graph's surroundings."""

    graph_id: str
    modules: list[ServedModule]
    serde: dict[str, Any]
    is_aegra: bool = False
    durability: str | None = None
    """Of a run that names none."""


@dataclass(frozen=True)
class LoadApp(Operation[None]):
    """Before the store opens."""

    served_by = "apps.project"
    target: str
    paths: list[str]
    setup: str | None
    configurable: Any
    """Encoded."""
    context: Any = None
    """Encoded. For a factory that takes the server's runtime."""
    served: Served | None = None
    cannot_run: str | None = None
    """As an earlier process told it in `Loaded`."""
    imports: bool = True
    """False if a server's command is to import it."""


@dataclass(frozen=True)
class AttachApp(Operation[None]):
    """Fit the loaded graph to the case's storage."""

    served_by = "apps.project"
    invoke_options: Any
    """Encoded."""


@dataclass(frozen=True)
class Loaded(Record):
    files: list[str]
    """The project's own, for `Project.hashes`."""
    tools: list[str]
    variables: dict[str, str] = field(repr=False)
    """Those that the app set as it was imported."""
    cannot_run: str | None = None
    """What the factory raised when called for a run. If set, the graph is the one that it gives readers."""
    keys: list[str] = field(default_factory=list)
    """Of its graph's state, some of which a library may have added."""


@dataclass(frozen=True)
class DescribeApp(Operation[Loaded]):
    served_by = "apps.project"
    root: str


@dataclass(frozen=True)
class WatchImports(Operation[None]):
    """Before the app is imported."""

    served_by = "preloading"


@dataclass(frozen=True)
class ListPreloadable(Operation[list[str]]):
    """The modules that have been imported since, and that a fork server may import too."""

    served_by = "preloading"
