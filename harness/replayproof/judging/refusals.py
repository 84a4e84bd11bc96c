"""A fault that confinement may have caused says nothing about the app, so its verdict is `unknown`."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection, Iterable, Sequence

from replayproof.confinement.refusals import CLIENT_ERROR, Refusal
from replayproof.judging.faults import Fault
from replayproof.plays.history import History

REFUSED = "refused"


def met_in(history: History) -> list[Refusal]:
    """The refusals of its requests. Those at import, or to a thread started then, are not among them."""
    return list(dict.fromkeys(history.events(Refusal)))


def behind_the_error(history: History, all_refused: Sequence[Refusal]) -> Refusal | None:
    """The refusal that may have made the run raise. A client also fails on one from before the request."""
    raised = history.end.raised
    if not raised or raised.origin == "planned":
        return None
    suspects = met_in(history) or (all_refused if CLIENT_ERROR.search(raised.type) else [])
    return suspects[-1] if suspects else None


def sifted(
    faults: Iterable[Fault], met: Sequence[Refusal], cleared: Callable[[Fault], Collection[Refusal]]
) -> list[Fault]:
    """Replaces each fault that one of the refusals in `met` may have caused by a fault `refused`.

    `cleared` gives the refusals that did not cause a fault: those that a run without that fault met too,
    or all, if no refusal leads to such a fault.
    """
    standing, errors = [], []
    for fault in faults:
        innocent = cleared(fault) if met else ()
        if suspects := [refusal for refusal in met if refusal not in innocent]:
            errors.append(refused(suspects[-1]))
        else:
            standing.append(fault)
    return [*standing, *dict.fromkeys(errors)]


def refused(refusal: Refusal) -> Fault:
    """A path may hold the app's data, so only an address is kept."""
    savable = refusal if refusal.kind == "connection" else dataclasses.replace(refusal, target="")
    return Fault(REFUSED, "unknown", facts={"refusal": savable})
