"""A sequence of saver calls, as data. Checkpoints go by number, and a higher number is a later id."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

from replayproof.explore.search import THE_STORE

SPECIAL_CHANNELS = ("__error__", "__interrupt__", "__resume__")
"""A task's later write to one of these replaces its earlier one: see `WRITES_IDX_MAP`."""
VALUES = {
    "text": "'text'",
    "number": "7",
    "false": "False",
    "empty": "[]",
    "nested": "{'items': [1, {'é': None}]}",
    "bytes": "b'\\x00\\xff'",
    "long": "'x' * 70_000",
}
"""Source by name. Each is stored beside its checkpoint's or write's number, so that no two are equal."""
THREADS = {
    "a": "",
    "b": "",
    "ab": "an id that starts with another",
    "A": "ids that differ in case",
    "á": "ids that differ in an accent",
    "a ": "ids that differ in a space",
    **dict.fromkeys(["a*", "a?", "[a]", "a%", "a_", "a.", "a\\"], "an id that reads as a pattern"),
    **dict.fromkeys(["a:b", "a/b", "a#b", "a|b", "a$b"], "an id with a separator"),
}
NAMESPACES = ("", "sub:1", "sub:12", "sub:1|inner:2")


@dataclass(frozen=True)
class Pair:
    key: str
    value: str | int
    """Of a channel, a name in `VALUES`."""


@dataclass(frozen=True)
class Put:
    number: int
    thread: str
    namespace: str = ""
    parent: int | None = None
    changes: tuple[Pair, ...] = ()
    """Every other channel is as in its parent."""
    metadata: tuple[Pair, ...] = ()
    followers: int = 0
    """Further checkpoints, each the child of the one before, which take the next numbers."""


@dataclass(frozen=True)
class PutAgain:
    number: int


@dataclass(frozen=True)
class PutWrites:
    number: int
    writes: tuple[Pair, ...]
    task: int = 0
    mark: int = 0
    """Stored with each special value, so that a replaced one can be told from its successor."""
    times: int = 1


@dataclass(frozen=True)
class Get:
    thread: str
    namespace: str = ""
    number: int | None = None


@dataclass(frozen=True)
class List:
    thread: str | None
    namespace: str | None = ""
    filter: tuple[Pair, ...] = ()
    before: int | None = None
    limit: int | None = None


@dataclass(frozen=True)
class Delete:
    thread: str


@dataclass(frozen=True)
class Reopen:
    pass


Call = Put | PutAgain | PutWrites | Get | List | Delete | Reopen


@dataclass(frozen=True)
class Calls:
    calls: tuple[Call, ...]
    is_async: bool


def tidied(case: Calls) -> Calls:
    """Without what LangGraph would never do, or the interface leaves open."""
    return dataclasses.replace(case, calls=tuple(_possible(case.calls)))


def _possible(calls: tuple[Call, ...]) -> Iterator[Call]:
    planned = {each.number: each for each in calls if isinstance(each, Put)}
    stored: dict[int, Put] = {}
    regular: dict[tuple[int, int], tuple[Pair, ...]] = {}
    special: set[tuple[int, int, str]] = set()
    for call in calls:
        match call:
            case Put():
                parent = stored.get(call.parent or 0)
                is_beside = parent and _place(parent) == _place(call)
                call = stored[call.number] = call if is_beside else dataclasses.replace(call, parent=None)
            case PutAgain():
                # Saves are chained, so only the latest checkpoint of a namespace is ever sent again.
                put = stored.get(call.number)
                later = (each for each in stored.values() if each.number > call.number)
                if not put or put.followers or _place(put) in map(_place, later):
                    continue
            case PutWrites():
                if call.number not in planned or not call.writes:
                    continue
                task = call.number, call.task
                own = tuple(each for each in call.writes if each.key not in SPECIAL_CHANNELS)
                others = {(*task, each.key) for each in call.writes if each.key in SPECIAL_CHANNELS}
                # The built-in savers disagree on a changed write, and on a batch that both adds and replaces.
                if own and (others & special or regular.setdefault(task, call.writes) != call.writes):
                    continue
                special |= others
            case Delete():
                gone = {number for number, put in stored.items() if put.thread == call.thread}
                stored = {number: put for number, put in stored.items() if number not in gone}
                planned = {number: put for number, put in planned.items() if number not in gone}
            case List() if call.thread is None or call.namespace is None:
                # The order across namespaces is open, and so is what a limit keeps.
                call = dataclasses.replace(call, namespace=None, limit=None)
        yield call


def _place(put: Put) -> tuple[str, str]:
    return put.thread, put.namespace


def features(case: Calls) -> frozenset[str]:
    return frozenset([THE_STORE, *filter(None, _features(case.calls))])


def _features(calls: tuple[Call, ...]) -> Iterator[str]:
    put: set[int] = set()
    for call in calls:
        yield THREADS.get(getattr(call, "thread", "") or "", "")
        yield "a namespace" * bool(getattr(call, "namespace", ""))
        match call:
            case Put():
                put.add(call.number)
                yield "a long history" * (call.followers > 5)
                yield "a long value" * any(each.value == "long" for each in call.changes)
            case PutAgain():
                yield "a retried put"
            case PutWrites():
                yield "put_writes"
                yield "a retried put_writes" * (call.times > 1)
                yield "writes before their checkpoint" * (call.number not in put)
                yield "a special channel" * any(each.key in SPECIAL_CHANNELS for each in call.writes)
                yield "a long value" * any(each.value == "long" for each in call.writes)
            case List():
                yield "list"
                yield "all threads" if call.thread is None else "all namespaces" * (call.namespace is None)
                yield from (name for name in ("filter", "before", "limit") if getattr(call, name))
            case Delete():
                yield "delete_thread"
            case Reopen():
                yield "reopening"
