"""A named effect that is carried out twice."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator

from replayproof.plays.deeds import DeedIndex, same_call, same_key
from replayproof.plays.events import Ask, Call, Started
from replayproof.plays.faults import Dossier, Fault, blamed, severity
from replayproof.plays.history import History, Moment


def repeated_attempts(dossier: Dossier) -> Iterator[Fault]:
    for deed in dossier.deeds:
        for before, again in itertools.pairwise(deed.attempts):
            call = again.event
            if same_key(before.event, call):
                continue
            how = why_again(dossier.history, before, again)
            if call.has_key and before.event.has_key:
                yield Fault.of_call("key-unstable", "violated", call, blamed(again.exchange) or how)
            elif how == "retry":
                yield Fault.of_call("retry-repeats", "hazard", call)
            else:
                yield Fault.of_call("effect-repeated", severity(again.exchange), call, how)


def repeated_by_a_second_task(dossier: Dossier) -> Iterator[Fault]:
    """As when branches of unequal length join without a barrier."""
    strict = dataclasses.replace(dossier.rules.generated, within_one_run=True)
    index = DeedIndex(strict)
    answers = _first_answers(dossier.history)
    for deed in dossier.deeds:
        moment = deed.attempts[0]
        twins = [
            each.attempts[-1] for each in index.like(deed.call) if each.call.by.task != deed.call.by.task
        ]
        twins = [
            each for each in twins if each.request == moment.request and each.event.given == deed.call.given
        ]
        index.add(deed)
        if (
            twins
            and not deed.call.has_key
            and not any(_warrants(each, twins[-1], moment) for each in answers)
        ):
            if twins[-1].event.raised:
                yield Fault.of_call("retry-repeats", "hazard", deed.call)
            else:
                # They may differ in just what is ignored.
                is_sure = same_call(twins[-1].event, deed.call, dataclasses.replace(strict, ignore=()))
                verdict = severity(moment.exchange) if is_sure else "hazard"
                yield Fault.of_call("effect-repeated", verdict, deed.call, "second task")


def why_again(history: History, before: Moment[Call], again: Moment[Call]) -> str:
    if before.request == again.request:
        return "retry"
    asked = (each.event for each in history.each(Ask) if not each.event.answered)
    asks_later = any(each.by.id == before.event.by.id for each in asked)
    return blamed(again.exchange) or ("asks later" if asks_later else "unsaved task")


def _first_answers(history: History) -> list[tuple[Moment[Ask], str]]:
    """Each answer as it is first taken, with the branch that it speaks for: its task or its parent."""
    parents = {each.event.by.task: each.event.parent for each in history.each(Started)}
    first: dict[tuple[int, str, int], Moment[Ask]] = {}
    for each in history.each(Ask):
        if each.event.answered:
            first.setdefault((each.exchange.branch, each.event.by.task, each.event.index), each)
    return [(each, parents.get(task) or task) for (_, task, _), each in first.items()]


def _warrants(answer: tuple[Moment[Ask], str], first: Moment[Call], second: Moment[Call]) -> bool:
    taken, branch = answer
    is_its_own = second.event.by.task.startswith(branch) and not first.event.by.task.startswith(branch)
    return is_its_own or first.position < taken.position < second.position
