"""The cases in which nothing happens but what the user declared. Here the app has no excuse."""

import dataclasses
from collections.abc import Iterator, Sequence

from replayproof.apps.launch import App
from replayproof.commands.check.plans import Leg, legs_of, spread, whole_turns
from replayproof.commands.check.player import CannotJudge, Player
from replayproof.commands.check.trial import AppTrial, app_case
from replayproof.errors import suggestion
from replayproof.plays.checkers.approvals import failing_rejections
from replayproof.plays.events import Ask
from replayproof.plays.faults import Dossier
from replayproof.plays.plan import Plan, Respond
from replayproof.runner import Case
from replayproof.stores import Store
from replayproof.story import Lab

_MOST_REJECTIONS = 40
# An app may redraft and ask again for ever, so rejecting stops after this many more questions.
_MORE_REJECTIONS = 2


def declared_cases(trial: AppTrial) -> Iterator[Case]:
    references = dataclasses.replace(trial.references, rejected={})  # Those are played beside these.

    def uninterrupted(lab: Lab, case: Case) -> None:
        plan = Plan(whole_turns(trial.declared_turns), inspects=True)
        Player(trial, lab, case).try_all([plan], references, essential=True)

    def restarting(lab: Lab, case: Case) -> None:
        plan = Plan(whole_turns(trial.declared_turns, restarts=True))
        trial.restarted = Player(trial, lab, case).try_all([plan], references, essential=True)[0]

    about = "One process asks, is answered and finishes. It is held against the run that never pauses."
    yield trial.case("uninterrupted_in_one_process", about, uninterrupted)
    if trial.is_measured and len(trial.control.exchanges) > 1:
        about = "Each answer arrives at a new process, which knows only what the store holds."
        yield trial.case("a_new_process_at_every_pause", about, restarting)
        yield from _rejections(trial)


def crossings(trial: AppTrial, other: AppTrial) -> Iterator[Case]:
    references = dataclasses.replace(trial.references, rejected={}, approved=[trial.approved, other.approved])
    plan = Plan(whole_turns(trial.declared_turns, restarts=True))

    def story(lab: Lab, case: Case) -> None:
        Player(trial, lab, case).try_all([plan], references, essential=True)

    about = "The thread reaches a pause in one environment, and goes on in the other."
    for pause in range(1, len(trial.control.exchanges)):
        where = {"pause": pause, "towards": other.environment, "switch_at": pause}
        yield trial.case("paused_and_resumed_in_two_environments", about, story, **where)


def gate_case(trial: AppTrial) -> Case:
    def story(lab: Lab, case: Case) -> None:
        plan = Plan(whole_turns(trial.approved.turns))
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


def rejection_move(trial: AppTrial, leg: Leg, number: int) -> Respond:
    """Rejects that question alone, and stops at a question that approving does not lead to."""
    asked = trial.approved.of_turn(leg.exchange.turn).deliveries
    if _is_last(trial, leg) and len(leg.questions) == 1:
        return _rejecting_all(trial, leg)
    return Respond(reject=[number], only_at=[each.question.node for each in asked])


def _rejections(trial: AppTrial) -> Iterator[Case]:
    legs = [leg for leg in legs_of(trial.approved) if leg.can_reject]
    alone = [(leg, each.number) for leg in legs for each in leg.exchange.deliveries if each.can_reject]
    if len(alone) > _MOST_REJECTIONS:
        trial.note(f"Only {_MOST_REJECTIONS} of the {len(alone)} questions were rejected.")
    for leg, number in spread(alone, _MOST_REJECTIONS):
        move = rejection_move(trial, leg, number)
        if move.only_at is None:
            yield _rejection(trial, leg, move, number)
        else:
            yield _rejection(trial, leg, move, number, question=leg.questions.index(number) + 1)
    declared = [leg for leg in legs if leg.exchange.turn < trial.declared_turns]
    for leg in spread(declared, _MOST_REJECTIONS):
        if not _is_last(trial, leg) or len(leg.questions) > 1:
            yield _rejection(trial, leg, _rejecting_all(trial, leg), None)


def _rejection(trial: AppTrial, leg: Leg, move: Respond, number: int | None, **question: int) -> Case:
    """With `number`, its history becomes that question's row in the table of gates."""
    turn, references = leg.exchange.turn, dataclasses.replace(trial.references, rejected={})
    is_declared = turn < trial.declared_turns and not trial.rules.guessed & {"conversation", "rejections"}
    node = leg.exchange.deliveries[0].question.node

    def story(lab: Lab, case: Case) -> None:
        player = Player(trial, lab, case)
        for history in player.try_all([Plan([*leg.approach(), move])], references, essential=is_declared):
            raised = history.end.raised
            if not any(each.rejects for each in history.deliveries):
                if is_declared:
                    raise CannotJudge(f"The run did not get to the control's pause at {node}.")
            elif raised and not is_declared and not any(failing_rejections(Dossier(history))):
                trial.note(
                    f"The app raised {raised.type} on a guessed rejection, which was left out. Give --reject."
                )
            elif number is not None and not history.unrealistic:
                trial.references.rejected[turn, number] = history
            if raised and raised.origin != "graph":
                trial.refusal = f"--reject raised {raised.type}: {raised.text}."
            if raised and is_declared and not any(failing_rejections(Dossier(history))):
                where = f" ({raised.line})" if raised.line else ""
                raise CannotJudge(
                    f"After the rejection at {node}, the app raised {raised}{where}. Either it fails on a "
                    "rejection, or it does not understand this --reject. Each question can have its own."
                )

    if question:
        about = "Only this question is rejected, so that a gate which is ignored cannot hide behind another."
        return trial.case("one_rejection_among_approvals", about, story, pause=leg.number, **question)
    about = "Earlier questions are approved; this one and all later ones are rejected."
    return trial.case("the_reviewer_rejects", about, story, pause=leg.number)


def _rejecting_all(trial: AppTrial, leg: Leg) -> Respond:
    limit = len(trial.approved.of_turn(leg.exchange.turn).deliveries) + _MORE_REJECTIONS
    return Respond(reject=list(range(min(leg.questions), limit)), before=limit)


def _is_last(trial: AppTrial, leg: Leg) -> bool:
    return leg.exchange is trial.approved.of_turn(leg.exchange.turn).exchanges[-1]


def _blind_spots(trials: Sequence[AppTrial]) -> Iterator[str]:
    first = trials[0]
    options, refused = first.app.settings.options, [each for trial in trials for each in trial.refused]
    # A question that is swallowed, or a run that breaks, keeps the effects behind it from firing.
    codes = {
        each.fault.code for trial in trials for each in trial.sightings if each.fault.verdict == "violated"
    }
    if codes & {"question-swallowed", "pause-changes-result", "work-lost"}:
        return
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
    asked = any(trial.control.deliveries or any(trial.control.each(Ask)) for trial in trials)
    if not asked and (options.answers or options.rejections):
        yield "The graph never asked a question, so no answer was tested. Give an --input that reaches one."
