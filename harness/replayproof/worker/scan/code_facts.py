"""What a node's source shows without running it: the keys it reads, the questions it asks.

Python cannot be read for certain, so each kind of fact comes with a flag that says that there may
be more. Rules block a thread only on what was seen, and warn where a flag is set.
"""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

from replayproof.worker.scan.field_use import FieldUse
from replayproof.worker.scan.tools import Tool


class TaskCall(NamedTuple):
    name: str
    arguments: str
    """Their source."""
    once: bool
    """Neither behind a condition nor in a loop."""


@dataclasses.dataclass
class CodeFacts:
    reads: set[str] = dataclasses.field(default_factory=set)
    """Keys read in any way."""
    indexes: set[str] = dataclasses.field(default_factory=set)
    """Keys read as `state[key]` with no test for them in sight."""
    needs: set[str] = dataclasses.field(default_factory=set)
    """Those of `indexes` that every call reads."""
    mentions: set[str] = dataclasses.field(default_factory=set)
    """Every other string and keyword: the keys it may write and the nodes it may go to."""
    questions: list[tuple[str, ...]] = dataclasses.field(default_factory=list)
    """For each `interrupt()` in source order, the fixed text of its question."""
    tasks: set[str] = dataclasses.field(default_factory=set)
    """Names of the `@task` functions it calls, and of those that they call."""
    calls: list[TaskCall] = dataclasses.field(default_factory=list)
    """Its own calls of them, in source order."""
    approaches: set[str] = dataclasses.field(default_factory=set)
    """For each `interrupt()`, a fingerprint of the code that leads up to it."""
    tools: dict[str, Tool] = dataclasses.field(default_factory=dict)
    fields: FieldUse = dataclasses.field(default_factory=FieldUse)
    questions_vary: bool = False
    """Some `interrupt()` is behind a condition or in a loop, so source order need not be call order."""
    subgraphs_vary: bool = False
    jumps: bool = False
    """It builds a `Command` or a `Send`."""
    reads_unseen: bool = False
    returns_unseen: bool = False
    calls_unseen: bool = False
    fingerprint: str = ""
