"""What the two searches have in common."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

from replayproof.explore.scripts import ScriptedSaver
from replayproof.explore.workers import Workers
from replayproof.judging.faults import Fault
from replayproof.plays.history import History
from replayproof.processes import ProcessFailure

Generated = TypeVar("Generated")
Played = TypeVar("Played", contravariant=True)
TWO_RELEASES = "two-releases"
THE_STORE, SWITCH = "this store", "a switch of release"
"""The features that say where a fault lies."""
_OF_A_WHOLE_PLAY = ("run-hangs", "run-stalls")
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


def symptom_of(fault: Fault) -> tuple[str, str]:
    """The code, and `how` without `runtime/` or `saver/`."""
    return fault.code, fault.how.partition("/")[2]


def are_alike(symptom: Sequence[str], other: Sequence[str]) -> bool:
    """Whether a wrong result is returned or only stored depends on how the run pauses, not on its cause.

    Holding on to one of the two would keep a breakpoint where a question does as well.
    """
    return symptom[0] == other[0] and (symptom[1] == other[1] or symptom[0] == "pause-changes-result")


class Unjudged(Exception):
    """The case has no oracle."""


class Play(Protocol[Played]):
    def __call__(self, case: Played, workers: Workers, last_request: int | None = None) -> PlayedCase:
        """It may leave out what follows `last_request`."""


@dataclass(frozen=True)
class Search(Generic[Generated]):
    generate: Callable[[random.Random, frozenset[str]], Generated]
    play: Play[Generated]
    simpler: Callable[[Generated], Iterable[Generated]]
    """The boldest first."""
    features: Callable[[Generated], frozenset[str]]
    """Those of a shrunk case are what its fault takes."""
    script: Callable[[Generated, PlayedCase, str, ScriptedSaver], str]
    """Shows the first fault of the played case, and prints the given words for it."""
    usual_cases: int = 100
    """How many a default run plays on each store."""
    planned: Callable[[Workers, int, int, frozenset[str]], Generated | None] = lambda *_: None
    """The case of a seed and a number, if that one is not left to chance."""

    def case(self, workers: Workers, seed: int, number: int, *, switches: bool) -> Generated:
        abilities = frozenset([*filter(workers.lab.has, _ABILITIES), *[TWO_RELEASES] * switches])
        planned = self.planned(workers, seed, number, abilities)
        return planned or self.generate(random.Random(f"{seed}/{workers.lab.store}/{number}"), abilities)

    def showing(self, symptom: tuple[str, str], workers: Workers) -> Callable[[Generated], PlayedCase | None]:
        """For shrinking. It plays a case only as far as the last one that showed the symptom had to go."""
        last_request = None

        def shows(case: Generated) -> PlayedCase | None:
            nonlocal last_request
            try:
                played = self.play(case, workers, last_request)
            except (Unjudged, ProcessFailure):
                return None
            faults = [fault for fault in played.faults if are_alike(symptom_of(fault), symptom)]
            if faults and symptom[0] not in _OF_A_WHOLE_PLAY:
                last_request = faults[0].facts["request"]
            return played._replace(faults=faults) if faults else None

        return shows
