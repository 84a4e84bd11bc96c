"""Whether each call is one that the old code makes, or one that a fresh thread of the new code makes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from replayproof.judging.checkers.deploys.references import RehearsedPlay, touches, weigh_count
from replayproof.judging.checkers.deploys.shown import Shown, broken_promises
from replayproof.judging.differences import Difference, Generated, differences, texts
from replayproof.judging.faults import Fault, Severity
from replayproof.judging.matching import nearest, unmatched
from replayproof.plays.events import Call
from replayproof.wire.values import same_encoded


def judge_calls(play: RehearsedPlay, *, is_astray: bool) -> Iterator[Fault]:
    """If the thread's answer has gone astray, nothing that a fresh thread does can excuse its calls."""
    for effect in sorted({call.effect for call in (*play.old.calls, *play.history.calls)}):
        before, after = play.old.calls_to(effect), play.history.calls_to(effect)
        if len(before) != len(after):
            yield (fault := _judge_count(play, effect, is_astray=is_astray))
            if fault.how != "deploy/meant/count":
                continue
        elif same_encoded(*([call.arguments for call in calls] for calls in (before, after))):
            continue
        generated = play.rules.generated
        if before and after and len(unmatched(after, before, generated)) < len(after):
            # Only a second play tells a made-up id from a checksum that has changed.
            for first, second in play.references.repeats:
                generated = generated.learning(first.values(), second.values())
        left_over = unmatched(before, after, generated)
        for call in unmatched(after, before, generated):
            yield from _judge_arguments(play, call, nearest(left_over, call, generated))


def differing(
    play: RehearsedPlay, verdict: Severity, call: Call, how: str, found: Sequence[Difference]
) -> Fault:
    only_adds = all(change.left is None for change in found)  # Also in the place of an optional `None`.
    return play.placed(Fault.of_call("effects-differ", verdict, call, how, only_adds=only_adds), found)


def _judge_count(play: RehearsedPlay, effect: str, *, is_astray: bool) -> Fault:
    weight = "astray" if is_astray else weigh_count(play, lambda history: len(history.calls_to(effect)))
    if weight == "chance":
        return Fault("unstable", "hazard", effect, how="deploy/count")
    causes: dict[str, tuple[Severity, str]] = {
        "astray": ("violated", "deploy/astray"),
        "meant": ("hazard", "deploy/meant/count"),
        "harm": ("violated", "deploy/count"),
        "unknown": (_without_a_witness(play), "deploy/unwitnessed/count"),
    }
    verdict, how = causes[weight]
    counts = {"before": len(play.old.calls_to(effect)), "after": len(play.history.calls_to(effect))}
    return Fault("effects-differ", verdict, effect, how=how, facts=counts)


def _judge_arguments(play: RehearsedPlay, call: Call, changed: list[Difference] | None) -> Iterator[Fault]:
    """`changed` is against the old code's nearest call, if one is left over."""
    fresh, effect = play.fresh, call.effect
    loosely = play.lenient(fresh)
    theirs = fresh.calls_to(effect) + fresh.before.calls_to(effect) if fresh and fresh.before else []
    if not any(same_encoded(own.arguments, call.arguments) for own in theirs) and (retraced := play.retraced):
        loosely = play.lenient(fresh, retraced).learning(play.old.values(), retraced.values())
    strayed = nearest(theirs, call, loosely)
    if strayed and (drift := _drift(play, effect, loosely)):
        strayed = [
            change for change in strayed if touches(change, changed or ()) or not touches(change, drift)
        ]
    if strayed == []:
        if changed and (broken := _broken_promises(play, call, changed)):
            yield differing(play, "violated", call, "deploy/shown", broken)
        elif changed:
            yield differing(play, "hazard", call, "deploy/meant", changed)
        return
    found = changed or strayed or []
    chance = [
        change
        for first, second in play.references.repeats
        for own in first.calls_to(effect)
        for change in nearest(second.calls, own, play.rules.generated.between(first.span, second.span)) or ()
    ]
    firm = [change for change in found if not touches(change, chance)]
    if not firm or (strayed and all(touches(change, chance) for change in strayed)):
        if found:
            yield play.placed(Fault.of_call("unstable", "hazard", call, "deploy/arguments"), found)
    elif _can_witness(play, effect, firm, loosely, is_new=changed is None):
        others = [change for change in strayed or () if not touches(change, [*firm, *chance])]
        yield differing(play, "violated", call, "deploy", firm + others)
    elif changed and (broken := _broken_promises(play, call, firm)):
        yield differing(play, "violated", call, "deploy/shown", broken)
    else:
        only_gains = changed is None or all(
            change.kind == "added" or change.left is None is not change.right for change in firm
        )
        yield differing(
            play, "hazard" if only_gains else _without_a_witness(play), call, "deploy/unwitnessed", firm
        )


def _broken_promises(play: RehearsedPlay, call: Call, changed: list[Difference]) -> list[Difference]:
    """A rejection approves nothing, and a reviewer who is asked again about the new value has seen it."""
    if play.old.has_rejection:
        return []
    asked_again = Shown(question.value for question in play.history.asked)
    broken = broken_promises(call.arguments, changed, Shown.to_the_reviewer_of(play.old))
    return [change for change in broken if not any(map(asked_again.holds, texts(change.right)))]


def _drift(play: RehearsedPlay, effect: str, generated: Generated) -> list[Difference]:
    """Where the old code's own calls come out otherwise from the stored input, as with a rate looked up."""
    theirs = play.retraced.calls if play.retraced else []
    return [change for call in play.old.calls_to(effect) for change in nearest(theirs, call, generated) or ()]


def _can_witness(
    play: RehearsedPlay, effect: str, found: Sequence[Difference], generated: Generated, *, is_new: bool
) -> bool:
    """True if a fresh thread can stand for the stored one in these arguments."""
    retraced = play.retraced
    if not retraced or len(retraced.calls_to(effect)) != len(play.old.calls_to(effect)):
        return False
    if is_new or all(change.left is None for change in found):
        # The old code has no such argument, which may come from any stored value.
        return not differences(play.old.state, retraced.state, generated)
    drift = _drift(play, effect, generated)
    return not all(touches(change, drift) for change in found)


def _without_a_witness(play: RehearsedPlay) -> Severity:
    sides = play.old, play.history
    is_doubtful = any(side.calls_rest_on_a_guess or (side.raised and side.lacks_reply) for side in sides)
    return "hazard" if is_doubtful else "violated"
