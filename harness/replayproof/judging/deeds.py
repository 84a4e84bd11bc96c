"""From calls to deeds. A deed is one thing that the app meant to do, with every attempt at it."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from replayproof.judging.differences import Generated, differences, masked
from replayproof.plays.events import Call
from replayproof.plays.history import History, Moment
from replayproof.wire.values import same_encoded

_PAUSES = ("GraphInterrupt", "NodeInterrupt")
_DAY = 86400


@dataclass(frozen=True)
class Deed:
    attempts: list[Moment[Call]]

    @property
    def call(self) -> Call:
        return self.attempts[0].event

    @property
    def turn(self) -> int:
        return self.attempts[0].exchange.turn


def _answers_before(deed: Deed) -> list[int]:
    return [each.number for each in deed.attempts[0].exchange.deliveries]


_PLACES: tuple[Callable[[Deed], object], ...] = (
    lambda deed: (_answers_before(deed), deed.call.by.task),
    _answers_before,
    lambda deed: deed.call.by.task,
    lambda deed: None,
)


def calls_of(history: History) -> list[Moment[Call]]:
    """A call that raised counts, since it may have been carried out. One that paused to ask does not."""
    return [each for each in history.each(Call) if each.event.raised not in _PAUSES]


def deeds_of(history: History, generated: Generated, approved: History | None = None) -> list[Deed]:
    """`approved` tells what the app means to do, where a mishap has made that hard to see."""
    if "delay" in history.troubles:
        generated = dataclasses.replace(generated, since=generated.since - 366 * _DAY)
    meant = DeedIndex(generated, deeds_of(approved, generated)) if approved and history.troubles else None
    done, deeds = DeedIndex(generated), []
    by_task: dict[tuple[int, int, str, str], list[Deed]] = collections.defaultdict(list)
    rejects = any(each.rejects for each in history.deliveries)
    for moment in calls_of(history):
        call, exchange = moment.event, moment.exchange
        of_task = by_task[exchange.turn, exchange.branch, call.by.task, call.effect]
        # An execution that calls twice means to.
        unclaimed = [each for each in of_task if all(at.event.by.id != call.by.id for at in each.attempts)]
        alike = [each for each in done.like(call) if _same_scope(each.attempts[0], moment)]
        earlier = [each for each in (*alike, *unclaimed) if same_key(each.attempts[-1].event, call)]
        earlier += [each for each in unclaimed if any(each is twin for twin in alike)]
        if not earlier and meant and exchange.troubles:
            planned = [each for each in meant.like(call) if each.turn == exchange.turn]
            if planned and len(alike) >= len(planned) and set(exchange.troubles) & {"edit", "failure"}:
                earlier = alike
            elif not planned and call.has_key and not rejects:
                earlier = [each for each in unclaimed if each.call.line == call.line]
        if earlier:
            earlier[0].attempts.append(moment)
        else:
            deeds.append(Deed([moment]))
            of_task.append(deeds[-1])
            done.add(deeds[-1])
    return deeds


def unmatched(ours: Iterable[Deed], theirs: Iterable[Deed], generated: Generated) -> list[Deed]:
    """Those of `ours` that have no twin of their own among `theirs`. Parallel branches have no order.

    Of several equal deeds, those that are made at the same place pair up first.
    """
    index = DeedIndex(generated, theirs)
    alone = [(deed, index.like(deed.call)) for deed in ours]
    taken: set[int] = set()
    for place in _PLACES:
        left, alone = alone, []
        for deed, twins in left:
            free = (each for each in twins if id(each) not in taken and place(each) == place(deed))
            if twin := next(free, None):
                taken.add(id(twin))
            else:
                alone.append((deed, twins))
    return [deed for deed, _ in alone]


def same_key(left: Call, right: Call) -> bool:
    return left.has_key and same_encoded(left.key, right.key)


def same_call(left: Call, right: Call, generated: Generated) -> bool:
    return left.effect == right.effect and not differences(
        left.arguments, right.arguments, generated, "arguments"
    )


def by_the_same_code(left: Deed, right: Deed) -> bool:
    """Whatever the arguments."""
    ours, theirs = left.call, right.call
    return (ours.effect, ours.by.node, ours.line) == (theirs.effect, theirs.by.node, theirs.line)


def _same_scope(left: Moment[Call], right: Moment[Call]) -> bool:
    """A new turn or a fork is a new call."""
    return (left.exchange.turn, left.exchange.branch) == (right.exchange.turn, right.exchange.branch)


class DeedIndex:
    """Finds the deeds with a call's effect and arguments without comparing it to all."""

    def __init__(self, generated: Generated, deeds: Iterable[Deed] = ()) -> None:
        self._generated = generated
        self._ignores = any(glob.startswith(("arguments", "*")) for glob in generated.ignore)
        self._buckets: dict[tuple[str, str], list[Deed]] = collections.defaultdict(list)
        for deed in deeds:
            self.add(deed)

    def add(self, deed: Deed) -> None:
        self._bucket(deed.call).append(deed)

    def like(self, call: Call) -> Sequence[Deed]:
        return [each for each in self._bucket(call) if same_call(each.call, call, self._generated)]

    def _bucket(self, call: Call) -> list[Deed]:
        """Where arguments are ignored, only the line can still tell an approval mail from a decline."""
        return self._buckets[
            call.effect, str(call.line) if self._ignores else masked(call.arguments, self._generated)
        ]
