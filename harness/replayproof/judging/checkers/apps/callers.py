"""What a door or a server does to a graph that is right when it is called directly."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from replayproof.judging.deeds import deeds_of
from replayproof.judging.departures import Departure, departures
from replayproof.judging.differences import differences, holds, texts, without_tuples
from replayproof.judging.faults import Fault, Severity, blamed
from replayproof.judging.matching import changed_arguments
from replayproof.judging.references import JudgedPlay, Rules
from replayproof.plays.events import Ask, Call
from replayproof.plays.history import History


def lost_waits(play: JudgedPlay) -> Iterator[Fault]:
    for before, look in itertools.pairwise(play.history.exchanges):
        is_gone = look.kind == "look" and look.stop and look.stop.checkpoint is None and not look.stop.raised
        if is_gone and before.stop and before.stop.waits:
            yield Fault(
                "store-not-durable", "violated", "memory", how="crash" if look.troubles else "restart"
            )


def unanswerable_threads(play: JudgedPlay) -> Iterator[Fault]:
    """After a mishap the server shows no question and goes no further, or turns the answer down."""
    history, last = play.history, play.history.exchanges[-1]
    # One that is turned away in a race sees the thread as the other is about to leave it.
    if last.caller is None or not history.troubles or history.unrealistic or last.kind == "rival":
        return
    end, how = history.end, blamed(last)
    # Only approvals are known to be of a form that the server takes.
    approves = last.kind == "answer" and not any(given.rejects for given in last.deliveries)
    is_refused = approves and end.raised and end.raised.origin == "caller"
    if end.is_stalled and not (end.raised and end.raised.origin == "graph"):
        yield Fault("question-lost", "hazard", "stalled", how=f"stalled/{how}")
    elif is_refused and end.questions and not {"other answer", "edit"} & {*history.troubles}:
        yield Fault("question-lost", "hazard", "refused", how=f"refused/{how}")


def changed_by_the_caller(served: History, direct: History, rules: Rules, verdict: Severity) -> Fault | None:
    """Serving code may add to the input and the state, so only calls, errors and pauses are compared."""
    found = departures(direct, served, deeds_of(served, rules.generated), rules, each_stop=False)
    found = [
        departure
        for departure in found
        if departure.kind != "value"
        and (departure.kind != "argument" or _loses_an_answer(served, direct, rules))
    ]
    if served.end.is_stalled and not found:
        found = [Departure("place", should_wait_at=direct.end.nodes)]
    return Fault("caller-changes-result", verdict, facts={"departures": found}) if found else None


def is_a_measure(direct: History, served: History) -> bool:
    """False if the graph gets less far without what the serving code makes of the answers."""
    is_stuck = direct.end.raised or (direct.end.waits and not served.end.waits)
    effects = [{call.effect for call in run.events(Call)} for run in (served, direct)]
    return not is_stuck and effects[0] <= effects[1] and set(served.nodes) <= set(direct.nodes)


def hears_what_is_sent(history: History, rules: Rules) -> bool:
    sent = [
        without_tuples(given.answer.value) for given in history.deliveries if given.answer.kind == "value"
    ]
    heard = [without_tuples(ask.answer) for ask in history.events(Ask) if ask.answered]
    return all(any(not differences(answer, other, rules.generated) for other in heard) for answer in sent)


def _loses_an_answer(served: History, direct: History, rules: Rules) -> bool:
    """True if a call gets a value of the answer when it is called directly, and another when it is served."""
    said = list(texts([given.answer.value for given in served.deliveries]))
    pairs = zip(direct.events(Call), served.events(Call), strict=False)
    changes = (change for pair in pairs for change in changed_arguments(*pair, rules.generated))
    return any(holds(change.left, text) for change in changes for text in said)
