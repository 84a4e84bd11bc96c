"""A covering array of strength three: few rows, in which any three factors take all their levels together."""

import itertools
import random
from collections.abc import Mapping, Sequence
from typing import Any


def covering_rows(factors: Mapping[str, Sequence[Any]], rng: random.Random) -> list[dict[str, Any]]:
    """Each row starts from a combination that is still unmet, and adds the levels that meet most others."""
    # A level is a bit, so that a combination is a sum.
    bits = (1 << place for place in itertools.count())
    widest_first = sorted(factors.items(), key=lambda factor: -len(factor[1]))
    columns = {
        name: {next(bits): level for level in rng.sample(levels, len(levels))}
        for name, levels in widest_first
    }
    triples = [
        triple
        for three in itertools.combinations(columns.values(), 3)
        for triple in itertools.product(*three)
    ]
    unmet, rows = set(map(sum, triples)), []
    for triple in triples:
        if sum(triple) not in unmet:
            continue
        chosen = list(triple)
        for column in rng.sample(list(columns.values()), len(columns)):
            if column.keys().isdisjoint(triple):
                pairs = list(map(sum, itertools.combinations(chosen, 2)))
                gains = {bit: sum(pair + bit in unmet for pair in pairs) + rng.random() for bit in column}
                chosen.append(max(gains, key=gains.__getitem__))
        unmet.difference_update(map(sum, itertools.combinations(chosen, 3)))
        rows.append(
            {name: column[bit] for name, column in columns.items() for bit in chosen if bit in column}
        )
    return rows
