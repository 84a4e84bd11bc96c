"""A reducer takes back its own value, and a call gets more than the reviewer approved.

Every run does the same, so the reference is one in which that reducer was kept from doing it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from replayproof.judging.deeds import deeds_of
from replayproof.judging.differences import differences, texts
from replayproof.judging.faults import Fault, severity
from replayproof.judging.matching import Deed, unmatched
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Doubled
from replayproof.plays.history import Delivery, History, Moment

_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?(?!\w)")


def doubled_values(play: JudgedPlay) -> Iterator[Fault]:
    rules = play.rules
    for moment in play.history.each(Doubled):
        doubled, turn = moment.event, moment.exchange.turn
        undoubled = play.references.undoubled.get(doubled.name)
        if undoubled is None or turn >= undoubled.turns:
            continue
        effects = [
            deed.call.effect
            for deed in unmatched(play.deeds, deeds_of(undoubled, rules.generated), rules.generated)
            if deed.turn == turn
            and deed.attempts[0].position > moment.position
            and rules.needs_approval(deed.call)
            and _was_not_approved(deed, moment, undoubled, play)
        ]
        if effects:
            how, verdict = "echo" if doubled.is_echo else "reducer", severity(moment.exchange)
            subject, named = f"state.{doubled.name}", tuple(dict.fromkeys(effects))
            yield Fault("question-changed", verdict, subject, doubled.by.node, None, how, {"effects": named})


def _was_not_approved(deed: Deed, moment: Moment[Doubled], undoubled: History, play: JudgedPlay) -> bool:
    before, up_to_the_call = (
        play.history.through(request).of_turn(deed.turn).deliveries
        for request in (moment.request, deed.attempts[0].request)
    )
    otherwise = {given.number: given.question.value for given in undoubled.of_turn(deed.turn).deliveries}
    # At a breakpoint the reviewer has the whole state before them.
    was_shown = any(
        given.question.kind != "interrupt"
        or differences(otherwise.get(given.number), given.question.value, play.rules.generated, "question.0")
        for given in up_to_the_call[len(before) :]
    )
    if was_shown or not up_to_the_call:
        return False
    return moment.event.is_echo or _shows_only_the_old_value(up_to_the_call[-1], moment.event)


def _shows_only_the_old_value(delivery: Delivery, doubled: Doubled) -> bool:
    """An update can be as large as its key by chance: a counter's second step, or an item's price."""
    said = list(texts([delivery.question.value, delivery.answer.value]))
    if isinstance(doubled.before, int | float):
        numbers = _numbers(said)
        if doubled.before == 1 or doubled.before not in numbers:
            return False
        numbers.remove(doubled.before)
        added = doubled.after - doubled.before
        return not any(abs(number - amount) < 1e-6 for number in numbers for amount in (added, doubled.after))
    held = list(texts(doubled.before))
    return bool(held) and all(
        0 < " ".join(said).count(item) <= " ".join(held).count(item) for item in held if not item.isdigit()
    )


def _numbers(value: Any) -> list[float]:
    return [float(number) for text in texts(value) for number in _NUMBER.findall(text)]
