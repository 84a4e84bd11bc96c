"""A stored value that the state's own schema refuses."""

from __future__ import annotations

from collections.abc import Iterator

from replayproof.judging.faults import Fault, severity
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Invalid
from replayproof.plays.history import History


def invalid_states(play: JudgedPlay) -> Iterator[Fault]:
    history = play.history
    verdict = severity(history.exchanges[-1]) if raises_on_loading(history) else "hazard"
    for invalid in history.events(Invalid):
        yield Fault(
            "state-invalid", verdict, f"state.{invalid.name}" if invalid.name else "state", invalid.by.node
        )


def raises_on_loading(history: History) -> bool:
    raised = history.end.raised
    return bool(raised and raised.type == "ValidationError" and history.events(Invalid))
