"""Planned sequences of saver calls, which together meet every combination of three conditions.

Each is one story: a history is saved among its neighbours, read, copied, removed, read again and continued.
Its conditions are a row of a covering array. Chance picks only among the members of a condition's class.
"""

import functools
import itertools
import random
from collections.abc import Iterator
from typing import Any

from replayproof.explore.covering import covering_rows
from replayproof.explore.savers.calls import (
    NAMESPACES,
    SPECIAL_CHANNELS,
    Call,
    Calls,
    Copy,
    Delete,
    DeleteRuns,
    Get,
    List,
    Pair,
    Prune,
    Put,
    PutAgain,
    PutBack,
    PutWrites,
    Reopen,
    tidied,
)
from replayproof.explore.savers.probing import saver_abilities
from replayproof.explore.workers import Workers

ROUND, _RANDOM_FIRST = 375, 100
"""Of each round of cases, these are left to chance. Then come the planned ones, and chance has the rest."""
_SEPARATED = ("a:b", "a/b", "a#b", "a|b", "a$b")
_WANTED = (Pair("user", "ann"), Pair("score", 7), Pair("tries", 0), Pair("done", False))
_HALF_WANTED = (Pair("user", "ann"), Pair("score", 70), Pair("tries", 1), Pair("done", True))
_UNWANTED = (Pair("user", "Anna"), Pair("score", 0))
_COPY = "copy"
CONDITIONS: dict[str, tuple[Any, ...]] = {
    "thread": (("a",), ("ab", "A", "á", "a "), ("a*", "a?"), ("a%", "a_"), ("[a]", "a.", "a\\"), _SEPARATED),
    "namespace": ("", "sub:1", "sub:1|inner:2"),
    "history": ("chain", "fork", "long"),
    "values": (("text", "number"), ("false", "empty", "none"), ("nested",), ("bytes",), ("long",)),
    "writes": (1, 3, 30),
    "special writes": ("none", "first", "replaced", "in the batch"),
    "tasks": ((1,), (3, 1, 0, 2)),
    "writes arrive": ("before their checkpoint", "at the latest", "before the next", "after the next"),
    "retries the put": (False, True),
    "retries the writes": (False, True),
    "reopens": ("never", "between saves", "before reads"),
    "reads between saves": (False, True),
    "filters": (
        ((),),
        ((Pair("user", "ann"),), (Pair("user", "Ann"),)),
        ((Pair("score", 7),), (Pair("score", "7"),)),
        ((Pair("tries", 0),), (Pair("done", False),)),
        (_WANTED[:2],),
    ),
    "before": (False, True),
    "limit": (None, 1, 2, 20),
    "lists all threads": (False, True),
    "copies": (False, True),
    "removal": ("delete_thread", "keep_latest", "delete", "an earlier run", "the latest run"),
    "removes several": (False, True),
}
# The ability that a condition takes.
_NEEDS: dict[tuple[str, Any], str] = {
    ("reopens", "between saves"): "durable",
    ("reopens", "before reads"): "durable",
    ("copies", True): "copy_thread",
    **{("removal", way): way for way in ("delete_thread", "keep_latest", "delete")},
    **{("removal", way): "delete_for_runs" for way in ("an earlier run", "the latest run")},
}


def planned(workers: Workers, seed: int, number: int, abilities: frozenset[str]) -> Calls | None:
    if number % ROUND < _RANDOM_FIRST:
        return None
    return situation(seed, number, abilities | saver_abilities(workers, is_async="async" in abilities))


def situation(seed: int, number: int, abilities: frozenset[str]) -> Calls | None:
    rows, place = _rows(f"{seed}/{number // ROUND}", abilities), number % ROUND - _RANDOM_FIRST
    if not 0 <= place < len(rows):
        return None
    calls = tuple(_Situation(rows[place], random.Random(f"{seed}/{number}")).calls())
    return tidied(Calls(calls, "async" in abilities, "task-paths" in abilities, "task-order" in abilities))


@functools.lru_cache(maxsize=8)
def _rows(seed: str, abilities: frozenset[str]) -> list[dict[str, Any]]:
    possible = {
        name: [level for level in levels if _NEEDS.get((name, level)) in (None, *abilities)] or [None]
        for name, levels in CONDITIONS.items()
    }
    return covering_rows(possible, random.Random(seed))


