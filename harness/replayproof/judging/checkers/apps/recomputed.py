"""What the reviewer saw is worked out again on resume, and the call that follows uses the new value."""

from __future__ import annotations

from collections.abc import Iterator

from replayproof.judging.deeds import calls_of
from replayproof.judging.differences import holds, texts, words
from replayproof.judging.faults import Fault, Severity
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Ask, Call, Made
from replayproof.plays.history import History, Moment


def recomputed_questions(play: JudgedPlay) -> Iterator[Fault]:
    history, shown = play.history, {}
    for moment in history.each(Ask):
        ask = moment.event
        identity = moment.exchange.branch, ask.by.task, ask.index
        if not ask.answered:
            shown[identity] = ask
        elif (seen := shown.get(identity)) and seen.line == ask.line:
            calls = [other.event for other in calls_of(history) if _follows(other, moment)]
            calls = list(filter(play.rules.needs_approval, calls))
            yield from _changed(seen, ask, calls, play) or _made_again(history, moment, calls)


def _changed(seen: Ask, ask: Ask, calls: list[Call], play: JudgedPlay) -> list[Fault]:
    if not (new := words(ask.value) - words(seen.value)):
        return []
    runs = (play.history, *play.references.approved)
    others = (other for run in runs for other in run.events(Ask) if other.index != ask.index)
    if any(other.by.task == ask.by.task and other.value == ask.value for other in others):
        return []  # It is another question, which got this one's answer.
    if unpaused := play.references.unpaused:
        # What a call has in any case may equal the new value by chance.
        usual = words([call.arguments for call in unpaused.events(Call)])
        new -= usual - words([other.value for other in unpaused.events(Ask)])
    return [_fault("violated", "changed", ask, call) for call in calls if new & words(call.arguments)][:1]


def _made_again(history: History, moment: Moment[Ask], calls: list[Call]) -> Iterator[Fault]:
    """Our stand-ins always give the same, so only the way that their value takes can tell."""
    ask = moment.event
    for made in history.each(Made):
        if made.event.by.id == ask.by.id and made.position < moment.position:
            telling = [text for text in texts(made.event.value) if holds(ask.value, text)]
            for call in calls:
                if any(holds(call.arguments, text) for text in telling):
                    yield _fault(
                        "hazard" if made.event.source == "stub" else "violated", made.event.source, ask, call
                    )
                    return


def _follows(call: Moment[Call], ask: Moment[Ask]) -> bool:
    return call.position > ask.position and call.exchange.turn == ask.exchange.turn


def _fault(verdict: Severity, how: str, ask: Ask, call: Call) -> Fault:
    return Fault("question-changed", verdict, "", ask.by.node, ask.line, how, {"effects": [call.effect]})
