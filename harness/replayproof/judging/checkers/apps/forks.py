"""A fork from an earlier checkpoint that carries something from the branch it left."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from replayproof.judging.deeds import deeds_of, unmatched
from replayproof.judging.departures import Departure, of_stops, shortened
from replayproof.judging.faults import Dossier, Fault


def leaking_forks(dossier: Dossier) -> Iterator[Fault]:
    """Held against the thread that took the fork's way at once. A call left out may be a ledger's doing."""
    history, references, rules = dossier.history, dossier.references, dossier.rules
    forked = [each for each in history.exchanges if each.branch]
    if not forked or history.unrealistic or not references.approved or history.end.raised:
        return
    turn = forked[0].turn
    rejected = [given for each in forked for given in each.deliveries if given.rejects]
    want = (
        references.rejected.get((turn, rejected[0].number))
        if rejected
        else references.approved[0].up_to(turn)
    )
    if want is None or want.end.raised:
        return
    question = next(
        given.question
        for before, each in itertools.pairwise(history.exchanges)
        for given in each.deliveries
        if before.stop and before.stop.checkpoint == forked[0].checkpoint
    )
    own = [each for each in dossier.deeds if each.attempts[0].exchange.branch]
    extra = unmatched(own, deeds_of(want, rules.generated), rules.generated)
    found = [
        Departure(each.call.effect, f"{each.call.effect} is called as it was not before") for each in extra
    ]
    if question.kind == "interrupt" and not (forked[0].stop and forked[0].stop.waits):
        found = [Departure("answer", "the question is not asked again, and its old answer stands")]
    elif rejected or not any(each.turn == turn for each in dossier.deeds):
        found += of_stops(want.end, history.end, rules)
    if found:
        yield Fault.of_question("fork-differs", "hazard", question, "", *shortened(found))
