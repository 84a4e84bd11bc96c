"""The model of the saver interface, and how a real saver's replies depart from it."""

import collections
import functools
import reprlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from replayproof.explore.savers.calls import (
    SPECIAL_CHANNELS,
    TASK_PATHS,
    Calls,
    Copy,
    Delete,
    DeleteRuns,
    Get,
    Key,
    List,
    Prune,
    Put,
    PutAgain,
    PutBack,
    PutWrites,
    Removal,
    copied_by,
    removed_by,
)
from replayproof.explore.savers.probing import is_missing
from replayproof.explore.savers.source import HELPERS, Line, lines, value_of, write_values
from replayproof.explore.search import PlayedCase, symptom_of
from replayproof.explore.workers import Hang, Workers, new_name
from replayproof.judging.faults import Fault
from replayproof.plays.history import AppError
from replayproof.wire.exploring import CallSaver, Evaluated
from replayproof.wire.values import decode, same

_METHODS = {
    PutWrites: "put_writes",
    Get: "get_tuple",
    List: "list",
    Delete: "delete_thread",
    Prune: "prune",
    DeleteRuns: "delete_for_runs",
    Copy: "copy_thread",
}
_FIELDS = ("checkpoint", "parent", "values", "versions", "metadata", "writes")
_MOST_SPELLED_OUT = 8
_brief = reprlib.Repr()
_brief.maxlist, _brief.maxstring = _MOST_SPELLED_OUT, 40

Seen = dict[str, Any]


class Model:
    def __init__(self, case: Calls) -> None:
        self._puts = {call.number: call for call in case.calls if isinstance(call, Put)}
        self._paths = TASK_PATHS if case.has_paths else [""] * len(TASK_PATHS)
        self._stored: dict[Key, Put] = {}
        self._contents: dict[int, Seen] = {}
        """By number, since copies share them. They outlive a removal, as a script's `saved` does."""
        self._writes: dict[Key, dict[tuple[int, str, int], tuple[int, str, Any]]] = collections.defaultdict(
            dict
        )
        self.orphans: set[Key] = set()
        """Their parent was removed. The interface leaves open whether they still name it."""

    def reply(self, line: Line) -> Any:
        """What the line's expression must give."""
        match call := line.call:
            case Put() if call.number not in self._contents:
                changes = {pair.key: _value(value_of(pair, call.number)) for pair in call.changes}
                self._put(replace(call, followers=0), changes)
                return call.number
            case Put():
                for number in range(call.number + 1, call.number + call.followers + 1):
                    self._put(
                        Put(number, call.thread, call.namespace, number - 1, run=call.run), {"x": number}
                    )
                return call.followers
            case PutAgain():
                return call.number
            case PutBack():
                put = self._puts[call.number]
                self._stored[put.thread, put.number] = replace(put, followers=0)
                return call.number
            case PutWrites():
                writes = self._writes[self._puts[call.number].thread, call.number]
                for index, (key, source) in enumerate(write_values(call)):
                    place = (call.task, key, 0) if key in SPECIAL_CHANNELS else (call.task, "", index)
                    writes[place] = call.task, key, _value(source)
            case Get():
                found = self._newest_first(call.thread, call.namespace)
                return [self._seen(put) for put in found if call.number in (None, put.number)][:1]
            case List():
                found = [
                    put
                    for put in self._newest_first(call.thread, call.namespace)
                    if (call.before is None or put.number < call.before)
                    and all(self._contents[put.number]["metadata"].get(f.key) == f.value for f in call.filter)
                ]
                return list(map(self._seen, found[: call.limit]))
            case Delete() | Prune() | DeleteRuns():
                gone = set(removed_by(call, self._stored))
                self.orphans |= {key for key, put in self._stored.items() if (put.thread, put.parent) in gone}
                for removed in gone:
                    del self._stored[removed]
                    self._writes.pop(removed, None)
            case Copy():
                for (_, number), put in copied_by(call, self._stored).items():
                    self._stored[call.target, number] = put
                    self._writes[call.target, number] = dict(self._writes[call.thread, number])
        return None

    def _put(self, put: Put, changes: Seen) -> None:
        values = (self._contents[put.parent]["values"] if put.parent else {}) | changes
        metadata = {pair.key: pair.value for pair in put.metadata}
        self._stored[put.thread, put.number] = put
        self._contents[put.number] = {
            "parent": put.parent,
            "values": {key: value for key, value in values.items() if value is not ...},
            "versions": True,
            "metadata": {"source": "loop", "step": put.number, "parents": {}} | metadata,
        }

    def _newest_first(self, thread: str | None, namespace: str | None) -> list[Put]:
        puts = sorted(self._stored.values(), key=lambda put: -put.number)
        return [put for put in puts if thread in (None, put.thread) and namespace in (None, put.namespace)]

    def _seen(self, put: Put) -> Seen:
        writes = [write for _, write in sorted(self._writes[put.thread, put.number].items())]
        return self._contents[put.number] | {
            "checkpoint": (put.thread, put.namespace, put.number),
            "writes": writes,
            "tasks": sorted((task for task, _, _ in writes), key=lambda task: (self._paths[task], task)),
        }


