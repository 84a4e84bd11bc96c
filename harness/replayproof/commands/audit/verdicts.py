"""One thread's rehearsal: every way to answer it, and what the checkers make of that."""

import dataclasses
import functools
import json
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from replayproof.apps.answer_search import AnswerSearch, Attempt, PlainAnswers
from replayproof.apps.database_reach import withheld_behind
from replayproof.apps.hosts.copies import PlayTrouble
from replayproof.commands.audit.references import (
    CopiedThread,
    NeedsWorkaroundError,
    NoNextTurnError,
    ThreadPlays,
)
from replayproof.judging.checkers.deploys import faults_of_answer, faults_of_decision
from replayproof.judging.checkers.deploys.decisions import tells_apart
from replayproof.judging.checkers.deploys.histories import CopyHistory
from replayproof.judging.checkers.deploys.moves import as_proof, judge_author
from replayproof.judging.checkers.deploys.references import EXAMPLES, any_blocks
from replayproof.judging.checkers.deploys.scan_guesses import settled
from replayproof.judging.faults import Fault
from replayproof.judging.refusals import REFUSED

_Result = TypeVar("_Result")


class ThreadVerdict(NamedTuple):
    faults: list[Fault]
    """With those of the scan that still stand."""
    got_through: bool
    """True if some approval let the old code and the new be compared to the end."""
    plays: dict[Fault, ThreadPlays]
    """Those that show each fault."""


class GuessedAnswers(NamedTuple):
    """For one kind of thread, whose questions do not tell in which form they are answered."""

    old: PlainAnswers = PlainAnswers({})
    new: PlainAnswers = PlainAnswers({})
    is_proven: bool = False
    """True if the old code tells a yes from its no, or asks no such question."""
    unreached: tuple[str, ...] = ()
    """If not: the nodes ahead to which no guess led."""

    @property
    def format_change(self) -> list[Fault]:
        pairs = zip(self.old.by_site.values(), self.new.by_site.values(), strict=False)
        changes = [{"before": json.dumps(old), "after": json.dumps(new)} for old, new in pairs if old != new]
        return [Fault("answer-format", "hazard", how="deploy", facts=facts) for facts in changes[:1]]


def rehearse(thread: CopiedThread, blocks: Callable[[list[Fault]], bool]) -> ThreadVerdict | None:
    """`None` if there is nothing to play. `blocks` is true for faults with a block that is not accepted."""
    try:
        return _with_workarounds(thread, functools.partial(_verdict, thread, blocks))
    except PlayTrouble as trouble:
        fault = Fault("inconclusive", "unknown", how="deploy/machine", facts={"trouble": str(trouble)})
        return ThreadVerdict([*thread.scanned.faults, fault], False, {})


def guess_answers(thread: CopiedThread) -> GuessedAnswers:
    try:
        return _with_workarounds(thread, functools.partial(_guessed_answers, thread)) or GuessedAnswers()
    except PlayTrouble:
        return GuessedAnswers()


def _with_workarounds(thread: CopiedThread, work: Callable[[], _Result]) -> _Result | None:
    thread.hosts.make_room()
    while True:
        try:
            return work()
        except NeedsWorkaroundError:
            continue
        except NoNextTurnError:
            return None


def _verdict(thread: CopiedThread, blocks: Callable[[list[Fault]], bool]) -> ThreadVerdict:
    first, *others = (ThreadPlays(thread, way) for way in thread.ways)
    can_reject = first.of_old.summary.can_reject | first.of_new.summary.can_reject
    # A rejection that we made up, and that the old code does not take, shows nothing.
    played = [first] + [
        plays
        for plays in others
        if not plays.way.rejects or (can_reject and not (plays.way.is_guessed and plays.of_old.raised))
    ]
    verdict = _judged(thread, played, looks_past_blocks=False)
    if any_blocks(verdict.faults) and not blocks(verdict.faults):
        return _judged(thread, played, looks_past_blocks=True)
    return verdict


