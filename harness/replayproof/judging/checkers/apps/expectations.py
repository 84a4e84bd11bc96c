"""The user's own assertions."""

from __future__ import annotations

from collections.abc import Iterator

from replayproof.judging.faults import Dossier, Fault, blamed, severity


def unmet_expectations(dossier: Dossier) -> Iterator[Fault]:
    last = dossier.history.exchanges[-1]
    for each in dossier.history.unmet:
        if not each.crashed:
            details = (each.message,) if each.message else ()
            yield Fault(
                "expectation-failed", severity(last), each.function, "", each.line, blamed(last), details
            )
