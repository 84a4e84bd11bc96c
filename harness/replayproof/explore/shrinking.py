"""Greedy shrinking: take the first simpler case that shows the same symptom, until none does."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

Case = TypeVar("Case")
Proof = TypeVar("Proof")


def shrunk(
    case: Case,
    proof: Proof,
    simpler: Callable[[Case], Iterable[Case]],
    shows: Callable[[Case], Proof | None],
    most_tries: int,
) -> tuple[Case, Proof]:
    """Bounded by tries and not by a clock, so that one case always shrinks to the same."""
    tried, start = {case}, 0
    while True:
        # Those before the last success have mostly failed already, so they come last.
        candidates = enumerate(simpler(case))
        earlier = list(itertools.islice(candidates, start))
        for start, candidate in itertools.chain(candidates, earlier):  # noqa: B007
            if candidate in tried:
                continue
            if len(tried) > most_tries:
                return case, proof
            tried.add(candidate)
            if (found := shows(candidate)) is not None:
                case, proof = candidate, found
                break
        else:
            return case, proof


def variants(value: Any, rewrites: Callable[[Any], Iterable[Any]]) -> Iterator[Any]:
    """`value` with one part of it dropped, set back to its default, or rewritten; outer parts first."""
    yield from rewrites(value)
    if isinstance(value, tuple):
        if len(value) > 3:
            yield from (value[: len(value) // 2], value[len(value) // 2 :])
        yield from (value[:index] + value[index + 1 :] for index in range(len(value)))
        for index, item in enumerate(value):
            yield from ((*value[:index], each, *value[index + 1 :]) for each in variants(item, rewrites))
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        for field in dataclasses.fields(value):
            part = getattr(value, field.name)
            if field.default not in (dataclasses.MISSING, part):
                yield dataclasses.replace(value, **{field.name: field.default})
            for each in variants(part, rewrites):
                yield dataclasses.replace(value, **{field.name: each})


def parts(value: Any) -> Iterator[Any]:
    """Every dataclass in `value`, itself first."""
    if isinstance(value, tuple):
        for item in value:
            yield from parts(item)
    elif dataclasses.is_dataclass(value):
        yield value
        for part in vars(value).values():
            yield from parts(part)
