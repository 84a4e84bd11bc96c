"""Checkers of LangGraph itself. They hold a generated graph's play against its run with no pause."""

from __future__ import annotations

from replayproof.judging.checkers.runtime import questions, work
from replayproof.judging.checkers.runtime.generated_play import GeneratedPlay
from replayproof.judging.faults import Fault

# Of the faults that one request shows, the first is the cause of the others.
CHECKERS = (
    work.failed_requests,
    questions.wrong_answers,
    questions.returning_questions,
    questions.unlisted_questions,
    work.passed_breakpoints,
    questions.unasked_forks,
    work.wrong_endings,
    work.repeated_work,
    questions.misreported_questions,
)
# After any other fault the run has gone astray, and what follows would tell the same fault again.
_WITHOUT_CONSEQUENCES = ("effect-repeated", "state-misreports")


def faults_in(play: GeneratedPlay) -> list[Fault]:
    """The first fault of each code and `how`, until the run goes astray. A hang stands alone."""
    if hangs := list(work.hangs(play)):
        return hangs[:1]
    found = [fault for checker in CHECKERS for fault in checker(play)]
    if grave := [fault for fault in found if fault.code not in _WITHOUT_CONSEQUENCES]:
        cause = min(grave, key=_request_of)
        found = [*(fault for fault in found if _request_of(fault) < _request_of(cause)), cause]
    first = {(fault.code, fault.how): fault for fault in reversed(found)}
    return sorted(first.values(), key=_request_of)


def _request_of(fault: Fault) -> int:
    return int(fault.facts["request"])
