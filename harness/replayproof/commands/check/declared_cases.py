"""The cases in which nothing happens but what the user declared. Here the app has no excuse."""

import dataclasses
from collections.abc import Iterator, Sequence

from replayproof.apps.launch import App
from replayproof.commands.check.plans import whole_turns
from replayproof.commands.check.player import CannotJudge, Player
from replayproof.commands.check.rejection_cases import rejection_cases
from replayproof.commands.check.tested import unasked_graphs
from replayproof.commands.check.trial import AppTrial, app_case
from replayproof.errors import suggestion
from replayproof.judging.checkers.apps.validity import raises_on_loading
from replayproof.judging.faults import Fault
from replayproof.plays.events import CodeLine
from replayproof.runner import Case
from replayproof.stores import Store
from replayproof.story import Lab
from replayproof.wire.watching import FrailSaver


def declared_cases(trial: AppTrial) -> Iterator[Case]:
    references = dataclasses.replace(trial.references, rejected={})  # Those are played beside these.

    def uninterrupted(lab: Lab, case: Case) -> None:
        plan = trial.plan(whole_turns(trial.declared_turns), inspects=True)
        Player(trial, lab, case).try_all([plan], references, essential=True)

    def restarting(lab: Lab, case: Case) -> None:
        plan = trial.plan(whole_turns(trial.declared_turns, restarts=True))
        trial.restarted = Player(trial, lab, case).try_all([plan], references, essential=True)[0]

    def second_turn(lab: Lab, case: Case) -> None:
        Player(trial, lab, case).try_all([trial.plan(whole_turns(2))], references, essential=False)

    about = "One process asks, is answered and finishes. It is held against the run that never pauses."
    yield trial.case("uninterrupted_in_one_process", about, uninterrupted)
    if trial.is_measured and len(trial.control.exchanges) > 1:
        about = "Each answer arrives at a new process, which knows only what the store holds."
        yield trial.case("a_new_process_at_every_pause", about, restarting)
        yield from rejection_cases(trial)
    if trial.is_measured and trial.second_turn_raises:
        yield trial.case(
            "a_second_turn_follows", "The turn ends, and the same input is sent again.", second_turn
        )
    if saver := trial.anatomy.frail_saver:
        yield _saver_case(trial, saver)


def _saver_case(trial: AppTrial, saver: FrailSaver) -> Case:
    file, _, number = (saver.line or "").rpartition(":")
    line = CodeLine(file, int(number), "") if file else None
    fault = Fault("store-not-durable", "hazard", saver.flaw, "", line, saver.flaw, {"saver": saver.name})

    def story(lab: Lab, case: Case) -> None:
        Player(trial, lab, case).report(fault, [f"Load the app. Its graph has its own {saver.name}."])

    about = "The saver that the app gives its graph, and that the other cases replace, outlives a deploy."
    return trial.case("the_own_saver_is_durable", about, story)


def crossings(trial: AppTrial, other: AppTrial) -> Iterator[Case]:
    references = dataclasses.replace(trial.references, rejected={}, approved=[trial.approved, other.approved])
    plan = trial.plan(whole_turns(trial.declared_turns, restarts=True))

    def story(lab: Lab, case: Case) -> None:
        Player(trial, lab, case).try_all([plan], references, essential=True)

    about = "The thread reaches a pause in one environment, and goes on in the other."
    for pause in range(1, len(trial.control.exchanges)):
        where = {"pause": pause, "towards": other.environment, "switch_at": pause}
        yield trial.case("paused_and_resumed_in_two_environments", about, story, **where)


def gate_case(trial: AppTrial) -> Case:
    def story(lab: Lab, case: Case) -> None:
        plan = trial.plan(whole_turns(trial.approved.turns))
        Player(trial, lab, case).judge(plan, trial.approved, trial.references, is_new=False)

    about = (
        "Each call is stopped by some rejection, and a later turn asks again. It judges the runs of other "
        "cases."
    )
    return trial.case("calls_wait_for_their_answers", about, story)


def reach_case(trials: Sequence[AppTrial]) -> Case:
    """For all the paths of one environment and store."""

    def story(lab: Lab, case: Case) -> None:
        if reasons := list(_blind_spots(trials)):
            raise CannotJudge("\n".join(reasons))
        lab.check("what was named and never reached", reasons, [])

    about = "Some run reaches each named effect and a question, or a clean result would mean nothing."
    first = trials[0]
    return app_case(
        first.app, first.environment, first.store, first.hashes, "all_that_is_named_is_reached", about, story
    )


def unloadable_case(app: App, environment: str, store: Store, why: str) -> Case:
    """One graph of several that cannot be loaded must not keep the others from their verdict."""

    def story(lab: Lab, case: Case) -> None:
        raise CannotJudge(why)

    graph = app.project.name.partition("#")[2]
    return app_case(
        app, environment, store, {}, "the_graph_loads", "The graph is imported.", story, graph=graph
    )


def _blind_spots(trials: Sequence[AppTrial]) -> Iterator[str]:
    first = trials[0]
    options, refused = first.app.settings.options, [each for trial in trials for each in trial.refused]
    # A question that is swallowed, or a run that breaks, keeps the effects behind it from firing.
    codes = {
        each.fault.code for trial in trials for each in trial.sightings if each.fault.verdict == "violated"
    }
    if codes & {"question-swallowed", "pause-changes-result", "work-lost"}:
        return
    if any(raises_on_loading(trial.control) for trial in trials):
        return
    if unasked := list(unasked_graphs(trials)):
        yield from unasked
    elif not any(trial.asked for trial in trials) and (options.answers or options.rejections):
        yield "The graph never asked a question, so no answer was tested. Give an --input that reaches one."
    for effect in first.app.settings.effects if options.effects else ():
        fired = {
            (name, *each)
            for trial in trials
            for name, all_ in trial.fired.items()
            if effect.covers(name)
            for each in all_
        }
        if not fired:
            known = [
                *(f"tool:{each}" for each in first.loaded.tools),
                *(f"node:{each}" for each in first.anatomy.nodes),
            ]
            hint = suggestion(effect.name, known) if effect.name not in known else ""
            yield (
                f"{effect.name} never fired, so nothing was learned about it.{hint} Give an --input and "
                "--answer that reach it."
            )
        elif all(raised for _, raised, _ in fired):
            name, raised, _ = min(fired)
            why = f" after it was refused {refused[0]}" if refused else ""
            yield f"{name} raised {raised}{why}, and never succeeded. Give it a --stub."
        elif effect.key and not all(has_key for _, _, has_key in fired):
            yield f'{effect.name} fired with nothing in its idempotency key "{effect.key}". Check that name.'