def _judged(thread: CopiedThread, played: list[ThreadPlays], *, looks_past_blocks: bool) -> ThreadVerdict:
    first, scanned = played[0], thread.scanned
    judged = functools.cache(functools.partial(ThreadPlays.to_be_judged, looks_past_blocks=looks_past_blocks))
    found = {plays: [] if plays.went_alike else faults_of_answer(judged(plays)) for plays in played}
    shown_by = _with_their_ways(found)
    if looks_past_blocks or not any_blocks(shown_by):
        for other in (plays for plays in played[1:] if not (first.went_alike and plays.went_alike)):
            if thread.graph.rules.has_old or other.way.rejects:
                shown_by |= dict.fromkeys(faults_of_decision(judged(first), judged(other)), other)
    if any_blocks(shown_by) and not looks_past_blocks:
        shown_by = {fault: plays for fault, plays in shown_by.items() if not _may_be_meant(fault)}
    got_through = any(
        not plays.way.rejects and not any(fault.code in ("inconclusive", REFUSED) for fault in faults)
        for plays, faults in found.items()
    )
    of_the_scan = scanned.faults and list(
        settled(scanned.faults, list(map(judged, played)), got_through=got_through)
    )
    shown_by = dict.fromkeys(of_the_scan, first) | {
        _as_reported(fault, thread): plays for fault, plays in shown_by.items()
    }
    if move := thread.move:
        approval = judged(first)
        shown_by |= dict.fromkeys(judge_author(approval, move), first)
        shown_by = {
            as_proof(fault, approval, got_through=got_through): plays for fault, plays in shown_by.items()
        }
        return ThreadVerdict(list(shown_by), got_through, shown_by)
    return _unless_jammed(thread, ThreadVerdict(list(shown_by), got_through, shown_by), first)


def _with_their_ways(found: dict[ThreadPlays, list[Fault]]) -> dict[Fault, ThreadPlays]:
    """One cause is one fault, whatever its values. It names its ways to answer, unless all show it."""
    groups: dict[Fault, dict[ThreadPlays, Fault]] = {}
    for plays, faults in found.items():
        for fault in faults:
            groups.setdefault(fault.without_facts(*EXAMPLES), {}).setdefault(plays, fault)
    merged = {}
    for group in groups.values():
        plays, fault = next(iter(group.items()))
        ways = [(other.way.rejects, other.way.number) for other in group]
        merged[fault if len(group) == len(found) else fault.with_facts(ways=ways)] = plays
    return merged


def _may_be_meant(fault: Fault) -> bool:
    return fault.how.startswith(("deploy/meant", "deploy/alone"))


def _as_reported(fault: Fault, thread: CopiedThread) -> Fault:
    """A refusal of the audited database has a remedy of its own."""
    if fault.code != REFUSED:
        return fault
    for version in thread.graph.versions.values():
        if names := withheld_behind(fault.facts["refusal"], version.app.settings.variables):
            return Fault(
                REFUSED, "unknown", names[0], how="deploy/refused/database", facts={"variables": names}
            )
    return dataclasses.replace(fault, how="deploy/refused")


def _unless_jammed(thread: CopiedThread, verdict: ThreadVerdict, first: ThreadPlays) -> ThreadVerdict:
    """A thread that the old code cannot continue, whatever it is sent, is not one with a bad answer."""
    if verdict.got_through or not first.old.raised:
        return verdict
    if any(fault.verdict == "unknown" for fault in verdict.faults) and not any_blocks(verdict.faults):
        return verdict
    others = [fault for fault in verdict.faults if fault.code not in ("inconclusive", REFUSED)]
    if thread.scanned.is_jammed:
        return ThreadVerdict(others, True, verdict.plays)
    if thread.scanned.state == "failed" and thread.graph.rules.has_old:
        jam = Fault("jammed-already", "hazard", how="deploy/raises", facts={"raised": first.old.raised.type})
        return ThreadVerdict([*others, jam], True, verdict.plays | {jam: first})
    return verdict


def _guessed_answers(thread: CopiedThread) -> GuessedAnswers:
    """Each code gets the yes that it tells from its no. If the new code tells none, it gets the old one's."""
    generated, ran = thread.graph.rules.generated, set[str]()

    def is_told(yes: CopyHistory, no: CopyHistory) -> bool:
        return not (yes.raised or no.raised) and tells_apart(yes, no, generated)

    def search_in(side: str) -> AnswerSearch:
        def play(answers: PlainAnswers) -> Attempt:
            plays = ThreadPlays(thread, thread.ways[0].saying(answers, answers))
            history = (plays.of_old if side == "old" else plays.of_new).history
            ran.update(history.steps if side == "new" else ())
            return Attempt(history)

        return AnswerSearch(play, is_told)

    new_search = search_in("new")
    old_search = search_in("old") if thread.graph.rules.has_old else new_search
    attempt, old = old_search.best()
    if not attempt.plain_sites:
        return GuessedAnswers(is_proven=not attempt.history.end.raised)
    _, new = new_search.best()
    if not (old_search.proven and new_search.proven):
        new = PlainAnswers(dict(zip(new.by_site, old.by_site.values(), strict=False)), old.others)
    if old_search.proven or attempt.history.end.raised:
        return GuessedAnswers(old, new, is_proven=bool(old_search.proven))
    return GuessedAnswers(old, new, unreached=tuple(sorted(set(thread.scanned.ahead) - ran)))
