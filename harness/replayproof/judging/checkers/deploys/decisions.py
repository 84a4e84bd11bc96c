"""Whether the answer still decides. It can be taken and yet be misread, which only both answers show."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Sequence

from replayproof.judging.checkers.deploys.course import Course, arguments_of
from replayproof.judging.checkers.deploys.harms import Harm, Takes
from replayproof.judging.differences import Generated, differences
from replayproof.plays.events import Call
from replayproof.wire.values import same_encoded


def judge_decision(yes: Takes, no: Takes) -> Iterator[Harm]:
    """A fresh thread would misread the answer too, so it is no excuse."""
    if any(course.raised for takes in (yes, no) for course in (takes.old, takes.new)):
        return
    is_guessed = yes.new.guessed_answers or no.new.guessed_answers
    generated = yes.rules.generated
    gated, still_gated = _deeds(yes.old) - _deeds(no.old), _deeds(yes.new) - _deeds(no.new)
    if not still_gated & gated and (swapped := gated & (_deeds(no.new) - _deeds(yes.new))):
        # No other form of answer explains that, so it does not rest on the guess.
        yield _misread(f"{min(swapped)} now runs on a rejection, and not on an approval", is_guessed=False)
        return
    stopped = _counts(yes.old) - _counts(no.old)
    for effect in sorted(stopped.keys() & (_counts(no.new) - _counts(no.old)).keys()):
        calls = [call for call in (*yes.old.calls, *yes.new.calls) if call.effect == effect]
        # The same function may rightly be called to say no, with other arguments.
        if _twins(no.new.calls, calls, generated) > _twins(no.old.calls, calls, generated):
            yield _misread(f"a rejection no longer stops {effect}", is_guessed=is_guessed)
            return
    functions = yes.old.functions - no.old.functions
    if not still_gated and (leaked := functions & no.new.functions):
        yield _misread(f"a rejection no longer stops {min(leaked)}", is_guessed=is_guessed)
    elif tells_apart(yes.old, no.old, generated) and not tells_apart(yes.new, no.new, generated):
        # A function may have been inlined, and then does its work unseen.
        if _differ_beyond_functions(yes.old, no.old, generated):
            yield _misread("an approval and a rejection now lead to the same", is_guessed=is_guessed)
        elif functions:
            detail = f"an approval no longer runs {min(functions)}, and is not seen to do anything else"
            yield Harm("warning", "answer-ignored/unseen", detail)


def tells_apart(yes: Course, no: Course, generated: Generated) -> bool:
    """Whether the answer changed anything but the place where it is stored."""
    return yes.functions != no.functions or _differ_beyond_functions(yes, no, generated)


def _differ_beyond_functions(yes: Course, no: Course, generated: Generated) -> bool:
    if (yes.steps, yes.writes, _counts(yes)) != (no.steps, no.writes, _counts(no)):
        return True
    ends = [[list(map(arguments_of, course.calls)), course.state] for course in (yes, no)]
    answers = [[given.answer.value for given in course.history.deliveries[:1]] for course in (yes, no)]
    echoes = differences(answers[0], answers[1], generated)
    return any(
        not any(same_encoded([change.left, change.right], [echo.left, echo.right]) for echo in echoes)
        for change in differences(ends[0], ends[1], generated.between(yes.span, no.span))
    )


def _deeds(course: Course) -> set[str]:
    return {*_counts(course), *course.functions, *(f'the node "{node}"' for node in course.steps)}


def _misread(detail: str, *, is_guessed: bool) -> Harm:
    if is_guessed:
        return Harm("warning", "answer-ignored/guessed", f"with guessed answers, {detail}")
    return Harm("blocked", "answer-ignored/misread", detail)


def _counts(course: Course) -> collections.Counter[str]:
    return collections.Counter(call.effect for call in course.calls)


def _twins(calls: Sequence[Call], others: Sequence[Call], generated: Generated) -> int:
    return sum(
        any(
            call.effect == other.effect
            and not differences(arguments_of(call), arguments_of(other), generated)
            for other in others
        )
        for call in calls
    )