def play(case: Calls, workers: Workers, last_request: int | None = None) -> PlayedCase:
    made, run = lines(case)[: None if last_request is None else last_request + 1], new_name()
    try:
        replies = workers.ask(CallSaver(HELPERS, run, [line.expression for line in made]))
    except Hang:
        return PlayedCase([_fault("run-hangs", "", len(made) - 1)])
    first: dict[tuple[str, str], Fault] = {}
    for fault in _faults_in(case, made, replies, run):
        first.setdefault(symptom_of(fault), fault)
    return PlayedCase(list(first.values()))


def _fault(code: str, how: str, request: int, method: str = "", **facts: Any) -> Fault:
    """`request` is a place among the case's lines. `expected` is the source of what it must give."""
    return Fault(code, "violated", method, how=f"saver/{how}", facts={"request": request, **facts})


def _faults_in(case: Calls, made: list[Line], replies: list[Evaluated], run: str) -> Iterator[Fault]:
    """A read that goes wrong changes nothing, so the calls after it are judged too."""
    model, fields = Model(case), (*_FIELDS, "tasks") if case.orders_tasks else _FIELDS
    for index, (line, reply) in enumerate(zip(made, replies, strict=True)):
        want, is_read = model.reply(line), isinstance(line.call, Get | List)
        method = _METHODS.get(type(line.call), "put")
        if reply.raised:
            kind, message = reply.raised
            if not (is_missing(reply) and isinstance(line.call, Removal | Copy)):  # They are optional.
                raised = AppError(kind, message.replace(run, ""))
                yield _fault("saver-raises", f"{method}: {kind}", index, method, raised=raised)
            if not is_read:
                return
        elif is_read:
            got = decode(reply.value)
            if isinstance(line.call, List) and line.call.namespace is None:
                # The order across namespaces is open, and so is which checkpoints a limit keeps.
                if line.call.limit:
                    yield from _miscounts(index, len(got), len(want))
                    continue
                got, want = (sorted(side, key=lambda seen: seen["checkpoint"]) for side in (got, want))
            yield from _departures(index, method, got, _allowing(want, got, model.orphans), fields)
        elif isinstance(line.call, Put | PutAgain | PutBack) and reply.value != want:
            yield _fault("checkpoint-differs", "config", index, method, expected=repr(want))


def _miscounts(index: int, got: int, want: int) -> Iterator[Fault]:
    if got != want:
        code = "checkpoint-lost" if got < want else "checkpoint-unexpected"
        yield _fault(code, "", index, "list", counts=True, got=got, want=want, expected=repr(want))


def _allowing(want: list[Seen], got: list[Seen], orphans: set[Key]) -> list[Seen]:
    """Without the parent of each orphan that the saver gives none."""
    unlinked = orphans & {seen["checkpoint"][::2] for seen in got if seen["parent"] is None}
    return [seen | {"parent": None} if seen["checkpoint"][::2] in unlinked else seen for seen in want]


def _departures(
    index: int, method: str, got: list[Seen], want: list[Seen], fields: Iterable[str]
) -> Iterator[Fault]:
    for field in fields:
        ours, theirs = ([seen[field] for seen in side] for side in (want, got))
        if same(ours, theirs):
            continue
        counts = len(ours) != len(theirs) and len(ours) > _MOST_SPELLED_OUT
        wanted, given = (len(side) if counts else side for side in (ours, theirs))
        facts = {"got": _brief.repr(given), "want": _brief.repr(wanted), "expected": repr(wanted)}
        part = "" if field == "checkpoint" else field
        yield _fault(*_symptom(field, ours, theirs), index, method, part=part, counts=counts, **facts)
        return


def _symptom(field: str, want: list[Any], got: list[Any]) -> tuple[str, str]:
    if field == "writes":
        lost = sum(map(len, want)) - sum(map(len, got))
        return "writes-differ", "lost" if lost > 0 else "extra" if lost else "changed"
    if field == "tasks":
        return "writes-differ", "order"
    if field != "checkpoint":
        return "checkpoint-differs", field
    if len(set(got)) < len(got):
        return "checkpoint-doubled", ""
    if set(got) - set(want):
        return "checkpoint-unexpected", ""
    return "checkpoint-lost" if set(want) - set(got) else "order-differs", ""


@functools.lru_cache(maxsize=256)
def _value(source: str) -> Any:
    return eval(source, {})  # Our own literals, and one product of a string and a number.
