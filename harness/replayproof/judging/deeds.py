"""From a history's calls to its deeds: which calls are further attempts at an earlier one."""

from __future__ import annotations

import collections
import dataclasses

from replayproof.judging.differences import Generated
from replayproof.judging.matching import CallIndex, Deed, same_key
from replayproof.plays.events import Call
from replayproof.plays.history import History, Moment

_PAUSES = ("GraphInterrupt", "NodeInterrupt")
_DAY = 86400


def calls_of(history: History) -> list[Moment[Call]]:
    """A call that raised counts, since it may have been carried out. One that paused to ask does not."""
    return [moment for moment in history.each(Call) if moment.event.raised not in _PAUSES]


def deeds_of(history: History, generated: Generated, approved: History | None = None) -> list[Deed]:
    """`approved` tells what the app means to do, where a mishap has made that hard to see."""
    if "delay" in history.troubles:
        generated = dataclasses.replace(generated, since=generated.since - 366 * _DAY)
    meant = CallIndex(generated, deeds_of(approved, generated)) if approved and history.troubles else None
    done: CallIndex[Deed] = CallIndex(generated)
    deeds = []
    by_task: dict[tuple[int, int, str, str], list[Deed]] = collections.defaultdict(list)
    rejects = history.has_rejection
    for moment in calls_of(history):
        call, exchange = moment.event, moment.exchange
        of_task = by_task[exchange.turn, exchange.branch, call.by.task, call.effect]
        # An execution that calls twice means to.
        unclaimed = [deed for deed in of_task if all(at.event.by.id != call.by.id for at in deed.attempts)]
        alike = [deed for deed in done.like(call) if _same_scope(deed.attempts[0], moment)]
        earlier = [deed for deed in (*alike, *unclaimed) if same_key(deed.attempts[-1].event, call)]
        earlier += [deed for deed in unclaimed if any(deed is twin for twin in alike)]
        if not earlier and meant and exchange.troubles:
            planned = [deed for deed in meant.like(call) if deed.turn == exchange.turn]
            if planned and len(alike) >= len(planned) and set(exchange.troubles) & {"edit", "failure"}:
                earlier = alike
            elif not planned and call.has_key and not rejects:
                earlier = [deed for deed in unclaimed if deed.call.line == call.line]
        if earlier:
            earlier[0].attempts.append(moment)
        else:
            deeds.append(Deed([moment]))
            of_task.append(deeds[-1])
            done.add(deeds[-1])
    return deeds


def _same_scope(left: Moment[Call], right: Moment[Call]) -> bool:
    """A new turn or a fork is a new call."""
    return (left.exchange.turn, left.exchange.branch) == (right.exchange.turn, right.exchange.branch)
