"""The model of the saver interface, and how a real saver's replies depart from it."""

import collections
import functools
import reprlib
from collections.abc import Iterator
from typing import Any

from replayproof.explore.savers.calls import (
    SPECIAL_CHANNELS,
    Calls,
    Delete,
    Get,
    List,
    Put,
    PutAgain,
    PutWrites,
)
from replayproof.explore.savers.source import HELPERS, Line, lines, value_of, write_values
from replayproof.explore.search import PlayedCase, symptom_of
from replayproof.explore.workers import Hang, Workers, new_name
from replayproof.judging.faults import Fault
from replayproof.plays.history import AppError
from replayproof.wire.exploring import CallSaver, Evaluated
from replayproof.wire.values import decode, same

_METHODS = {Put: "put", PutAgain: "put", PutWrites: "put_writes", Get: "get_tuple", List: "list"}
_MOST_SPELLED_OUT = 8
_brief = reprlib.Repr()
_brief.maxlist, _brief.maxstring = _MOST_SPELLED_OUT, 40

Seen = dict[str, Any]


class Model:
    def __init__(self, case: Calls) -> None:
        self._threads = {call.number: call.thread for call in case.calls if isinstance(call, Put)}
        self._checkpoints: dict[int, Seen] = {}
        self._writes: dict[int, dict[tuple[int, str, int], tuple[int, str, Any]]] = collections.defaultdict(
            dict
        )

    def reply(self, line: Line) -> Any:
        """What the line's expression must give."""
        match call := line.call:
            case Put() if call.number not in self._checkpoints:
                changes = {pair.key: _value(value_of(pair, call.number)) for pair in call.changes}
                self._put(call, call.number, call.parent, changes, {m.key: m.value for m in call.metadata})
                return call.number
            case Put():
                for number in range(call.number + 1, call.number + call.followers + 1):
                    self._put(call, number, number - 1, {"x": number}, {})
                return call.followers
            case PutAgain():
                return call.number
            case PutWrites():
                for index, (key, source) in enumerate(write_values(call)):
                    place = (call.task, key, 0) if key in SPECIAL_CHANNELS else (call.task, "", index)
                    self._writes[call.number][place] = call.task, key, _value(source)
            case Get():
                found = self._newest_first(call.thread, call.namespace)
                return [self._seen(number) for number in found if call.number in (None, number)][:1]
            case List():
                found = [
                    number
                    for number in self._newest_first(call.thread, call.namespace)
                    if (call.before is None or number < call.before)
                    and all(self._checkpoints[number]["metadata"].get(f.key) == f.value for f in call.filter)
                ]
                return list(map(self._seen, found[: call.limit]))
            case Delete():
                for number in self._newest_first(call.thread, None):
                    del self._checkpoints[number]
                for number in (number for number, thread in self._threads.items() if thread == call.thread):
                    self._writes.pop(number, None)
        return None

    def _put(self, put: Put, number: int, parent: int | None, changes: Seen, metadata: Seen) -> None:
        self._checkpoints[number] = {
            "checkpoint": (put.thread, put.namespace, number),
            "parent": parent,
            "values": (self._checkpoints[parent]["values"] if parent else {}) | changes,
            "versions": True,
            "metadata": {"source": "loop", "step": number, "parents": {}} | metadata,
        }

    def _newest_first(self, thread: str | None, namespace: str | None) -> list[int]:
        places = (seen["checkpoint"] for seen in reversed(self._checkpoints.values()))
        return [number for own, ns, number in places if thread in (None, own) and namespace in (None, ns)]

    def _seen(self, number: int) -> Seen:
        return self._checkpoints[number] | {"writes": [w for _, w in sorted(self._writes[number].items())]}


def play(case: Calls, workers: Workers) -> PlayedCase:
    made, run = lines(case), new_name()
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
    model = Model(case)
    for index, (line, reply) in enumerate(zip(made, replies, strict=True)):
        want, is_read = model.reply(line), isinstance(line.call, Get | List)
        method = _METHODS.get(type(line.call), "delete_thread")
        if reply.raised:
            kind, message = reply.raised
            if not (kind == "NotImplementedError" and isinstance(line.call, Delete)):  # It is optional.
                raised = AppError(kind, message.replace(run, ""))
                yield _fault("saver-raises", f"{method}: {kind}", index, method, raised=raised)
            if not is_read:
                return
        elif is_read:
            is_ordered = not (isinstance(line.call, List) and line.call.namespace is None)
            yield from _departures(index, method, decode(reply.value), want, is_ordered)
        elif isinstance(line.call, Put | PutAgain) and reply.value != want:
            yield _fault("checkpoint-differs", "config", index, method, expected=repr(want))


def _departures(
    index: int, method: str, got: list[Seen], want: list[Seen], is_ordered: bool
) -> Iterator[Fault]:
    if not is_ordered:
        got, want = (sorted(side, key=lambda seen: seen["checkpoint"]) for side in (got, want))
    for field in ("checkpoint", "parent", "values", "versions", "metadata", "writes"):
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
