"""A stored value that comes back as another type."""

from __future__ import annotations

from collections.abc import Iterator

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
    if history.troubles or history.has_rejection or history.exchanges[-1].process:
        return
    pairs = [
        (moment.event.by.node, moment.event.before, moment.event.after)
        for moment in history.each(Reloaded)
        # A door may edit the state and keep the task, which is then meant to get other values.
        if not any(given.answer.kind == "edit" for given in moment.exchange.deliveries)
    ]
    # A pydantic state converts what it is given, so there only what a node sees counts.
    if not any(isinstance(before, dict) and "$instance" in before for _, before, _ in pairs):
        pauses = (stop for stop in history.stops if stop.waits and stop.returned and stop.state)
        pairs += [(stop.questions[0].node, stop.returned, stop.state) for stop in pauses]
    changes: dict[str, tuple[str, Difference]] = {}
    for node, before, after in pairs:
        for difference in differences(before, after, play.rules.generated):
            is_lossy = difference.kind == "type" or difference.path.endswith((".zone", ".maxlen"))
            if is_lossy and not any(raw in difference.path for raw in _RAW_FIELDS):
                changes.setdefault(_without_indexes(difference.path), (node, difference))
    for path, (node, change) in changes.items():
        only_a_tuple = same_encoded(without_tuples(change.left), without_tuples(change.right))
        verdict: Severity = "hazard" if only_a_tuple and not departures_by_a_pause(play) else "violated"
        facts = {"change": change.as_fact(values=play.rules.show_values)}
        yield Fault("type-changed", verdict, path, node, None, "tuple" if only_a_tuple else "", facts)


def _without_indexes(path: str) -> str:
    return ".".join("*" if part.isdigit() else part for part in path.split("."))
