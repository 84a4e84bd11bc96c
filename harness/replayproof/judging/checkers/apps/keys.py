"""An idempotency key that stands for two different calls, so that the provider drops the second."""

from __future__ import annotations

import json
from collections.abc import Iterator

from replayproof.judging.differences import differences
from replayproof.judging.faults import Dossier, Fault, severity
from replayproof.plays.events import Call


def reused_keys(dossier: Dossier) -> Iterator[Fault]:
    holders: dict[tuple[int, str, str], Call] = {}
    for deed in dossier.deeds:
        call, exchange = deed.call, deed.attempts[0].exchange
        if not call.has_key or "delay" in exchange.troubles:
            continue
        holder = holders.setdefault(
            (exchange.branch, call.effect, json.dumps(call.key, sort_keys=True)), call
        )
        if found := differences(holder.arguments, call.arguments, dossier.rules.generated, "arguments"):
            detail = found[0].describe(values=dossier.rules.show_values)
            yield Fault.of_call("key-reused", severity(exchange), call, "", detail)
