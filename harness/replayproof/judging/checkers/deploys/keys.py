"""Whether a call that may have been made already keeps the key by which its provider knows a repeat."""

from __future__ import annotations

import re
from collections.abc import Iterator

from replayproof.judging.checkers.deploys.histories import CopyHistory, arguments_of
from replayproof.judging.checkers.deploys.references import RehearsedPlay
from replayproof.judging.differences import differences
from replayproof.judging.faults import Fault
from replayproof.plays.events import Ask, Call
from replayproof.wire.values import same_encoded

_KEY = re.compile(r"^\(key\)$|idempoten|dedup", re.IGNORECASE)


def judge_keys(play: RehearsedPlay) -> Iterator[Fault]:
    """A fresh thread has made no such call, so what it does is no excuse."""
    for call in _perhaps_made(play.old):
        keys, again = _keys_in(arguments_of(call)), play.history.calls_to(call.effect)
        now = [_keys_in(other.arguments) for other in again]
        if not keys or not now or any(same_encoded(list(keys.values()), list(own.values())) for own in now):
            continue
        # A key that the old code itself makes anew never stopped a repeat.
        _, repeat = play.references.repeats[0]
        if not any(same_encoded(keys, _keys_in(other.arguments)) for other in repeat.calls):
            continue
        exact = play.rules.generated.knowing(keys)
        if found := min((differences(keys, own, exact, "arguments") for own in now), key=len):
            yield play.placed(Fault.of_call("key-changed", "violated", again[0], "deploy"), found)


def _perhaps_made(history: CopyHistory) -> Iterator[Call]:
    """A task that is continued starts over, and repeats what it did before its question or its failure."""
    events = history.first_events
    for place, call in enumerate(events):
        if not isinstance(call, Call):
            continue
        is_due = any(f"{call.by.node}/".startswith(f"{node}/") for node in history.stands_at)
        later = (event for event in events[place:] if isinstance(event, Ask) and event.answered)
        if (history.is_cut_short and is_due) or any(ask.by.id == call.by.id for ask in later):
            yield call


def _keys_in(arguments: object) -> dict[str, object]:
    keys: dict[str, object] = {}
    for name, item in arguments.items() if isinstance(arguments, dict) else ():
        keys |= {name: item} if _KEY.search(name) and item not in (None, "") else _keys_in(item)
    return keys
