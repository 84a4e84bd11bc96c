"""Random sequences of saver calls. Each draws on a few ids and kinds of call, so that these meet often."""

import dataclasses
import random
from collections.abc import Iterator

from replayproof.explore.savers.calls import (
    NAMESPACES,
    SPECIAL_CHANNELS,
    THREADS,
    Call,
    Calls,
    Delete,
    Get,
    List,
    Pair,
    Put,
    PutAgain,
    PutWrites,
    Reopen,
    tidied,
)

_METADATA: dict[str, tuple[str | int, ...]] = {
    "user": ("ann", "Ann", "an", "7"),
    "score": (0, 7, 70),
    "source": ("input", "update"),
}
_VALUE_WEIGHTS = {"text": 1, "number": 1, "false": 1, "empty": 1, "nested": 1, "bytes": 1, "long": 0.2}
_KINDS = ("writes", "again", "get", "list", "delete", "reopen")


def generate(rng: random.Random, abilities: frozenset[str]) -> Calls:
    return tidied(Calls(tuple(_CallGenerator(rng, abilities).calls()), "async" in abilities))


class _CallGenerator:
    def __init__(self, rng: random.Random, abilities: frozenset[str]) -> None:
        self._rng = rng
        odd = rng.sample(list(THREADS), rng.choice((0, 1, 1, 2)))
        self._threads = list(dict.fromkeys([*rng.sample(["a", "ab"], rng.randint(1, 2)), *odd]))
        self._namespaces = ["", *rng.sample(NAMESPACES[1:], rng.choice((0, 0, 1, 3)))]
        needs = {"delete": "delete-thread", "reopen": "durable"}
        kinds = [each for each in _KINDS if each not in needs or needs[each] in abilities]
        self._kinds = ["put", "put", *(each for each in kinds if rng.random() < 0.6)]
        # Most histories are short, and a few pass the page sizes that databases and drivers like.
        self._followers = rng.choices((0, 12, 130, 1100), (88, 8, 3.5, 0.5))[0]
        self._puts: list[Put] = []
        self._next = 1

    def calls(self) -> Iterator[Call]:
        rng = self._rng
        for _ in range(rng.randint(4, 24)):
            match rng.choice(self._kinds) if self._puts else "put":
                case "put":
                    put = self._put()
                    if "writes" in self._kinds and rng.random() < 0.1:
                        yield self._writes(put)  # Under `async` durability a task can outrun its checkpoint.
                    yield put
                case "writes":
                    yield (writes := self._writes(rng.choice(self._puts[-2:])))
                    if rng.random() < 0.4:  # As when a task asks its second question.
                        yield dataclasses.replace(writes, mark=writes.mark + 1)
                case "again":
                    yield PutAgain(self._puts[-1].number)
                case "get":
                    asked, other = rng.choice(self._puts), rng.choice(self._puts)
                    number = rng.choice((None, asked.number, asked.number, other.number))
                    yield Get(rng.choice((asked.thread, *self._threads[-1:])), asked.namespace, number)
                case "list":
                    yield self._list()
                case "delete":
                    yield Delete(rng.choice(self._threads))
                case "reopen":
                    yield Reopen()
        # Whatever the calls have left behind is looked at, in both ways.
        for thread, namespace in dict.fromkeys((each.thread, each.namespace) for each in self._puts):
            yield from (Get(thread, namespace), List(thread, namespace))
        yield from (Get(each.thread, each.namespace, each.number) for each in self._puts[:4])
        yield from (self._list() for _ in range(4 * ("list" in self._kinds)))

    def _put(self) -> Put:
        rng = self._rng
        thread, namespace = rng.choice(self._threads), rng.choice(self._namespaces)
        beside = [each.number for each in self._puts if (each.thread, each.namespace) == (thread, namespace)]
        parent = (beside[-1] if rng.random() < 0.8 else rng.choice(beside)) if beside else None
        followers, self._followers = self._followers, 0
        keys = rng.sample(["x", "y", "branch:to:z"], rng.randint(0, 3))
        # Every follower would hold a copy of a long value.
        changes = tuple(Pair(key, "nested" if followers else self._value()) for key in keys)
        self._puts.append(Put(self._next, thread, namespace, parent, changes, self._pairs(), followers))
        self._next += followers + 1
        return self._puts[-1]

    def _writes(self, put: Put) -> PutWrites:
        rng = self._rng
        special = rng.sample(SPECIAL_CHANNELS, rng.choice((0, 0, 1, 1, 2)))
        count = rng.choice((0, 0, 0, 1)) if special else rng.choices((1, 2, 3, 12, 30), (5, 4, 3, 3, 2))[0]
        keys = [*special, *rng.choices(["x", "y"], k=count)]
        writes = tuple(Pair(key, self._value() if count < 12 else "number") for key in keys)
        return PutWrites(put.number, writes, rng.randint(0, 2), rng.randint(0, 99), rng.choice((1, 1, 2)))

    def _list(self) -> List:
        rng, put = self._rng, self._rng.choice(self._puts)
        filters = ((), put.metadata, self._pairs(), (Pair("step", put.number),))
        listing = List(
            None if rng.random() < 0.1 else put.thread,
            None if rng.random() < 0.2 else put.namespace,
            rng.choice(filters) if rng.random() < 0.6 else (),
            rng.choice((None, rng.choice(self._puts).number + rng.randint(0, put.followers))),
            rng.choice((None, None, 1, 1, 2, 3, 120)),
        )
        # Across namespaces a limit would leave only the count to be judged.
        return dataclasses.replace(listing, limit=None) if listing.namespace is None else listing

    def _pairs(self) -> tuple[Pair, ...]:
        keys = self._rng.sample(list(_METADATA), self._rng.randint(0, 2))
        return tuple(Pair(key, self._rng.choice(_METADATA[key])) for key in keys)

    def _value(self) -> str:
        return self._rng.choices(list(_VALUE_WEIGHTS), list(_VALUE_WEIGHTS.values()))[0]
