"""The one call matcher: which calls of one run are those of another. Parallel branches have no order."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from replayproof.judging.differences import Difference, Generated, differences, masked
from replayproof.plays.events import Call
from replayproof.plays.history import Moment
from replayproof.wire.values import same_encoded

_PLACES = 4


@dataclass(frozen=True)
class Deed:
    """One thing that the app meant to do, with every attempt at it."""

    attempts: list[Moment[Call]]

    @property
    def call(self) -> Call:
        return self.attempts[0].event

    @property
    def turn(self) -> int:
        return self.attempts[0].exchange.turn


Done = TypeVar("Done", Call, Deed)
"""Deeds come from runs of one code. Bare calls may come from two, so their lines and tasks do not count."""


def unmatched(ours: Iterable[Done], theirs: Iterable[Done], generated: Generated) -> list[Done]:
    """Those of `ours` that have no twin of their own among `theirs`.

    Of several equal deeds, those that are made at the same place pair up first.
    """
    index = CallIndex(generated, theirs)
    alone = [(done, index.like(_call_of(done))) for done in ours]
    taken: set[int] = set()
    for looseness in range(_PLACES):
        left, alone = alone, []
        for done, twins in left:
            place = _places(done)[looseness]
            free = (twin for twin in twins if id(twin) not in taken and _places(twin)[looseness] == place)
            if twin := next(free, None):
                taken.add(id(twin))
            else:
                alone.append((done, twins))
    return [done for done, _ in alone]


def nearest(others: Iterable[Call], call: Call, generated: Generated) -> list[Difference] | None:
    """How the arguments differ from those of the most similar call of the effect. `None` if there is none."""
    found = (changed_arguments(other, call, generated) for other in others if other.effect == call.effect)
    return min(found, key=len, default=None)


def changed_arguments(before: Call, after: Call, generated: Generated) -> list[Difference]:
    return differences(before.arguments, after.arguments, generated, "arguments")


def same_call(left: Call, right: Call, generated: Generated) -> bool:
    return left.effect == right.effect and not changed_arguments(left, right, generated)


def same_key(left: Call, right: Call) -> bool:
    return left.has_key and same_encoded(left.key, right.key)


def by_the_same_code(left: Deed, right: Deed) -> bool:
    """True if one line makes both calls, whatever their arguments."""
    return left.call.place == right.call.place


class CallIndex(Generic[Done]):
    """Finds those with a call's effect and arguments without comparing it to all."""

    def __init__(self, generated: Generated, done: Iterable[Done] = ()) -> None:
        self._generated = generated
        self._ignores = any(glob.startswith(("arguments", "*")) for glob in generated.ignore)
        self._buckets: dict[tuple[str, str], list[Done]] = collections.defaultdict(list)
        for item in done:
            self.add(item)

    def add(self, done: Done) -> None:
        self._bucket(_call_of(done)).append(done)

    def like(self, call: Call) -> Sequence[Done]:
        alike = self._bucket(call)
        if self._ignores:  # Then only the line can still tell an approval mail from a decline.
            alike = [done for done in alike if isinstance(done, Call) or done.call.line == call.line]
        return [done for done in alike if same_call(_call_of(done), call, self._generated)]

    def _bucket(self, call: Call) -> list[Done]:
        return self._buckets[call.effect, "" if self._ignores else masked(call.arguments, self._generated)]


def _call_of(done: Call | Deed) -> Call:
    return done.call if isinstance(done, Deed) else done


def _places(done: Call | Deed) -> tuple[object, ...]:
    """Where a deed is made, from the exact place to any."""
    if isinstance(done, Call):
        return (None,) * _PLACES
    answers = [given.number for given in done.attempts[0].exchange.deliveries]
    return (answers, done.call.by.task), answers, done.call.by.task, None
