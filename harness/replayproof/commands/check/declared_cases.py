"""The cases in which nothing happens but what the user declared. Here the app has no excuse."""

import dataclasses
from collections.abc import Iterator, Sequence

from replayproof.commands.check.cases import case_of, trying, verdict_case
from replayproof.commands.check.coverage import blind_spots
from replayproof.commands.check.plans import whole_turns
from replayproof.commands.check.player import Player
from replayproof.commands.check.rejection_cases import rejection_cases
from replayproof.commands.check.trial import AppTrial, Limits, PlanSighting
from replayproof.judging.checkers.apps.validity import raises_on_loading
from replayproof.judging.faults import Fault
from replayproof.runner import Case

# Such a fault keeps the effects behind it from firing.
_CUTS_THE_RUN_SHORT = ("question-swallowed", "pause-changes-result", "work-lost")


def declared_cases(trial: AppTrial, limits: Limits) -> Iterator[Case]:
    baseline, turns = trial.baseline, trial.declared_turns

    def restarting(player: Player) -> None:
        plan = trial.plan(whole_turns(turns, restarts=True))
        player.result.restarted = player.try_all([plan], baseline.references, essential=True)

    about = "One process asks, is answered and finishes. It is held against the run that never pauses."
    play = trying([trial.plan(whole_turns(turns), inspects=True)], baseline.references, essential=True)
    yield case_of(trial, "uninterrupted_in_one_process", about, play)
    if baseline.is_sound and len(trial.control.exchanges) > 1:
        about = "Each answer arrives at a new process, which knows only what the store holds."
        if baseline.loses_waits != "restart":
            yield case_of(trial, "a_new_process_at_every_pause", about, restarting)
        yield from rejection_cases(trial, limits)
    if baseline.is_sound and baseline.second_turn_raises:
        play = trying([trial.plan(whole_turns(2))], baseline.references, essential=False)
        yield case_of(
            trial, "a_second_turn_follows", "The turn ends, and the same input is sent again.", play
        )
    if (saver := trial.anatomy.frail_saver) and not (trial.is_generated or baseline.loses_waits):
        fault = Fault(
            "store-not-durable", "hazard", saver.flaw, "", saver.line, saver.flaw, {"saver": saver.name}
        )
        steps = [f"Load the app. Its graph has its own {saver.name}."]
        about = "The saver that the app gives its graph, and that the other cases replace, outlives a deploy."
        yield case_of(trial, "the_own_saver_is_durable", about, lambda player: player.report(fault, steps))


def crossings(trial: AppTrial, other: AppTrial) -> Iterator[Case]:
    approved = [trial.approved, other.approved]
    references = dataclasses.replace(trial.baseline.references, rejected={}, approved=approved)
    play = trying([trial.plan(whole_turns(trial.declared_turns, restarts=True))], references, essential=True)
    about = "The thread reaches a pause in one environment, and goes on in the other."
    for pause in range(1, len(trial.control.exchanges)):
        yield case_of(
            trial,
            "paused_and_resumed_in_two_environments",
            about,
            play,
            towards=other.environment,
            pause=pause,
        )


def gate_case(trial: AppTrial, others: Sequence[AppTrial] = ()) -> Case:
    """`others` are paths of its graph. A way round their gates is policy only if the user has declared it."""
    if trial.variant:
        gating = [other for other in others if not (other.variant and other.variant.calls_at_once)]
    else:
        is_guessed = "input" in trial.guesses.options
        gating = [other for other in others if is_guessed and other.variant and not other.variant.replies]
    references = dataclasses.replace(
        trial.baseline.references,
        gating=[other.baseline.references for other in gating if other is not trial],
    )

    def judge(player: Player) -> None:
        plan = trial.plan(whole_turns(trial.approved.turns))
        player.judge(plan, trial.approved, references, is_new=False)

    about = (
        "Each call is stopped by some rejection, and a later turn asks again. "
        "It judges the runs of other cases."
    )
    return case_of(trial, "calls_wait_for_their_answers", about, judge)


def reach_case(trials: Sequence[AppTrial], sightings: Sequence[PlanSighting]) -> Case:
    """For all the paths of one environment and store."""
    first, keys = trials[0], {trial.key for trial in trials}
    is_explained = any(raises_on_loading(trial.control) for trial in trials) or any(
        sighting.fault.verdict == "violated" and sighting.fault.code in _CUTS_THE_RUN_SHORT
        for sighting in sightings
        if sighting.trial.key in keys
    )
    reasons = [] if is_explained else list(blind_spots(trials))
    about = "Some run reaches each named effect and a question, or a clean result would mean nothing."
    return verdict_case(
        first.app,
        first.environment,
        first.store,
        first.hashes,
        "all_that_is_named_is_reached",
        about,
        reasons,
    )
