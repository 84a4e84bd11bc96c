"""A stored value that comes back as another type."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from replayproof.judging.checkers.apps.outcomes import departures_by_a_pause
from replayproof.judging.differences import Difference, differences, without_tuples
from replayproof.judging.faults import Fault, Severity
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Reloaded
from replayproof.wire.values import same_encoded

# LangChain keeps a provider's raw objects here, and expects them back as plain data.
_RAW_FIELDS = (".additional_kwargs", ".response_metadata")


def changed_types(play: JudgedPlay) -> Iterator[Fault]:
    history = play.history
    if history.troubles or any(
        each.process or (each.deliveries and each.deliveries[0].rejects) for each in history.exchanges
    ):
        return
    pairs: list[tuple[str, Any, Any]] = [
        (each.event.by.node, each.event.before, each.event.after) for each in history.each(Reloaded)
    ]
    # A pydantic state converts what it is given, so there only what a node sees counts.
    if not any(isinstance(before, dict) and "$instance" in before for _, before, _ in pairs):
        stops = (each.stop for each in history.exchanges if each.stop and each.stop.waits)
        pairs += [
            (each.questions[0].node, each.returned, each.state)
            for each in stops
            if each.returned and each.state
        ]
    changes: dict[str, tuple[str, Difference]] = {}
    for node, before, after in pairs:
        for each in differences(before, after, play.rules.generated):
            is_lossy = each.kind == "type" or each.path.endswith((".zone", ".maxlen"))
            if is_lossy and not any(raw in each.path for raw in _RAW_FIELDS):
                changes.setdefault(_without_indexes(each.path), (node, each))
    for path, (node, change) in changes.items():
        only_a_tuple = same_encoded(without_tuples(change.left), without_tuples(change.right))
        verdict: Severity = "hazard" if only_a_tuple and not departures_by_a_pause(play) else "violated"
        facts = {"change": change.as_fact(values=play.rules.show_values)}
        yield Fault("type-changed", verdict, path, node, None, "tuple" if only_a_tuple else "", facts)


def _without_indexes(path: str) -> str:
    return ".".join("*" if part.isdigit() else part for part in path.split("."))
