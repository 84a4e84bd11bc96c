"""A history as a story: each request, question, answer, call, pause and restart, in the order they came."""

import collections
import dataclasses
import json
import re
from collections.abc import Iterator
from typing import Any, Literal

from replayproof.judging.deeds import calls_of
from replayproof.plays.events import Ask, Call, CodeLine, Made, Started, Write
from replayproof.plays.history import Exchange, History
from replayproof.report.check.steps import ending_told, meanwhile_told, request_told, told_exchanges
from replayproof.report.wording import counted, shown

BeatKind = Literal[
    "request", "answer", "node", "question", "call", "pause", "restart", "mishap", "end", "omitted"
]
_HASHED = re.compile("sha256:[0-9a-f]{16}")
_WRITES = {"file": "writes a file", "database": "writes to a database", "request": "sends a request"}
_EDGE_BEATS, _MOST_BEATS, _LONGEST_VALUE = 15, 60, 200


@dataclasses.dataclass(frozen=True)
class Beat:
    kind: BeatKind
    text: str
    where: str = ""
    value: str = ""
    is_at_fault: bool = False


def story_of(history: History, faulty_line: str = "") -> list[Beat]:
    """What happens on `faulty_line` is marked, and is the last to be left out of a long story."""
    beats = [
        dataclasses.replace(beat, is_at_fault=True) if faulty_line and beat.where == faulty_line else beat
        for beat in _Teller(history).beats()
    ]
    if len(beats) <= _MOST_BEATS:
        return beats
    turning = [at for at, beat in enumerate(beats) if beat.kind in ("mishap", "restart")][:5]
    turning += [at for at, beat in enumerate(beats) if beat.is_at_fault][-5:]
    kept = {*range(_EDGE_BEATS), *range(len(beats) - _EDGE_BEATS, len(beats))}
    kept |= {near for at in turning for near in range(max(at - 2, 0), min(at + 3, len(beats)))}
    story, last = [], -1
    for at in sorted(kept):
        gap = [Beat("omitted", counted(at - last - 1, "more event"))] if at > last + 1 else []
        story += [*gap, beats[at]]
        last = at
    return story


class _Teller:
    def __init__(self, history: History) -> None:
        self._history = history
        self._counted = {id(moment.event) for moment in calls_of(history)}
        self._tasks: set[tuple[int, str]] = set()
        self._calls: collections.Counter[str] = collections.Counter()

    def beats(self) -> Iterator[Beat]:
        before = None
        for exchange in told_exchanges(self._history):
            yield from (Beat("node", told) for told in meanwhile_told(exchange))
            is_race = {"race", "two turns"} & {*exchange.troubles}
            if before and before.process != exchange.process and not is_race:
                yield Beat("restart", "A new process takes over. It has only what was saved.")
            told = request_told(exchange, before and dataclasses.replace(before, process=exchange.process))
            answers = ", ".join(filter(None, (_value(given.answer.value) for given in exchange.deliveries)))
            yield Beat("answer" if exchange.deliveries else "request", told, value=answers)
            yield from filter(None, (self._event(event, exchange) for event in exchange.events))
            yield _ending(exchange)
            before = exchange
        for unmet in self._history.unmet:
            yield Beat("mishap", f"{unmet.function} fails: {unmet.message}", _place(unmet.line))

    def _event(self, event: object, exchange: Exchange) -> Beat | None:
        match event:
            case Started(by):
                again = (exchange.branch, by.task) in self._tasks
                self._tasks.add((exchange.branch, by.task))
                return Beat("node", f"{by.node} runs{' again, from its first line' if again else ''}.")
            case Ask(answered=True):
                return Beat(
                    "node", "interrupt() returns an answer.", _place(event.line), _value(event.answer)
                )
            case Ask(by):
                return Beat("question", f"{by.node} asks.", _place(event.line), _value(event.value))
            case Call() if id(event) in self._counted:
                return self._call(event, exchange)
            case Write(only_reads=False):
                deed = _WRITES.get(event.kind, "starts a program")
                return Beat("call", f"{event.function} {deed}.", _place(event.line), _value(event.target))
            case Made(source="model"):
                return Beat("node", "The model replies.", value=_value(event.value))
        return None

    def _call(self, call: Call, exchange: Exchange) -> Beat:
        same = json.dumps([exchange.turn, exchange.branch, call.effect, call.arguments, call.given])
        self._calls[same] += 1
        text = f"{call.effect.partition(':')[2]} is called"
        if (times := self._calls[same]) > 1:
            text += f" again, with the same arguments ({times} calls so far)"
        text += f", and raises {call.raised}" if call.has_failed else ""
        values = [_value(call.arguments), _value(call.key) and f"key {_value(call.key)}"]
        return Beat("call", f"{text}.", _place(call.line), ", ".join(filter(None, values)))


def _ending(exchange: Exchange) -> Beat:
    stop, told = exchange.stop, ending_told(exchange, "The thread")
    if stop is None or stop.raised:
        own = stop.raised if stop and stop.raised and stop.raised.origin != "planned" else None
        return Beat("mishap", told, _place(own.line if own else None), own.message if own else "")
    return Beat("pause" if stop.waits else "end", told)


def _place(line: CodeLine | None) -> str:
    return str(line or "")


def _value(saved: Any) -> str:
    is_hidden = saved is None or (isinstance(saved, str) and _HASHED.fullmatch(saved))
    return "" if is_hidden else shown(saved, _LONGEST_VALUE)
