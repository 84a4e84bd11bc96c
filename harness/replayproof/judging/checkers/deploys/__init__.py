"""Judging a deploy for one stored thread, from plays of that thread.

The old code and the new each continue a copy of it. Where they differ, the question is whether the
difference is meant, and a fresh thread of the new code, begun from the stored input, tells: what that
does too is the new behaviour. Raising, a lost wait and an ignored or misrouted answer are harm regardless,
and so is a call that breaks what the reviewer was shown, or that repeats one under another key.
"""

from __future__ import annotations

from collections.abc import Sequence

from replayproof.judging.checkers.deploys import answers, calls, endings, keys
from replayproof.judging.checkers.deploys.culprits import with_culprits
from replayproof.judging.checkers.deploys.harms import Harm, Takes
from replayproof.judging.checkers.deploys.refusals import sifted


def judge(takes: Takes) -> list[Harm]:
    """Of one way to answer. What merely follows from a graver finding is left out."""
    old, new = takes.old, takes.new
    found = list(answers.judge_wait(takes))
    is_astray = _blocks(found)
    found += endings.judge_raising(takes) if old.raised or new.raised else endings.judge_failed_calls(takes)
    found += keys.judge_keys(takes)
    if bool(old.raised) == bool(new.raised) and not _blocks(found, "raises"):
        found += calls.judge_calls(takes, is_astray=is_astray)
    if not (old.raised or new.raised or _blocks(found)):
        found += answers.judge_later_questions(takes)
        found += endings.judge_result(takes)
    return with_culprits(takes, sifted(takes, found), has_old=True)


def _blocks(harms: Sequence[Harm], code: str | None = None) -> bool:
    return any(each.status == "blocked" and code in (None, each.code) for each in harms)
