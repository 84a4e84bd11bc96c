"""Judging a deploy for one stored thread, from plays of that thread.

The old code and the new each continue a copy of it. Where they differ, the question is whether the
difference is meant, and a fresh thread of the new code, begun from the stored input, tells: what that
does too is the new behaviour. Raising, a lost wait and an ignored or misrouted answer are harm regardless,
and so is a call that breaks what the reviewer was shown, or that repeats one under another key, and a new
fault that `check` would find.
"""

from __future__ import annotations

from replayproof.judging.checkers.deploys import alone, answers, calls, decisions, endings, keys
from replayproof.judging.checkers.deploys.culprits import with_culprits
from replayproof.judging.checkers.deploys.own_faults import judge_own_faults
from replayproof.judging.checkers.deploys.references import RehearsedPlay, any_blocks
from replayproof.judging.checkers.deploys.refusals import sifted_by_references
from replayproof.judging.faults import Fault


def faults_of_answer(play: RehearsedPlay) -> list[Fault]:
    """The faults under one way to answer. What merely follows from a graver one is left out."""
    found = _against_the_old_code(play) if play.rules.has_old else alone.judge_alone(play)
    return with_culprits(play, sifted_by_references(play, found))


def faults_of_decision(yes: RehearsedPlay, no: RehearsedPlay) -> list[Fault]:
    """The faults that show only when two answers are held against each other."""
    judge = decisions.judge_decision if yes.rules.has_old else alone.judge_decision_alone
    return sifted_by_references(no, sifted_by_references(yes, list(judge(yes, no))))


def _against_the_old_code(play: RehearsedPlay) -> list[Fault]:
    old, new = play.old, play.history
    found = list(answers.judge_wait(play))
    is_astray = any_blocks(found)
    found += endings.judge_raising(play) if old.raised or new.raised else endings.judge_failed_calls(play)
    found += keys.judge_keys(play)
    raises = [fault for fault in found if fault.code == "run-raises"]
    if bool(old.raised) == bool(new.raised) and not play.ends_at(raises):
        found += calls.judge_calls(play, is_astray=is_astray)
    if not (old.raised or new.raised or play.ends_at(found)):
        found += judge_own_faults(play)
        found += answers.judge_later_questions(play)
        found += endings.judge_result(play)
    return found
