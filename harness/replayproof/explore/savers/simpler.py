"""Simpler sequences of saver calls."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from replayproof.explore.savers.calls import SPECIAL_CHANNELS, VALUES, Calls, Get, List, Pair, Put, tidied
from replayproof.explore.shrinking import variants


def simpler(case: Calls) -> Iterator[Calls]:
    return map(tidied, variants(case, _rewrites))


def _rewrites(part: Any) -> Iterator[Any]:
    match part:
        case Calls(calls):
            # Of a long sequence, a fault takes only a few calls.
            for size in (size for size in (32, 16, 8, 4, 2) if 2 * size < len(calls)):
                for end in range(len(calls), 0, -size):
                    yield dataclasses.replace(part, calls=calls[: max(0, end - size)] + calls[end:])
            yield from (
                dataclasses.replace(part, calls=calls[:at] + calls[at + 1 :]) for at in range(len(calls))
            )
            yield from _renamed(part, "thread", ("a", "b"))
            yield from _renamed(part, "namespace", ("", "sub:1"))
            puts_first = sorted(part.calls, key=lambda each: not isinstance(each, Put))
            yield dataclasses.replace(part, calls=tuple(puts_first))
            yield from _lists_as_gets(part)
        case Put() if part.followers > 1:
            yield from (dataclasses.replace(part, followers=part.followers * each // 8) for each in (4, 7))
        case List():
            if part.thread is None or part.namespace is None:
                yield dataclasses.replace(part, thread=part.thread or "a", namespace="")
            else:
                yield Get(part.thread, part.namespace)
        case Pair() if part.value in VALUES:
            yield Pair("x" if part.key in SPECIAL_CHANNELS else part.key, part.value)
            yield Pair(part.key, "number")


def _lists_as_gets(case: Calls) -> Iterator[Calls]:
    """What is wrong in a listing is often wrong in one checkpoint of it."""
    for at, call in enumerate(case.calls):
        for put in (each for each in case.calls[:at] if isinstance(each, Put) and isinstance(call, List)):
            for number in (put.number, put.number + put.followers):
                get = Get(put.thread, put.namespace, number)
                yield dataclasses.replace(case, calls=(*case.calls[:at], get, *case.calls[at + 1 :]))


def _renamed(case: Calls, field: str, plain: tuple[str, ...]) -> Iterator[Calls]:
    """Every use of one name at once, since the calls would no longer meet if only one changed."""
    for old in dict.fromkeys(getattr(each, field, None) for each in case.calls):
        for new in plain[: plain.index(old)] if old in plain else plain * (old is not None):
            change: dict[str, Any] = {field: new}
            calls = (
                dataclasses.replace(c, **change) if getattr(c, field, None) == old else c for c in case.calls
            )
            yield dataclasses.replace(case, calls=tuple(calls))
