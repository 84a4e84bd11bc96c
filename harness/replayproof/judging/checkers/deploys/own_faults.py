"""What `check`'s own checkers find in the new code's play, and not in the old code's."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from replayproof.judging.checkers.apps import keys, questions, repeats
from replayproof.judging.checkers.deploys.references import RehearsedPlay
from replayproof.judging.faults import OF_THE_NEW_CODE, Fault, Severity
from replayproof.judging.references import JudgedPlay
from replayproof.plays.history import History

# Those that need no other run.
_CHECKERS = (
    questions.swallowed_questions,
    repeats.repeated_attempts,
    repeats.repeated_by_a_second_task,
    keys.reused_keys,
)


def judge_own_faults(play: RehearsedPlay) -> Iterator[Fault]:
    """A fresh thread has them too, and that is no excuse: nobody means to pay twice."""

    def faults_in(history: History) -> list[Fault]:
        judged = JudgedPlay(history, rules=play.rules)
        return [fault for checker in _CHECKERS for fault in checker(judged)]

    known = {(fault.code, fault.subject) for fault in faults_in(play.old)}
    verdict: Severity = "hazard" if play.history.calls_rest_on_a_guess else "violated"
    for fault in faults_in(play.history):
        # Every tool is watched, and most only look something up.
        is_unnamed = fault.subject.startswith("tool:") and not play.rules.gated & {fault.subject, "tool:*"}
        if fault.verdict == "violated" and not is_unnamed and (fault.code, fault.subject) not in known:
            yield dataclasses.replace(fault, verdict=verdict, how=OF_THE_NEW_CODE + fault.how, facts={})
