"""The user's own assertions."""

from __future__ import annotations

from collections.abc import Iterator

from replayproof.judging.faults import Fault, blamed, severity
from replayproof.judging.matching import same_key
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Call


def carried_out(play: JudgedPlay) -> list[Call]:
    """The calls that an assertion is shown: those that a provider which honours keys carries out."""
    moments = [
        attempt
        for deed in play.deeds
        for attempt in deed.attempts
        if attempt is deed.attempts[0] or not same_key(deed.call, attempt.event)
    ]
    return [moment.event for moment in sorted(moments, key=lambda moment: moment.position)]


def unmet_expectations(play: JudgedPlay) -> Iterator[Fault]:
    last = play.history.exchanges[-1]
    for unmet in play.history.unmet:
        if not unmet.crashed:
            how, facts = blamed(last), {"message": unmet.message}
            yield Fault("expectation-failed", severity(last), unmet.function, "", unmet.line, how, facts)
