"""Whether each call is one that the old code makes, or one that a fresh thread of the new code makes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from replayproof.judging.checkers.deploys.course import Course, arguments_of
from replayproof.judging.checkers.deploys.harms import (
    Gravity,
    Harm,
    Takes,
    harm_at,
    lenient,
    sound,
    touches,
    weigh_count,
)
from replayproof.judging.checkers.deploys.shown import Shown, broken_promises
from replayproof.judging.differences import Difference, Generated, differences, texts
from replayproof.wire.values import same_encoded

_NO_WITNESS = "and no fresh thread could be made to tell whether that is meant"


def judge_calls(takes: Takes, *, is_astray: bool) -> Iterator[Harm]:
    """If the thread's answer has gone astray, nothing that a fresh thread does can excuse its calls."""
    for effect in sorted({each.effect for each in (*takes.old.calls, *takes.new.calls)}):
        before, after = _of(takes.old, effect), _of(takes.new, effect)
        what = f"{effect} fires {_times(len(after))}, and {_times(len(before))} under the old code"
        if len(before) != len(after) and is_astray:
            yield Harm("blocked", "effects-differ/astray", what)
            continue
        if len(before) != len(after):
            yield (harm := _judge_count(takes, effect, what))
            if not harm.code.endswith("/meant"):
                continue
        elif same_encoded(before, after):
            continue
        generated = takes.rules.generated
        if before and after and len(_unmatched(after, before, generated)) < len(after):
            # Only a second play tells a made-up id from a checksum that has changed.
            for first, second in takes.repeats:
                generated = generated.learning(first.values(), second.values())
        left_over = _unmatched(before, after, generated)
        for call in _unmatched(after, before, generated):
            yield from _judge_arguments(takes, effect, call, _nearest(left_over, call, generated))


def _judge_count(takes: Takes, effect: str, what: str) -> Harm:
    match weigh_count(takes, lambda course: len(_of(course, effect))):
        case "meant":
            return Harm("warning", "effects-differ/meant", f"{what}; a fresh thread changes likewise")
        case "chance":
            return Harm("warning", "unstable", f"how often {effect} fires varies from run to run")
        case "harm":
            return Harm("blocked", "effects-differ", f"{what}; a fresh thread shows that this is not meant")
        case _:
            return Harm(_unwitnessed(takes), "effects-differ/unwitnessed", f"{what}, {_NO_WITNESS}")


def _judge_arguments(
    takes: Takes, effect: str, call: Any, changed: list[Difference] | None
) -> Iterator[Harm]:
    """`changed` is against the old code's nearest call, if one is left over."""
    fresh = sound(takes.fresh)
    loosely = lenient(takes, fresh)
    theirs = _of(fresh, effect) + _of(fresh.before, effect) if fresh and fresh.before else []
    if not any(same_encoded(each, call) for each in theirs) and (retraced := fresh and sound(takes.retraced)):
        loosely = lenient(takes, fresh, retraced).learning(takes.old.values(), retraced.values())
    strayed = _nearest(theirs, call, loosely)
    if strayed and (drift := _drift(takes, effect, loosely)):
        strayed = [each for each in strayed if touches(each, changed or ()) or not touches(each, drift)]
    if strayed == []:
        if changed and (broken := _broken_promises(takes, call, changed)):
            yield _not_as_shown(takes, effect, broken)
        elif changed:
            sentence = f"{effect} differs at {{}}, as it does in a fresh thread"
            yield harm_at(takes, "warning", "effects-differ/meant", sentence, changed)
        return
    found = changed or strayed or []
    chance = [
        each
        for first, second in takes.repeats
        for own in _of(first, effect)
        for each in _nearest(_of(second, effect), own, takes.rules.generated.between(first.span, second.span))
        or ()
    ]
    firm = [each for each in found if not touches(each, chance)]
    if not firm or (strayed and all(touches(each, chance) for each in strayed)):
        if found:
            yield harm_at(takes, "warning", "unstable", f"{{}} of {effect} varies from run to run", found)
    elif _can_witness(takes, effect, firm, loosely, is_new=changed is None):
        sentence = f"{effect} is called as neither the old code nor a fresh thread calls it, at {{}}"
        others = [each for each in strayed or () if not touches(each, [*firm, *chance])]
        yield harm_at(takes, "blocked", "effects-differ", sentence, firm + others)
    elif changed and (broken := _broken_promises(takes, call, firm)):
        yield _not_as_shown(takes, effect, broken)
    else:
        only_gains = changed is None or all(
            each.kind == "added" or each.left is None is not each.right for each in firm
        )
        sentence = f"{effect} differs at {{}}, {_NO_WITNESS}"
        status: Gravity = "warning" if only_gains else _unwitnessed(takes)
        yield harm_at(takes, status, "effects-differ/unwitnessed", sentence, firm)


def _broken_promises(takes: Takes, call: Any, changed: list[Difference]) -> list[Difference]:
    """A rejection approves nothing, and a reviewer who is asked again about the new value has seen it."""
    if any(delivery.rejects for delivery in takes.old.history.deliveries):
        return []
    asked_again = Shown(question.value for question in takes.new.asked)
    broken = broken_promises(call, changed, Shown.to_the_reviewer_of(takes.old))
    return [change for change in broken if not any(map(asked_again.holds, texts(change.right)))]


def _not_as_shown(takes: Takes, effect: str, broken: list[Difference]) -> Harm:
    sentence = f"{effect} gets another {{}} than the waiting reviewer was shown"
    return harm_at(takes, "blocked", "effects-differ/shown", sentence, broken)


def _drift(takes: Takes, effect: str, generated: Generated) -> list[Difference]:
    """Where the old code's own calls come out otherwise from the stored input, as with a rate looked up."""
    retraced = sound(takes.retraced)
    theirs = _of(retraced, effect) if retraced else []
    return [each for call in _of(takes.old, effect) for each in _nearest(theirs, call, generated) or ()]


def _can_witness(
    takes: Takes, effect: str, found: Sequence[Difference], generated: Generated, *, is_new: bool
) -> bool:
    """Whether a fresh thread can stand for the stored one in these arguments."""
    retraced = sound(takes.fresh) and sound(takes.retraced)
    if not retraced or len(_of(retraced, effect)) != len(_of(takes.old, effect)):
        return False
    if is_new or all(each.left is None for each in found):
        # The old code has no such argument, which may come from any stored value.
        return not differences(takes.old.state, retraced.state, generated)
    drift = _drift(takes, effect, generated)
    return not all(touches(each, drift) for each in found)


def _unwitnessed(takes: Takes) -> Gravity:
    doubts = (
        each.calls_rest_on_a_guess or (each.raised and each.hindrance) for each in (takes.old, takes.new)
    )
    return "warning" if any(doubts) else "blocked"


def _of(course: Course, effect: str) -> list[Any]:
    return [arguments_of(each) for each in course.calls if each.effect == effect]


def _nearest(others: Sequence[Any], call: Any, generated: Generated) -> list[Difference] | None:
    return min((differences(each, call, generated, "arguments") for each in others), key=len, default=None)


def _unmatched(ours: Sequence[Any], theirs: Sequence[Any], generated: Generated) -> list[Any]:
    """Those with no twin of their own. Parallel branches fire in any order."""
    free, alone = list(theirs), []
    for call in ours:
        twins = (at for at, each in enumerate(free) if not differences(each, call, generated, "arguments"))
        if (twin := next(twins, None)) is None:
            alone.append(call)
        else:
            del free[twin]
    return alone


def _times(count: int) -> str:
    return "1 time" if count == 1 else f"{count} times"
