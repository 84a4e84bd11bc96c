"""Checkers: pure functions from a play to faults. They see what happened, never how it was planned."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable

from replayproof.confinement.refusals import Refusal
from replayproof.judging import refusals
from replayproof.judging.checkers.apps import (
    answers,
    approvals,
    callers,
    detours,
    doubled,
    edits,
    expectations,
    forks,
    inherited,
    keys,
    outcomes,
    questions,
    recomputed,
    repeats,
    seeds,
    threads,
    turns,
    types,
    unnamed,
    validity,
)
from replayproof.judging.checkers.apps.guessing import needs_a_guess
from replayproof.judging.faults import Fault
from replayproof.judging.references import JudgedPlay
from replayproof.plays.history import History

Checker = Callable[[JudgedPlay], Iterable[Fault]]
CHECKERS: tuple[Checker, ...] = (
    repeats.repeated_attempts,
    repeats.repeated_by_a_second_task,
    keys.reused_keys,
    keys.keys_shared_by_threads,
    unnamed.repeated_writes,
    questions.swallowed_questions,
    questions.misrouted_answers,
    questions.lost_answers,
    questions.conflicting_answers,
    questions.lost_questions,
    callers.lost_waits,
    callers.unanswerable_threads,
    recomputed.recomputed_questions,
    doubled.doubled_values,
    approvals.ignored_rejections,
    approvals.failing_rejections,
    approvals.ungated_calls,
    detours.ways_round_the_gate,
    detours.unshown_siblings,
    detours.gotos_beside_edges,
    answers.misread_answers,
    answers.jamming_answers,
    edits.ignored_edits,
    edits.restarted_subgraphs,
    threads.interfering_threads,
    inherited.inherited_results,
    turns.skipped_questions,
    turns.jammed_threads,
    turns.lost_turns,
    types.changed_types,
    validity.invalid_states,
    outcomes.changed_by_a_pause,
    seeds.changed_by_the_seed,
    outcomes.lost_work,
    outcomes.errors_after_a_call,
    outcomes.changed_by_a_mishap,
    forks.leaking_forks,
    expectations.unmet_expectations,
)
# A run with one of the first ends differently, and saying so again would tell one fault twice.
_CAUSES = {
    "question-swallowed",
    "answer-misrouted",
    "question-changed",
    "work-lost",
    "question-lost",
    "store-not-durable",
}
_CONSEQUENCES = {"pause-changes-result", "recovery-differs"}
# A task that is resumed repeats its calls, whatever was refused on the way.
_REPEATS = ("effect-repeated", "effect-unnamed", "key-unstable")


def faults_in(play: JudgedPlay) -> list[Fault]:
    found = [
        dataclasses.replace(fault, verdict="hazard")
        if fault.verdict == "violated" and needs_a_guess(fault, play, checker)
        else fault
        for checker in CHECKERS
        for fault in checker(play)
    ]
    explained = {fault.verdict for fault in found if fault.code in _CAUSES}
    explained |= {"hazard"} if explained else set()
    ignoring = {fault.node for fault in found if fault.code == "answer-ignored"}
    faults: dict[tuple[str, ...], Fault] = {}
    for fault in sorted(found, key=lambda fault: fault.verdict != "violated"):
        is_told_as_a_cause = fault.code == "goto-beside-edge" and fault.node in ignoring
        if not (is_told_as_a_cause or (fault.code in _CONSEQUENCES and fault.verdict in explained)):
            faults.setdefault(fault.identity, fault)
    return list(faults.values())


def without_the_refused(faults: Iterable[Fault], history: History, control: History) -> list[Fault]:
    met = refusals.met_in(history)

    def cleared(fault: Fault) -> list[Refusal]:
        if fault.code in _REPEATS and fault.how != "retry" and not history.unrealistic:
            return met
        # A hazard shows against the control, so a refusal that the control met too does not explain it.
        return refusals.met_in(control) if fault.verdict == "hazard" and fault.code != "retry-repeats" else []

    return refusals.sifted(faults, met, cleared)
