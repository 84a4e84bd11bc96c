"""An idempotency key that stands for two different calls, so that the provider drops the second."""

from __future__ import annotations

import json
from collections.abc import Iterator

from replayproof.judging.differences import differences
from replayproof.judging.faults import Fault, severity
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Call


def reused_keys(play: JudgedPlay) -> Iterator[Fault]:
    holders: dict[tuple[int, str, str], Call] = {}
    for deed in play.deeds:
        call, exchange = deed.call, deed.attempts[0].exchange
        if not call.has_key or "delay" in exchange.troubles:
            continue
        holder = holders.setdefault(
            (exchange.branch, call.effect, json.dumps(call.key, sort_keys=True)), call
        )
        if found := differences(holder.arguments, call.arguments, play.rules.generated, "arguments"):
            change = found[0].as_fact(values=play.rules.show_values)
            yield Fault.of_call("key-reused", severity(exchange), call, change=change)
