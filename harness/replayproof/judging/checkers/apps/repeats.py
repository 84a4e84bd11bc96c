"""A named effect that is carried out twice."""

from __future__ import annotations

import dataclasses
import itertools
import re
from collections.abc import Iterator

from replayproof.judging.differences import texts
from replayproof.judging.faults import Fault, blamed, severity
from replayproof.judging.matching import CallIndex, Deed, same_call, same_key
from replayproof.judging.references import JudgedPlay
from replayproof.judging.wiring import Lineage, Wiring
from replayproof.plays.events import Ask, Call, Started
from replayproof.plays.history import History, Moment

_UUID4 = re.compile(
    r"(?<![0-9a-f])[0-9a-f]{8}-?[0-9a-f]{4}-?4[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}(?![0-9a-f])"
)


def repeated_attempts(play: JudgedPlay) -> Iterator[Fault]:
    for deed in play.deeds:
        for before, again in itertools.pairwise(deed.attempts):
            call = again.event
            if same_key(before.event, call):
                continue
            how = why_again(play.history, before, again)
            if call.has_key and before.event.has_key:
                yield Fault.of_call("key-unstable", "violated", call, _what_changed(before, again))
            elif how == "retry":
                yield Fault.of_call("retry-repeats", "hazard", call)
            else:
                yield Fault.of_call("effect-repeated", severity(again.exchange), call, how)


def repeated_by_a_second_task(play: JudgedPlay) -> Iterator[Fault]:
    """As when branches of unequal length join without a barrier."""
    strict = dataclasses.replace(play.rules.generated, within_one_run=True)
    index: CallIndex[Deed] = CallIndex(strict)
    answers = _first_answers(play.history)
    for deed in play.deeds:
        moment = deed.attempts[0]
        alike = (
            other.attempts[-1] for other in index.like(deed.call) if other.call.by.task != deed.call.by.task
        )
        twins = [
            twin for twin in alike if (twin.request, twin.event.given) == (moment.request, deed.call.given)
        ]
        index.add(deed)
        if not twins or deed.call.has_key or any(_warrants(answer, twins[-1], moment) for answer in answers):
            continue
        if twins[-1].event.raised:
            yield Fault.of_call("retry-repeats", "hazard", deed.call)
        elif how := _why_two_tasks(twins[-1], moment, play.rules.wiring):
            # They may differ in just what is ignored.
            is_sure = same_call(twins[-1].event, deed.call, dataclasses.replace(strict, ignore=()))
            verdict = severity(moment.exchange) if is_sure else "hazard"
            yield Fault.of_call("effect-repeated", verdict, deed.call, how)


def _why_two_tasks(first: Moment[Call], second: Moment[Call], wiring: Wiring) -> str | None:
    """`None` if the app means both: two `Send`s, two calls of a task or subgraph, or two rounds of a loop."""
    lineage = Lineage(second.exchange.events, wiring)
    parted = lineage.where_they_part(first.event.by.task, second.event.by.task)
    if parted is None or parted[0].by.node != parted[1].by.node:
        return "second task"
    one, other = sorted(parted, key=lambda task: task.step)
    if one.step == other.step:
        return None if one.is_sent == other.is_sent else "second task"
    return None if lineage.leads_to(one, other) else "uneven branches"


def why_again(history: History, before: Moment[Call], again: Moment[Call]) -> str:
    if before.request == again.request:
        return "retry"
    asks_later = any(ask.by.id == before.event.by.id and not ask.answered for ask in history.events(Ask))
    return blamed(again.exchange) or ("asks later" if asks_later else "unsaved task")


def _what_changed(before: Moment[Call], again: Moment[Call]) -> str:
    ids = [set(_UUID4.findall(" ".join(texts(moment.event.key)))) for moment in (before, again)]
    if ids[0] != ids[1]:
        return "random id"
    if before.exchange.process == again.exchange.process:
        return "same process"
    return "days later" if "delay" in again.exchange.troubles else "new process"


def _first_answers(history: History) -> list[tuple[Moment[Ask], str]]:
    """Each answer as it is first taken, with the branch that it speaks for: its task or its parent."""
    parents = {started.by.task: started.parent for started in history.events(Started)}
    first: dict[tuple[int, str, int], Moment[Ask]] = {}
    for moment in history.each(Ask):
        if moment.event.answered:
            first.setdefault((moment.exchange.branch, moment.event.by.task, moment.event.index), moment)
    return [(moment, parents.get(task) or task) for (_, task, _), moment in first.items()]


def _warrants(answer: tuple[Moment[Ask], str], first: Moment[Call], second: Moment[Call]) -> bool:
    taken, branch = answer
    is_its_own = second.event.by.task.startswith(branch) and not first.event.by.task.startswith(branch)
    return is_its_own or first.position < taken.position < second.position
