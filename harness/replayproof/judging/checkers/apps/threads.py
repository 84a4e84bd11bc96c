"""Whether a thread minds that another one is in its process."""

from __future__ import annotations

from collections.abc import Iterator

from replayproof.judging.checkers.apps.outcomes import departure_fault
from replayproof.judging.departures import Departure, departures
from replayproof.judging.faults import Fault
from replayproof.judging.references import JudgedPlay
from replayproof.plays.history import History


def interfering_threads(play: JudgedPlay) -> Iterator[Fault]:
    """What the threads share through a database is meant, and a counter in the process does no harm.

    So a difference must not show with the second thread in other processes, and one in a value must not
    show beside a thread with the same input.
    """
    history, references = play.history, play.references
    if "second thread" not in history.troubles or not references.alone or history.unrealistic:
        return

    def from_run(run: History) -> list[Departure]:
        return departures(run, history, play.deeds, play.rules, each_stop=True)

    found = from_run(references.alone)
    apart, twin = (
        {departure.subject for departure in (from_run(run) if run else found)}
        for run in (references.apart, references.beside_its_twin)
    )
    found = [
        departure
        for departure in found
        if departure.subject in apart and (departure.subject in twin or not departure.change)
    ]
    if found:
        yield departure_fault("threads-interfere", "hazard", "", found, history)
