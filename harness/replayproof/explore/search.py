"""What the two searches have in common."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from replayproof.explore.scripts import ScriptedSaver
from replayproof.explore.workers import Workers
from replayproof.judging.faults import Fault
from replayproof.plays.history import History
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


class PlayedCase(NamedTuple):
    faults: Sequence[Fault]
    history: History = History([])
    """Of a graph, for its script."""

    def showing(self, symptom: tuple[str, str]) -> "PlayedCase | None":
        """Narrowed to the fault with this symptom, if it has one."""
        faults = [fault for fault in self.faults if symptom_of(fault) == symptom]
        return self._replace(faults=faults) if faults else None


def symptom_of(fault: Fault) -> tuple[str, str]:
    """What a case must keep showing while it shrinks: the code, and `how` without `runtime/` or `saver/`."""
    return fault.code, fault.how.partition("/")[2]


class Unjudged(Exception):
    """The case has no oracle."""


@dataclass(frozen=True)
class Search(Generic[Generated]):
    generate: Callable[[random.Random, frozenset[str]], Generated]
    play: Callable[[Generated, Workers], PlayedCase]
    simpler: Callable[[Generated], Iterable[Generated]]
    """The boldest first."""
    features: Callable[[Generated], frozenset[str]]
    """Those of a shrunk case are what its fault takes."""
    script: Callable[[Generated, PlayedCase, str, ScriptedSaver], str]
    """Shows the first fault of the played case, and prints the given words for it."""

    def case(self, lab: Lab, seed: int, number: int, *, switches: bool) -> Generated:
        abilities = frozenset([*filter(lab.has, _ABILITIES), *[TWO_RELEASES] * switches])
        return self.generate(random.Random(f"{seed}/{lab.store}/{number}"), abilities)
