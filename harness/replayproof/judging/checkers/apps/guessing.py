"""Whether a fault needs something that was guessed. Then the app may never meet it, and it is a hazard."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from replayproof.judging.faults import Fault
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Call, Made, Started
from replayproof.plays.history import History

_OF_A_REJECTED_CALL = {"answer-ignored", "effect-ungated"}
_OF_EFFECTS = {*_OF_A_REJECTED_CALL, "turn-skips-question", "effect-repeated", "question-changed"}
# These can come of what a reply says, as when the app expects JSON or keys a call by the text.
_OF_VALUES = {"run-raises", "expectation-failed", "key-reused", "state-invalid"}


def needs_a_guess(fault: Fault, play: JudgedPlay, check: Callable[[JudgedPlay], Iterable[Fault]]) -> bool:
    """`check` is the checker that found it."""
    guessed, history = play.rules.guessed, play.history
    rejects = fault.code in _OF_A_REJECTED_CALL or history.has_rejection
    effects = _effects_in(fault)
    of_tools = bool(effects) and all(effect.startswith("tool:") for effect in effects)
    return (
        "input" in guessed
        or ("answers" in guessed and not _shows_before_any_answer(fault, play, check))
        or ("rejections" in guessed and rejects)
        or ("effects" in guessed and (fault.code in _OF_EFFECTS or of_tools))
        or ("model" in guessed and _needs_the_model(fault, play))
    )


def _effects_in(fault: Fault) -> list[str]:
    """The effect of each thing that the fault lists. A departure of a value has none."""
    departures = fault.facts.get("departures", ())
    return [*fault.facts.get("effects", ()), *(departure.effect for departure in departures)]


def _shows_before_any_answer(
    fault: Fault, play: JudgedPlay, check: Callable[[JudgedPlay], Iterable[Fault]]
) -> bool:
    opening = JudgedPlay(play.history.through(0), rules=play.rules)
    return any(found.identity == fault.identity for found in check(opening))


def _needs_the_model(fault: Fault, play: JudgedPlay) -> bool:
    """A made-up text excuses nothing, but a made-up tool call does, and so does a made-up decision."""
    history, plain = play.history, play.references.without_tool_calls
    if plain is None or fault.code in _OF_VALUES or fault.how == "second task":
        return True
    effects = {call.effect for call in history.events(Call)}
    named = effects & {fault.subject, *_effects_in(fault)}
    if fault.node and fault.node not in plain.nodes:
        return True
    if named and not named & {call.effect for call in plain.events(Call)}:
        return True
    if fault.code not in _OF_A_REJECTED_CALL or fault.how in ("too late", "gives in"):
        return False
    rejected = [history] if history.has_rejection else play.references.rejected.values()
    return any(_may_have_decided(run, play.references.approved[0], named) for run in rejected)


def _may_have_decided(rejected: History, approved: History, effects: set[str]) -> bool:
    """True if the model was told of the rejection before the call, so that a real one might have stopped it.

    A provider's own SDK does not show us its prompts. Then any node between question and call counts.
    """
    calls = [moment for moment in rejected.each(Call) if moment.event.effect in effects]
    usual = {made.prompt for made in approved.events(Made) if made.source == "model"}
    if not calls:
        return False
    if not usual:
        before = (moment for moment in rejected.each(Started) if moment.position < calls[-1].position)
        return len({moment.event.by.node for moment in before if moment.request == calls[-1].request}) > 2
    return any(
        moment.event.source == "model" and moment.event.prompt not in usual
        for moment in rejected.each(Made)
        if moment.position < calls[-1].position
    )
