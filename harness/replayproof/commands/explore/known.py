"""Which shrunk cases a hazard of the catalogue already describes.

A hazard excuses only a case that takes all that it needs and nothing that it does not explain, and only
one that shows on `InMemorySaver`: never the fault of a saver.
"""

import functools
from dataclasses import dataclass

from replayproof.catalogue import select
from replayproof.model.exploration import ShrunkCase
from replayproof.model.verdicts import Hazard


@dataclass(frozen=True)
class Known:
    name: str
    """Of the hazard, in the file of its scenario."""
    scenario: str
    symptoms: tuple[str, ...]
    """Each a code, or `code: how`."""
    needs: tuple[str, ...]
    allows: tuple[str, ...] = ()

    @functools.cached_property
    def hazard(self) -> Hazard:
        hazard: Hazard = select([self.scenario])[0].story.__globals__[self.name]
        return hazard

    def describes(self, shrunk: ShrunkCase) -> bool:
        has_symptom = {shrunk.code, f"{shrunk.code}: {shrunk.how}"} & {*self.symptoms}
        fits = {*self.needs} <= {*shrunk.takes} <= {*self.needs, *self.allows}
        return bool(has_symptom) and fits and (shrunk.store is None or bool(shrunk.environments[1:]))


KNOWN: tuple[Known, ...] = ()


def known_hazard(shrunk: ShrunkCase) -> Known | None:
    return next((each for each in KNOWN if each.describes(shrunk)), None)
