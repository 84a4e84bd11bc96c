"""Whether a call that may have been made already keeps the key by which its provider knows a repeat."""

from __future__ import annotations

import re
from collections.abc import Iterator

from replayproof.judging.checkers.deploys.course import Course, arguments_of
from replayproof.judging.checkers.deploys.harms import Harm, Takes, harm_at
from replayproof.judging.differences import differences
from replayproof.plays.events import Ask, Call
from replayproof.wire.values import same_encoded

_KEY = re.compile(r"^\(key\)$|idempoten|dedup", re.IGNORECASE)


def judge_keys(takes: Takes) -> Iterator[Harm]:
    """A fresh thread has made no such call, so what it does is no excuse."""
    for call in _perhaps_made(takes.old):
        keys = _keys_of(call)
        now = [_keys_of(other) for other in takes.new.calls if other.effect == call.effect]
        if not keys or not now or any(same_encoded(list(keys.values()), list(own.values())) for own in now):
            continue
        # A key that the old code itself makes anew never stopped a repeat.
        if not any(same_encoded(keys, _keys_of(other)) for other in takes.repeats[0][1].calls):
            continue
        exact = takes.rules.generated.knowing(keys)
        if found := min((differences(keys, own, exact, "arguments") for own in now), key=len):
            sentence = f"{call.effect} may have been called already, and is called again with another {{}}"
            yield harm_at(takes, "blocked", "key-changed", sentence, found)


def _perhaps_made(course: Course) -> Iterator[Call]:
    """A task that is continued starts over, and repeats what it did before its question or its failure."""
    events = [event for exchange in course.history.exchanges[1:2] for event in exchange.events]
    for place, call in enumerate(events):
        if not isinstance(call, Call):
            continue
        is_due = any(f"{call.by.node}/".startswith(f"{node}/") for node in course.stands_at)
        later = (event for event in events[place:] if isinstance(event, Ask) and event.answered)
        if (course.is_cut_short and is_due) or any(ask.by.id == call.by.id for ask in later):
            yield call


def _keys_of(call: Call) -> dict[str, object]:
    def found_in(value: object) -> Iterator[tuple[str, object]]:
        for name, item in value.items() if isinstance(value, dict) else ():
            if _KEY.search(name) and item not in (None, ""):
                yield name, item
            else:
                yield from found_in(item)

    return dict(found_in(arguments_of(call)))
