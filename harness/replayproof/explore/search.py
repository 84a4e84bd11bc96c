"""What the two searches have in common."""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from replayproof.explore.scripts import ScriptedSaver
from replayproof.explore.workers import Workers
from replayproof.story import Lab

Generated = TypeVar("Generated")
TWO_RELEASES = "two-releases"
THE_STORE, SWITCH = "this store", "a switch of release"
"""The features that say where a fault lies."""
_ABILITIES = (
    "async",
    "durable",
    "durability",
    "deferred-nodes",
    "delete-thread",
    "delta-channel",
    "functional-api",
    "tool-node",
)


class Symptom(NamedTuple):
    """What a case must keep showing while it shrinks."""

    code: str
    how: str = ""


HANGS = Symptom("run-hangs")


@dataclass(frozen=True)
class Sighting:
    symptom: Symptom
    detail: str
    """What was seen, in the names that the script uses."""
    evidence: Any = None
    """What the search's own `script` needs."""


class Unjudged(Exception):
    """The case has no oracle."""


@dataclass(frozen=True)
class Search(Generic[Generated]):
    generate: Callable[[random.Random, frozenset[str]], Generated]
    play: Callable[[Generated, Workers], list[Sighting]]
    simpler: Callable[[Generated], Iterable[Generated]]
    """The boldest first."""
    features: Callable[[Generated], frozenset[str]]
    """Those of a shrunk case are what its fault takes."""
    script: Callable[[Generated, Sighting, ScriptedSaver], str]

    def case(self, lab: Lab, seed: int, number: int, *, switches: bool) -> Generated:
        abilities = frozenset([*filter(lab.has, _ABILITIES), *[TWO_RELEASES] * switches])
        return self.generate(random.Random(f"{seed}/{lab.store}/{number}"), abilities)
