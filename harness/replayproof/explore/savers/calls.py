"""A sequence of saver calls, as data. Checkpoints go by number, and a higher number is a later id."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from replayproof.explore.search import THE_STORE

SPECIAL_CHANNELS = ("__error__", "__interrupt__", "__resume__")
"""A task's later write to one of these replaces its earlier one: see `WRITES_IDX_MAP`."""
VALUES = {
    "text": "'text'",
    "number": "7",
    "false": "False",
    "empty": "[]",
    "none": "None",
    "cleared": "...",
    "nested": "{'items': [1, {'é': None}]}",
    "bytes": "b'\\x00\\xff'",
    "long": "'x' * 70_000",
}
"""Source by name. Each is stored beside its checkpoint's or write's number, so that no two are equal.
A channel that is cleared gets a new version and no value."""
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
TASK_PATHS = ("", "~__pregel_pull, c", "~__pregel_pull, a", "~__pregel_pull, b")
"""By task, and in another order than their ids. Task 0 is LangGraph's null task."""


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
    run: int = 0
    """Its `run_id`, if it has one."""


@dataclass(frozen=True)
class PutAgain:
    number: int


@dataclass(frozen=True)
class PutBack:
    """A checkpoint that was removed, with all its channels."""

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
class Prune:
    thread: str | None
    others: tuple[str, ...] = ()
    strategy: str = "keep_latest"

    @property
    def threads(self) -> list[str]:
        return [*self.others, self.thread] if self.thread else [*self.others]


@dataclass(frozen=True)
class DeleteRuns:
    runs: tuple[int, ...]


@dataclass(frozen=True)
class Copy:
    thread: str
    target: str


@dataclass(frozen=True)
class Reopen:
    pass


Removal = Delete | Prune | DeleteRuns
Call = Put | PutAgain | PutBack | PutWrites | Get | List | Removal | Copy | Reopen
Key = tuple[str, int]
"""A thread and a number. A copy has the number of its original."""


@dataclass(frozen=True)
class Calls:
    calls: tuple[Call, ...]
    is_async: bool
    has_paths: bool = False
    orders_tasks: bool = False
    """Whether the interface says in which order the writes of several tasks come back."""


def removed_by(call: Removal, stored: Mapping[Key, Put]) -> list[Key]:
    """What the docstrings of `BaseCheckpointSaver` say that it deletes."""
    if isinstance(call, DeleteRuns):
        return [key for key, put in stored.items() if put.run in call.runs]
    threads = call.threads if isinstance(call, Prune) else [call.thread]
    own = sorted(key for key in stored if key[0] in threads)
    if isinstance(call, Prune) and call.strategy == "keep_latest":
        latest = {_place(stored[key]): key for key in own}
        return [key for key in own if key not in latest.values() or stored[key].followers]
    return own


def copied_by(call: Copy, stored: Mapping[Key, Put]) -> dict[Key, Put]:
    own = (put for put in stored.values() if put.thread == call.thread)
    return {(call.target, put.number): dataclasses.replace(put, thread=call.target) for put in own}


def tidied(case: Calls) -> Calls:
    """Without what LangGraph would never do, or the interface leaves open."""
    return dataclasses.replace(case, calls=tuple(_possible(case.calls)))


def _possible(calls: tuple[Call, ...]) -> Iterator[Call]:
    planned = {each.number: each for each in calls if isinstance(each, Put)}
    stored: dict[Key, Put] = {}
    removed: dict[int, Put] = {}
    regular: dict[tuple[int, int], tuple[Pair, ...]] = {}
    special: set[tuple[int, int, str]] = set()
    last_writes: PutWrites | None = None
    for call in calls:
        match call:
            case Put():
                parent = stored.get((call.thread, call.parent or 0))
                is_beside = parent and _place(parent) == _place(call)
                call = call if is_beside else dataclasses.replace(call, parent=None)
                stored[call.thread, call.number] = call
            case PutAgain():
                # Saves are chained, so only the latest checkpoint of a namespace is ever sent again.
                put = (
                    stored.get((planned[call.number].thread, call.number)) if call.number in planned else None
                )
                later = (each for each in stored.values() if each.number > call.number)
                if not put or put.followers or _place(put) in map(_place, later):
                    continue
            case PutBack():
                if not (put := removed.pop(call.number, None)):
                    continue
                stored[put.thread, put.number] = dataclasses.replace(put, followers=0)
            case PutWrites() if call == last_writes and call.number in planned:
                pass  # A retry, which changes nothing.
            case PutWrites():
                if call.number not in planned or not call.writes:
                    continue
                task = call.number, call.task
                own = tuple(each for each in call.writes if each.key not in SPECIAL_CHANNELS)
                others = {(*task, each.key) for each in call.writes if each.key in SPECIAL_CHANNELS}
                # The built-in savers disagree on a changed write, and on a batch that both adds and replaces.
                if own and (others & special or regular.setdefault(task, call.writes) != call.writes):
                    continue
                special, last_writes = special | others, call
            case Delete() | Prune() | DeleteRuns():
                for thread, number in removed_by(call, stored):
                    put = stored.pop((thread, number))
                    if number in planned and planned[number].thread == thread:
                        removed[number] = put
                        del planned[number]
            case Copy():
                copies = copied_by(call, stored)
                # A source that is missing and a target that exists are both left open.
                if not copies or any(thread == call.target for thread, _ in stored):
                    continue
                stored |= copies
            case List() if call.thread is None:
                # The threads of other cases share the store, and would count towards a limit.
                call = dataclasses.replace(call, namespace=None, limit=None)
        yield call


def _place(put: Put) -> tuple[str, str]:
    return put.thread, put.namespace


def features(case: Calls) -> frozenset[str]:
    used = {THE_STORE, *filter(None, _features(case.calls))}
    return frozenset(used | {"task paths"} if case.has_paths and "put_writes" in used else used)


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
                yield from ("a cleared channel" for change in call.changes if change.value == "cleared")
            case PutAgain():
                yield "a retried put"
            case PutBack():
                yield "a removed checkpoint that is put back"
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
            case Prune():
                yield f'prune(strategy="{call.strategy}")'
            case DeleteRuns():
                yield "delete_for_runs"
            case Copy():
                yield "copy_thread"
            case Reopen():
                yield "reopening"
