"""Which generated cases are played where, and for how long."""

import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from replayproof.explore.stories import generated_cases_agree_with_their_oracle
from replayproof.model.manifest import Shard
from replayproof.runner import Case
from replayproof.stores import Store

BATCH = 25
"""Cases to a receipt. Each batch has a new process and an empty store, which keeps memory flat."""
_WAVE_SECONDS = 20


@dataclass(frozen=True)
class Batches:
    search: str
    seed: int
    places: Sequence[tuple[tuple[str, ...], Store]]
    """Each with one environment, or the two that it switches between."""
    shard: Shard | None

    def between(self, start: int, stop: int) -> list[Case]:
        """This shard's, of the cases from `start` up to `stop`."""
        index, total = (self.shard.index - 1, self.shard.total) if self.shard else (0, 1)
        return [
            self._case(environments, store, first, min(BATCH, stop - first))
            for place, (environments, store) in enumerate(self.places)
            for first in range(start, stop, BATCH)
            if (first // BATCH + place) % total == index
        ]

    def waves(self, seconds: float) -> Iterator[list[Case]]:
        """Whole waves, so that the cases played have no gap and `--cases` can repeat them."""
        deadline, start, size = time.monotonic() + seconds, 0, self.shard.total if self.shard else 1
        least = size
        while not start or time.monotonic() < deadline:
            began = time.monotonic()
            yield self.between(start, start + size * BATCH)
            start, now = start + size * BATCH, time.monotonic()
            size = max(least, int(size * min(2, min(_WAVE_SECONDS, deadline - now) / max(now - began, 0.01))))

    def _case(self, environments: tuple[str, ...], store: Store, first: int, count: int) -> Case:
        switches = len(environments) > 1
        given = {
            "search": self.search,
            "seed": self.seed,
            "first": first,
            "count": count,
            "switches": switches,
        }
        return Case(
            generated_cases_agree_with_their_oracle, environments, store, given, 1 if switches else None
        )


def places_of(
    search: str, environments: Sequence[str], stores: Sequence[Store]
) -> list[tuple[tuple[str, ...], Store]]:
    pairs = list(itertools.permutations(environments, 2)) if search == "graphs" else []
    return [
        (names, store)
        for names in (*((each,) for each in environments), *pairs)
        for store in stores
        if not names[1:] or store.capabilities is None or "durable" in store.capabilities
    ]