class _Situation:
    def __init__(self, row: dict[str, Any], rng: random.Random) -> None:
        self._row, self._numbers = row, itertools.count(1)
        self._thread, self._namespace = rng.choice(row["thread"]), row["namespace"]
        self._values = itertools.cycle(rng.sample(row["values"], len(row["values"])))
        self._other_threads = [name for name in ("a", "ab", rng.choice(_SEPARATED)) if name != self._thread][
            :2
        ]
        places = [(name, self._namespace) for name in self._other_threads]
        places += [(self._thread, name) for name in NAMESPACES if name != self._namespace]
        self._older = [self._neighbour(*place, None) for place in places]
        # A few pass the larger page sizes too.
        self._history = self._own_history(rng.choice((24, 24, 60, 130)) if row["history"] == "long" else 0)
        self._newer = [self._neighbour(put.thread, put.namespace, put.number) for put in self._older]
        self._written = self._history[-2 if "next" in row["writes arrive"] else -1]

    def calls(self) -> Iterator[Call]:
        row, latest = self._row, self._history[-1]
        yield from self._older
        yield from self._saves()
        for put in self._newer:
            yield from (put, PutWrites(put.number, (Pair("x", "number"),), task=1))
        yield from self._reads()
        if row["copies"]:
            yield from (Copy(self._thread, _COPY), List(_COPY, None))
        if row["removal"]:
            yield from self._removal()
            yield from self._reads()
        parent = self._history[3] if row["removal"] == "the latest run" else latest
        for thread in (self._thread, _COPY) if row["copies"] else (self._thread,):
            yield Put(next(self._numbers), thread, self._namespace, parent.number, (Pair("x", "text"),))
            yield from (Get(thread, self._namespace), List(thread, None))
        # Writes that a removal left behind can be seen only through their checkpoint.
        for put in (self._history[2], self._written):
            yield from (PutBack(put.number), Get(self._thread, self._namespace, put.number))

    def _neighbour(self, thread: str, namespace: str, parent: int | None) -> Put:
        run = (3 if parent else 2) if thread == self._thread else 4
        changes = () if parent else (Pair("x", "number"),)
        return Put(next(self._numbers), thread, namespace, parent, changes, _WANTED, run=run)

    def _own_history(self, followers: int) -> list[Put]:
        """Three runs of two checkpoints. Each filter, `before` and limit leaves out some, in any order."""
        steps = [
            ((Pair("x", "number"), Pair("w", "text")), _WANTED),
            ((Pair("branch:to:z", "none"),), _WANTED),
            ((Pair("y", next(self._values)),), _WANTED),
            ((Pair("branch:to:z", "cleared"),), _HALF_WANTED),
            ((Pair("x", "number"),), _WANTED),
            ((Pair("x", next(self._values)),), _UNWANTED),
        ]
        puts: list[Put] = []
        for step, (changes, metadata) in enumerate(steps):
            forks = self._row["history"] == "fork" and step == len(steps) - 1
            parent = puts[-2 if forks else -1].number if puts else None
            number, count = next(self._numbers), 0 if puts else followers
            puts.append(
                Put(number, self._thread, self._namespace, parent, changes, metadata, count, step // 2 + 1)
            )
            self._numbers = itertools.count(number + count + 1)
        return puts

    def _saves(self) -> Iterator[Call]:
        row, (*earlier, previous, latest) = self._row, self._history
        yield from earlier
        yield from (PutWrites(put.number, (Pair("y", "text"),), task=2) for put in earlier[::2])
        writes = list(self._writes())
        retry = [PutAgain(put.number) for put in (previous, latest) if row["retries the put"]]
        orders: dict[str, list[Call]] = {
            "before their checkpoint": [*writes, previous, latest, *retry[1:]],
            "at the latest": [previous, latest, *writes, *retry[1:]],
            "before the next": [previous, *writes, *retry[:1], latest],
            "after the next": [previous, latest, *writes, *retry[1:]],
        }
        for save in orders[row["writes arrive"]]:
            yield save
            if row["reopens"] == "between saves":
                yield Reopen()
            if row["reads between saves"]:
                yield from (
                    Get(self._thread, self._namespace, number) for number in (None, self._written.number)
                )

    def _writes(self) -> Iterator[PutWrites]:
        row, number = self._row, self._written.number
        special = tuple(Pair(channel, next(self._values)) for channel in SPECIAL_CHANNELS)
        for task in row["tasks"]:
            # One task has the batch. The others only have to be told apart from it.
            count, way = (row["writes"], row["special writes"]) if task == 1 else (1, "none")
            values = [next(self._values) if task == 1 else "number", *["number"] * (count - 1)]
            own = tuple(map(Pair, itertools.cycle("xxy"), values))
            batches = {
                "none": [own],
                "first": [special, own],
                "replaced": [tuple(Pair(channel, "text") for channel in SPECIAL_CHANNELS), special, own],
                "in the batch": [own + special],
            }
            for mark, batch in enumerate(batches[way]):
                yield from [PutWrites(number, batch, task, mark)] * (
                    2 if row["retries the writes"] and task == 1 else 1
                )

    def _reads(self) -> Iterator[Call]:
        row, thread, namespace = self._row, self._thread, self._namespace
        if row["reopens"] == "before reads":
            yield Reopen()
        yield from (
            Get(thread, namespace, number) for number in (None, self._written.number, self._newer[-1].number)
        )
        yield from (List(thread, namespace), *(List(name, None) for name in self._other_threads))
        before = self._history[-2].number if row["before"] else None
        for pairs in row["filters"]:
            yield List(thread, namespace, pairs, before, row["limit"])
        yield List(thread, None, row["filters"][0], before, row["limit"])
        if row["lists all threads"]:
            yield List(None, None, row["filters"][0], before)

    def _removal(self) -> Iterator[Call]:
        """With several, an empty list comes first, and one of the names was never stored."""
        way, several = self._row["removal"], self._row["removes several"]
        others = ("unknown", self._other_threads[-1]) if several else ()
        if way == "delete_thread":
            yield from map(Delete, (*others, self._thread))
        elif way in ("keep_latest", "delete"):
            yield from [Prune(None, strategy=way)] if several else []
            yield Prune(self._thread, others, way)
        else:
            run = 2 if way == "an earlier run" else 3
            yield from (DeleteRuns(()), DeleteRuns((9, 4, run))) if several else (DeleteRuns((run,)),)
