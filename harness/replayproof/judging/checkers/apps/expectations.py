"""The user's own assertions."""

from __future__ import annotations

from collections.abc import Iterator

from replayproof.judging.faults import Fault, blamed, severity
from replayproof.judging.references import JudgedPlay


def unmet_expectations(play: JudgedPlay) -> Iterator[Fault]:
    last = play.history.exchanges[-1]
    for unmet in play.history.unmet:
        if not unmet.crashed:
            how, facts = blamed(last), {"message": unmet.message}
            yield Fault("expectation-failed", severity(last), unmet.function, "", unmet.line, how, facts)
