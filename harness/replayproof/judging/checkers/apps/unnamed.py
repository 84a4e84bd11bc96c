"""A write, a request or a subprocess that nobody named, and that happens again when its task does."""

from __future__ import annotations

import collections
from collections.abc import Iterator

from replayproof.judging.differences import differences
from replayproof.judging.faults import Fault, blamed
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Write
from replayproof.plays.history import Moment


def repeated_writes(play: JudgedPlay) -> Iterator[Fault]:
    earlier: dict[tuple[object, ...], list[Moment[Write]]] = collections.defaultdict(list)
    for moment in play.history.each(Write):
        write, exchange = moment.event, moment.exchange
        of_task = earlier[exchange.turn, exchange.branch, write.by.task, write.kind, write.line]
        before = [other.event for other in of_task if other.event.by.id != write.by.id]
        of_task.append(moment)
        # Any read can be repeated by a crash, and nobody minds.
        if write.only_reads and exchange.troubles:
            continue
        if write.replaces and any(other.target == write.target for other in before):
            continue
        if any(not differences(other.target, write.target, play.rules.generated) for other in before):
            how = blamed(exchange) or "resume"
            effect = f"call:{write.function}" if write.function else f"node:{write.by.node}"
            yield Fault(
                "effect-unnamed",
                "hazard",
                write.function,
                write.by.node,
                write.line,
                how,
                {"write": write.kind, "effect": effect},
            )
