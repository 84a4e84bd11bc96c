"""Whether the answer still decides. It can be taken and yet be misread, which only both answers show."""

from __future__ import annotations

import collections
from collections.abc import Iterator

from replayproof.judging.checkers.deploys.histories import CopyHistory
from replayproof.judging.checkers.deploys.references import RehearsedPlay
from replayproof.judging.differences import Generated, differences
from replayproof.judging.faults import Fault
from replayproof.judging.matching import CallIndex
from replayproof.wire.values import same_encoded


def judge_decision(approval: RehearsedPlay, rejection: RehearsedPlay) -> Iterator[Fault]:
    """A fresh thread would misread the answer too, so it is no excuse."""
    old_yes, old_no, yes, no = approval.old, rejection.old, approval.history, rejection.history
    if any(history.raised for history in (old_yes, old_no, yes, no)):
        return
    is_guessed, generated = yes.guessed_answers or no.guessed_answers, approval.rules.generated
    gated, still_gated = _work(old_yes) - _work(old_no), _work(yes) - _work(no)
    if not still_gated & gated and (swapped := gated & (_work(no) - _work(yes))):
        # No other form of answer explains that, so it does not rest on the guess.
        is_node, name = min(swapped)
        yield _misread("node" if is_node else "swapped", name, is_guessed=False)
        return
    # The same function may rightly be called to say no, with other arguments.
    approved = CallIndex(generated, [*old_yes.calls, *yes.calls])
    for effect in sorted(
        (_counts(old_yes) - _counts(old_no)).keys() & (_counts(no) - _counts(old_no)).keys()
    ):
        before, after = (
            sum(bool(approved.like(call)) for call in side.calls_to(effect)) for side in (old_no, no)
        )
        if after > before:
            yield _misread("unstopped", effect, is_guessed=is_guessed)
            return
    functions = old_yes.functions - old_no.functions
    if not still_gated and (leaked := functions & no.functions):
        yield _misread("unstopped", min(leaked), is_guessed=is_guessed)
    elif tells_apart(old_yes, old_no, generated) and not tells_apart(yes, no, generated):
        # A function may have been inlined, and then does its work unseen.
        if _differ_beyond_functions(old_yes, old_no, generated):
            yield _misread("same", "", is_guessed=is_guessed)
        elif functions:
            yield Fault("answer-ignored", "hazard", min(functions), how="deploy/unseen/function")


def tells_apart(yes: CopyHistory, no: CopyHistory, generated: Generated) -> bool:
    """True if the answer changed anything but the place where it is stored."""
    return yes.functions != no.functions or _differ_beyond_functions(yes, no, generated)


def _differ_beyond_functions(yes: CopyHistory, no: CopyHistory, generated: Generated) -> bool:
    if (yes.steps, yes.writes, _counts(yes)) != (no.steps, no.writes, _counts(no)):
        return True
    ends = [[[call.arguments for call in side.calls], side.state] for side in (yes, no)]
    pairs = zip(yes.deliveries, no.deliveries, strict=False)
    echoes = [
        echo for one, other in pairs for echo in differences(one.answer.value, other.answer.value, generated)
    ]
    return any(
        not any(same_encoded([change.left, change.right], [echo.left, echo.right]) for echo in echoes)
        for change in differences(ends[0], ends[1], generated.between(yes.span, no.span))
    )


def _work(history: CopyHistory) -> set[tuple[bool, str]]:
    """The effects, functions and nodes that ran, each with whether it is a node."""
    called = {(False, name) for name in (*_counts(history), *history.functions)}
    return called | {(True, node) for node in history.steps}


def _misread(sign: str, subject: str, *, is_guessed: bool) -> Fault:
    if is_guessed:
        return Fault("answer-ignored", "hazard", subject, how=f"deploy/guessed/{sign}")
    return Fault("answer-ignored", "violated", subject, how=f"deploy/misread/{sign}")


def _counts(history: CopyHistory) -> collections.Counter[str]:
    return collections.Counter(call.effect for call in history.calls)
