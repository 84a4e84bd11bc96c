"""A receipt: the evidence of one case.

`inputs` and `findings` are the same wherever the same behaviour is seen, and the digest covers
them. Everything that may differ between two such runs is in `run`.
"""

from typing import Any, Literal

from msgspec import Struct

from replayproof.model.harms import Harm
from replayproof.model.verdicts import Judgement, Verdict

RECEIPT_SCHEMA = "replayproof/receipt/1"
NO_STORE = "none"
"""The store of a scenario that has no graph."""


class Pins(Struct, frozen=True):
    """The packages of one environment."""

    requirements_sha256: str | None
    """Of the file as the user gave it; `None` if they gave a version or pins instead."""
    pins: dict[str, str]


class Schedule(Struct, frozen=True):
    """What was arranged, as opposed to what was observed."""

    steps: list[str] = []
    """Each hold, kill and release that the story asked for, in order."""
    switch_at: int | None = None
    """In a case across two environments, how many processes use the first."""


class Inputs(Struct, frozen=True):
    scenario: str
    sources: dict[str, str]
    """SHA-256 by path, relative to the story's folder. A saver's files start with `store:`."""
    environments: list[Pins]
    store: str
    parameters: dict[str, Any]
    settings: dict[str, str]
    """Variables that the scenario sets for its processes, strict msgpack among them."""
    schedule: Schedule


class About(Struct, frozen=True):
    """What a reader needs to know about the scenario."""

    topic: str
    tags: list[str]
    description: str
    story: str | None = None
    """The key in `inputs.sources` of the story's file; `None` if the run cannot be rerun from it."""
    headline: str | None = None
    """The question on the report's first screen that this scenario helps to answer."""
    harms: dict[str, Harm] = {}
    """By the cause of each hazard among the findings whose story states its harm."""


class ProcessRecord(Struct, frozen=True):
    name: str
    pid: int
    environment: str
    launch: Literal["fork", "cold", "script"]
    hash_seed: int
    ended: str
    """`exit N`, `killed` as the story asked, or `signal NAME`."""
    started_ms: float
    ended_ms: float
    output: str = ""
    """The end of what it printed, kept only if the case did not hold."""


EventKind = Literal["request", "node", "effect", "save", "hold", "release", "kill", "raised", "fault"]


class Event(Struct, frozen=True):
    ms: float
    process: int | None
    """An index into `processes`; `None` for what the story did to the store."""
    kind: EventKind
    name: str


class Edge(Struct, frozen=True):
    source: str
    target: str
    conditional: bool = False
    label: str | None = None


class GraphShape(Struct, frozen=True):
    """From the compiled graph's `get_graph()`. A subgraph's nodes are named `parent:child`."""

    nodes: list[str]
    edges: list[Edge]


class RunRecord(Struct, frozen=True):
    started: str
    seconds: float
    harness: str
    platform: str
    environments: list[str]
    """Names of the manifest's environments, in the order of `inputs.environments`."""
    pythons: list[str]
    processes: list[ProcessRecord] = []
    events: list[Event] = []
    events_left_out: int = 0
    graph: GraphShape | None = None
    error: str | None = None
    """The traceback or explanation behind an `error` finding."""
    servers: list[str] = []
    """The database that its processes used, with its version. Two environments may have two SQLites."""


class Receipt(Struct, frozen=True):
    schema: str
    case: str
    """Unique within a run, and safe as a file name or an anchor."""
    verdict: Verdict
    about: About
    inputs: Inputs
    findings: list[Judgement]
    run: RunRecord
    digest: str
