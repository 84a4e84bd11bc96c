"""One thread's rehearsal: every way to answer it, and what the checkers make of that."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from replayproof.commands.audit.takes import (
    CopiedThread,
    MachineFailedError,
    NeedsWorkaroundError,
    NoNextTurnError,
    ThreadTakes,
)
from replayproof.judging.checkers.deploys import judge
from replayproof.judging.checkers.deploys.alone import judge_alone, judge_decision_alone
from replayproof.judging.checkers.deploys.decisions import judge_decision, tells_apart
from replayproof.judging.checkers.deploys.harms import Harm
from replayproof.judging.checkers.deploys.refusals import sifted
from replayproof.model.audit import Reason, status_of
from replayproof.plays.guesses import PLAIN_PAIRS

_T = TypeVar("_T")


class ThreadVerdict(NamedTuple):
    reasons: list[Reason]
    got_through: bool
    """With some answer, the old code and the new could be compared to the end."""


class PlainYes(NamedTuple):
    """For questions that do not tell in which form they are answered."""

    old: Any = True
    new: Any = True
    is_proven: bool = False
    """The old code tells it from its no, or asks no such question."""
    unreached: tuple[str, ...] = ()
    """If not: the nodes ahead to which no guess led."""


def rehearse(thread: CopiedThread) -> ThreadVerdict | None:
    """`None` if there is nothing to play."""
    try:
        return _with_workarounds(thread, _verdict)
    except MachineFailedError as trouble:
        return ThreadVerdict([Reason("rehearsal-inconclusive", str(trouble), "unproven", "machine")], False)


def guess_plain_yes(thread: CopiedThread) -> PlainYes:
    try:
        return _with_workarounds(thread, _plain_yes) or PlainYes()
    except MachineFailedError:
        return PlainYes()


def _with_workarounds(thread: CopiedThread, work: Callable[[CopiedThread], _T]) -> _T | None:
    thread.workers.make_room()
    while True:
        try:
            return work(thread)
        except NeedsWorkaroundError as need:
            thread = dataclasses.replace(thread, workarounds=need.workarounds)
        except NoNextTurnError:
            return None


def _verdict(thread: CopiedThread) -> ThreadVerdict:
    first, *others = (ThreadTakes(thread, way) for way in thread.ways)
    can_reject = first.old_take.summary.can_reject | first.new_take.summary.can_reject
    played = [first, *(each for each in others if can_reject or not each.way.rejects)]
    # A rejection that we made up, and that the old code does not take, shows nothing.
    played = [
        each
        for each in played
        if not (each.way.rejects and each.way.is_guessed and each.old_take.summary.raised)
    ]
    found = {takes: _judged(thread, takes) for takes in played}
    harms: dict[Harm, list[ThreadTakes]] = {}
    for takes, own in found.items():
        for harm in own:
            harms.setdefault(harm, []).append(takes)
    reasons = [
        _reason(
            harm, "" if len(ways) == len(played) else " and ".join(each.way.label for each in ways) + ", "
        )
        for harm, ways in _merged(harms).items()
    ]
    if status_of(reasons) != "blocked":
        reasons += (_reason(harm, "") for other in played[1:] for harm in _decision(thread, first, other))
    if status_of(reasons) != "blocked" and first.is_strict and (names := thread.staging.masked_changes):
        detail = f"a changed variable was masked like a secret in both codes: {', '.join(names)}"
        reasons.append(Reason("rehearsal-inconclusive", detail, "unproven", "masked"))
    if status_of(reasons) == "blocked":
        reasons = [each for each in reasons if each.topic not in ("meant", "alone")]
    got_through = any(
        not takes.way.rejects and not any(harm.code.startswith("inconclusive") for harm in own)
        for takes, own in found.items()
    )
    return _unless_jammed(thread, ThreadVerdict(list(dict.fromkeys(reasons)), got_through), first)


def _judged(thread: CopiedThread, takes: ThreadTakes) -> list[Harm]:
    if thread.staging.today == "new":
        return judge_alone(takes, state=thread.scanned.state, rejects=takes.way.rejects)
    return [] if _went_alike(takes) else judge(takes)


def _decision(thread: CopiedThread, yes: ThreadTakes, no: ThreadTakes) -> list[Harm]:
    if thread.staging.today == "new":
        harms = list(judge_decision_alone(yes, no)) if no.way.rejects else []
    else:
        harms = [] if _went_alike(yes) and _went_alike(no) else list(judge_decision(yes, no))
    return sifted(no, sifted(yes, harms)) if harms else []


def _went_alike(takes: ThreadTakes) -> bool:
    old, new = takes.old_take.summary, takes.new_take.summary
    return old.fingerprint == new.fingerprint and not (old.raised or new.raised)


def _merged(harms: dict[Harm, list[ThreadTakes]]) -> dict[Harm, list[ThreadTakes]]:
    """One cause is one finding, whatever its values under each answer."""
    firsts: dict[tuple[str, str, str], Harm] = {}
    merged: dict[Harm, list[ThreadTakes]] = {}
    for harm, ways in harms.items():
        own = merged.setdefault(firsts.setdefault(harm[:3], harm), [])
        own += (each for each in ways if each not in own)
    return merged


def _unless_jammed(thread: CopiedThread, verdict: ThreadVerdict, first: ThreadTakes) -> ThreadVerdict:
    """A thread that the old code cannot continue, whatever it is sent, is not one with a bad answer."""
    scanned, today = thread.scanned, thread.staging.today
    if verdict.got_through or not first.old.raised or status_of(verdict.reasons) == "unproven":
        return verdict
    others = [each for each in verdict.reasons if each.code != "rehearsal-inconclusive"]
    if scanned.is_jammed:
        return ThreadVerdict(others, got_through=True)
    if scanned.state == "failed" and today == "old":
        detail = f"the thread has failed, and under the old code it raises {first.old.raised.type} again"
        return ThreadVerdict(
            [*others, Reason("jammed-already", detail, "warning", "raises")], got_through=True
        )
    return verdict


def _reason(harm: Harm, label: str) -> Reason:
    code, _, topic = harm.code.partition("/")
    return Reason(f"rehearsal-{code}", label + harm.detail, harm.status, topic, harm.paths, harm.values)


def _plain_yes(thread: CopiedThread) -> PlainYes:
    """The first yes that both codes tell from its no. Failing that, each code's own."""
    taken: list[Any] = []
    understood: dict[str, list[Any]] = {"old": [], "new": []}
    generated, ran = thread.staging.rules.generated, set[str]()
    for yes, _ in PLAIN_PAIRS:
        approval, rejection = (
            ThreadTakes(thread, way.saying(yes, yes))
            for way in (thread.ways[0], next(each for each in thread.ways if each.rejects))
        )
        if not approval.old.guessed_answers:
            return PlainYes(is_proven=approval.old.raised is None)
        ran.update(approval.new.steps, rejection.new.steps)
        taken += [] if approval.old.raised else [yes]
        for side, courses in (("old", (approval.old, rejection.old)), ("new", (approval.new, rejection.new))):
            if not any(each.raised for each in courses) and tells_apart(*courses, generated):
                understood[side].append(yes)
        if all(each and each[-1] is yes for each in understood.values()):
            return PlainYes(yes, yes, is_proven=True)
    old = [*understood["old"], *taken, True][0]
    new = understood["new"][0] if all(understood.values()) else old
    if understood["old"]:
        return PlainYes(old, new, is_proven=True)
    return PlainYes(old, new, unreached=tuple(sorted(set(thread.scanned.ahead) - ran)) if taken else ())
