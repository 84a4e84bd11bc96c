"""Finding where an observation changes along a row of releases. Pure: the observing is passed in."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import pairwise

Observe = Callable[[str], Hashable | None]
"""What a release shows, or `None` if it cannot be used. It is asked again freely, so it should remember."""
Neighbours = tuple[str, str]


def by_halves(versions: Sequence[str], observe: Observe) -> Iterator[Neighbours]:
    """Every boundary that differing ends lead to. A change that is undone within one half is missed."""
    if observe(versions[0]) == observe(versions[-1]):
        return
    middle = (len(versions) - 1) / 2
    inner = sorted(range(1, len(versions) - 1), key=lambda place: abs(place - middle))
    split = next((place for place in inner if observe(versions[place]) is not None), None)
    if split is None:
        yield versions[0], versions[-1]
    else:
        yield from by_halves(versions[: split + 1], observe)
        yield from by_halves(versions[split:], observe)


def trials_left_by_halves(seen: Sequence[Hashable | None]) -> int:
    """If each gap hides one change. `seen` has each usable release, with `None` if it was not tried."""
    if seen[0] is None or seen[-1] is None:
        return [seen[0], seen[-1]].count(None) + (len(seen) - 2).bit_length()
    tried = (place for place, each in enumerate(seen) if each is not None)
    gaps = (end - start - 1 for start, end in pairwise(tried) if seen[start] != seen[end])
    return sum(gap.bit_length() for gap in gaps)


def one_by_one(versions: Sequence[str], observe: Observe) -> Iterator[Neighbours]:
    usable = (version for version in versions if observe(version) is not None)
    return ((before, after) for before, after in pairwise(usable) if observe(before) != observe(after))
