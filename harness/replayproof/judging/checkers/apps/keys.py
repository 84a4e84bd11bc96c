"""An idempotency key that stands for two different calls, so that the provider drops the second."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from replayproof.judging.deeds import calls_of
from replayproof.judging.differences import differences, holds, texts
from replayproof.judging.faults import Fault, severity
from replayproof.judging.matching import changed_arguments, same_key
from replayproof.judging.references import JudgedPlay, Rules
from replayproof.plays.events import Call, Made
from replayproof.plays.history import History

_DIGEST = re.compile(r"[0-9a-f]{8,}")


def reused_keys(play: JudgedPlay) -> Iterator[Fault]:
    holders: dict[tuple[int, str, str], Call] = {}
    for deed in play.deeds:
        call, exchange = deed.call, deed.attempts[0].exchange
        if not call.has_key or "delay" in exchange.troubles:
            continue
        if play.rules.changes and deed.turn and _is_of_our_making(call, play.history, play.rules):
            continue
        holder = holders.setdefault(
            (exchange.branch, call.effect, json.dumps(call.key, sort_keys=True)), call
        )
        if found := differences(holder.arguments, call.arguments, play.rules.generated, "arguments"):
            change = found[0].as_fact(values=play.rules.show_values)
            yield Fault.of_call("key-reused", severity(exchange), call, change=change)


def keys_shared_by_threads(play: JudgedPlay) -> Iterator[Fault]:
    other = play.history.second_thread
    for call in (deed.call for deed in play.deeds if other.exchanges):
        if _is_of_our_making(call, other, play.rules):
            continue
        for twin in (moment.event for moment in calls_of(other)):
            is_one_key = twin.effect == call.effect and same_key(twin, call)
            if is_one_key and (found := changed_arguments(call, twin, play.rules.generated)):
                change = found[0].as_fact(values=play.rules.show_values)
                yield Fault.of_call("key-reused", "hazard", call, "second thread", change=change)


def _is_of_our_making(call: Call, history: History, rules: Rules) -> bool:
    """True if its key may come of what we gave two requests alike, which two real ones would not share."""
    shared = {*rules.given, *texts([made.value for made in history.events(Made)])}
    return any(holds(call.key, text) for text in shared) or bool(
        shared and _DIGEST.search(json.dumps(call.key))
    )
