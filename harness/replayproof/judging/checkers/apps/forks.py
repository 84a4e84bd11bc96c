"""A fork from an earlier checkpoint that carries something from the branch it left."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from replayproof.judging.deeds import deeds_of
from replayproof.judging.departures import Departure, of_stops
from replayproof.judging.faults import Fault
from replayproof.judging.matching import unmatched
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Call, Started, Write
from replayproof.plays.history import Exchange, History


def leaking_forks(play: JudgedPlay) -> Iterator[Fault]:
    """Held against the thread that took the fork's way at once. A call left out may be a ledger's doing."""
    history, references, rules = play.history, play.references, play.rules
    forked = [exchange for exchange in history.exchanges if exchange.branch]
    if not forked or history.unrealistic or not references.approved or history.end.raised:
        return
    turn = forked[0].turn
    rejected = [given.number for given in History(forked).deliveries if given.rejects]
    want = references.rejected.get((turn, rejected[0])) if rejected else references.approved[0].up_to(turn)
    if want is None or want.end.raised:
        return
    answered = (
        given.question
        for before, exchange in itertools.pairwise(history.exchanges)
        for given in exchange.deliveries
        if before.stop and before.stop.checkpoint == forked[0].checkpoint
    )
    question = next(answered, None)
    own = [deed for deed in play.deeds if deed.attempts[0].exchange.branch]
    extra = unmatched(own, deeds_of(want, rules.generated), rules.generated)
    found = [Departure("unforeseen", deed.call.effect) for deed in extra]
    if question is None:
        yield from _of_a_turn(play, forked[0], want, found)
        return
    if question.kind == "interrupt" and not (forked[0].stop and forked[0].stop.waits):
        found = [Departure("unasked")]
    elif rejected or not any(deed.turn == turn for deed in play.deeds):
        found += of_stops(want.end, history.end, rules)
    if found:
        yield Fault.of_question("fork-differs", "hazard", question, departures=found)


def _of_a_turn(play: JudgedPlay, fork: Exchange, want: History, found: list[Departure]) -> Iterator[Fault]:
    """The fork sends a turn's input again, from where the turn before it ended."""
    first = want.of_turn(fork.turn).exchanges[0]
    if first.stop and fork.stop and not any(isinstance(event, Call | Write) for event in first.events):
        found = [*found, *of_stops(first.stop, fork.stop, play.rules)]
    if found and (started := fork.saw(Started)):
        inner = [start.by.node.partition("/")[0] for start in started if "/" in start.by.node]
        node = inner[0] if inner else started[0].by.node
        yield Fault("fork-differs", "hazard", "turn", node, None, "turn", {"departures": found})
