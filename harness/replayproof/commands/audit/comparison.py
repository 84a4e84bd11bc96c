"""Judging one rehearsal: what the old code did with a thread and an answer, against what the new did."""

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

from replayproof.model.audit import Reason, Status
from replayproof.plays.differences import Difference, Generated, differences
from replayproof.wire.values import show


class Asked(NamedTuple):
    """One call of `interrupt()`. The question and the answer are encoded."""

    node: str
    question: Any
    answered: bool
    answer: Any


class Raised(NamedTuple):
    name: str
    place: str
    message: str


@dataclasses.dataclass(frozen=True)
class Trace:
    """One thread resumed with one answer. It holds the user's values, so it is never saved."""

    shown: int | None
    """How many open questions `get_state` showed beforehand."""
    rounds: list[list[Asked]]
    """For each resume."""
    effects: dict[str, list[Any]]
    state: dict[str, Any] | None
    writers: dict[str, list[str]]
    """The nodes that wrote each key."""
    nodes: list[str]
    keys: list[str]
    raised: Raised | None

    def values(self) -> Any:
        return [self.rounds, self.effects, self.state]


class Change(NamedTuple):
    subject: str
    """What changed, the same for a change that two runs of the old code show between themselves."""
    reason: Reason


@dataclasses.dataclass(frozen=True)
class Comparison:
    generated: Generated
    show_values: bool = False

    def changes(self, old: Trace, new: Trace) -> Iterator[Change]:
        if old.shown and new.shown is not None and new.shown < old.shown:
            yield _change("wait", "blocked", "wait-lost", "get_state no longer shows the open question")
        elif old.rounds and new.rounds:
            yield from self._answers(old, new)
        if new.raised and not old.raised:
            yield _change("raises", "blocked", "raises", f"the new code raises {self.describe(new.raised)}")
        elif not old.raised:
            yield from self._effects(old, new)
            yield from self._state(old, new)

    def describe(self, raised: Raised) -> str:
        place = f" ({raised.place})" if raised.place else ""
        return raised.name + place + (f": {raised.message}" if self.show_values else "")

    def _answers(self, old: Trace, new: Trace) -> Iterator[Change]:
        """The first resume settles the stored wait. What is asked after it is the new code's own affair."""
        found = False
        for node in dict.fromkeys(each.node for each in old.rounds[0] if each.answered):
            before, after = ([each for each in side.rounds[0] if each.node == node] for side in (old, new))
            for place, was in enumerate(before):
                now = after[place] if place < len(after) else None
                if not was.answered or (now and self._same(was[1:], now[1:])) or (not now and new.raised):
                    continue
                found, subject = True, f'question {place + 1} of "{node}"'
                values = self._values(was.question, now.question) if now else ""
                if now is None or not now.answered:
                    detail = f"the answer to {subject} is never taken"
                    yield _change(f"whether {subject} is answered", "blocked", "answer-ignored", detail)
                elif self._same(was.question, now.question):
                    yield _change(subject, "blocked", "answer-misdirected", f"{subject} gets another answer")
                elif self._is_among(was, after) or self._is_among(now, before) or len(after) < len(before):
                    detail = f"the answer to {subject} goes to another question{values}"
                    yield _change(subject, "blocked", "answer-misdirected", detail)
                else:
                    yield _change(
                        subject, "warning", "question-differs", f"{subject} reads differently{values}"
                    )
        asked = [[each.question for each in _open_questions(side)] for side in (old, new)]
        if not found and not (old.raised or new.raised) and not self._same(*asked):
            detail = f"the questions that follow are others{self._values(*asked)}"
            yield _change("later questions", "warning", "question-differs", detail)

    def _effects(self, old: Trace, new: Trace) -> Iterator[Change]:
        for name in sorted({*old.effects, *new.effects}):
            before, after = old.effects.get(name, []), new.effects.get(name, [])
            # Parallel branches fire in any order.
            found = differences({"$set": before}, {"$set": after}, self.generated, name)
            if found and len(before) != len(after):
                detail = f"{name} fires {_times(len(after))}, and {_times(len(before))} under the old code"
                # A subject of its own, or arguments that vary by chance would excuse another count.
                subject = f"how often {name} fires"
                yield _change(subject, "blocked", "effects-differ", detail + self._values(before, after))
            elif found:
                detail = f"{name} gets other arguments{self._values(before, after)}"
                yield _change(name, "blocked", "effects-differ", detail)

    def _state(self, old: Trace, new: Trace) -> Iterator[Change]:
        before, after = old.state or {}, new.state or {}
        for key in sorted({*before, *after}):
            was, now = ({key: side[key]} if key in side else {} for side in (before, after))
            if found := differences(was, now, self.generated):
                by_a_new_node = not set(new.writers.get(key, ())) <= set(old.nodes)
                intended = by_a_new_node or key not in new.keys or all(map(self._only_reshapes, found))
                # Below the key, a path can spell out the keys of stored data.
                what = "; ".join(each.describe(values=True) for each in found[:3]) if self.show_values else ""
                detail = what or f"state.{key} {_outcome(key, before, after)}"
                yield _change(f"state.{key}", "warning" if intended else "blocked", "state-differs", detail)

    def _only_reshapes(self, difference: Difference) -> bool:
        """Something was added, or a field was taken off a value, and all else is as it was."""
        if difference.kind == "length":
            remaining = iter(difference.right)
            return all(any(self._same(item, other) for other in remaining) for item in difference.left)
        return difference.kind == "added" or (difference.kind == "missing" and difference.path.count(".") > 1)

    def _is_among(self, asked: Asked, others: list[Asked]) -> bool:
        return any(self._same(asked.question, other.question) for other in others)

    def _same(self, left: Any, right: Any) -> bool:
        left, right = (list(each) if isinstance(each, tuple) else each for each in (left, right))
        return not differences(left, right, self.generated, "question")

    def _values(self, before: Any, after: Any) -> str:
        return f": {show(before)} became {show(after)}" if self.show_values else ""


def _change(subject: str, status: Status, code: str, detail: str) -> Change:
    return Change(subject, Reason(f"rehearsal-{code}", detail, status))


def _open_questions(trace: Trace) -> Iterator[Asked]:
    return (each for asked in trace.rounds for each in asked if not each.answered)


def _times(count: int) -> str:
    return "1 time" if count == 1 else f"{count} times"


def _outcome(key: str, before: dict[str, Any], after: dict[str, Any]) -> str:
    return (
        "is new"
        if key not in before
        else "ends with another value"
        if key in after
        else "ends without a value"
    )
