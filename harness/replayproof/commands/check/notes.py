"""What a check did not show, so that a clean result is not taken for more than it is."""

from collections.abc import Iterable, Iterator, Sequence

from replayproof.apps.hosts import host_for
from replayproof.apps.hosts.lab import LabHost
from replayproof.commands.check.coverage import pooled
from replayproof.commands.check.trial import AppTrial
from replayproof.plays.events import Call
from replayproof.report.wording import counted


def limits_of(trials: Sequence[AppTrial], of_cases: Iterable[str]) -> list[str]:
    settings = trials[0].app.settings
    asking = {trial.graph for trial in trials if trial.is_generated and trial.reach.decided}
    notes = sorted(of_cases) + [
        trial.prefix + note
        for trial in trials
        if not trial.is_generated
        for note in _of_its_control(trial, is_alone=trial.graph not in asking)
    ]
    notes += trials[0].app.project.left_out()
    if not any(trial.app.settings.effects for trial in trials):
        notes.append(
            "No --effect was named, so no call was watched for repeats or for firing after a rejection."
        )
    ran = {f"tool:{tool}" for tool in pooled(trials).tools}
    effects = [effect for trial in trials for effect in trial.app.settings.effects]
    if unwatched := sorted(tool for tool in ran if not any(effect.covers(tool) for effect in effects)):
        notes.append(f"These tools ran and were not named as effects: {', '.join(unwatched)}.")
    if refused := sorted({str(refusal) for trial in trials for refusal in trial.app.refused_at_import}):
        notes.append(f"As it was imported, the app was refused {', '.join(refused)}, and went on.")
    notes += [
        f"The {kind} {'was' if kind == 'search' else 'were'} skipped." for kind in settings.options.skip
    ]
    abilities = frozenset.intersection(*(host_for(trial.app).abilities_with(trial.app) for trial in trials))
    if lacking := ", ".join(sorted(LabHost.abilities - abilities)):
        notes.append(f"The host cannot make these moves, so they were not tried: {lacking}.")
    notes += [f"Differences at {path} were ignored." for path in settings.options.ignore]
    if any(trial.app.stubs_every_tool for trial in trials):
        notes.append(
            "This kernel cannot confine the app, so its tools were stubbed. --permit tools runs them."
        )
    if (server := trials[0].app.server) and not server.orders_its_saves:
        notes.append(
            "The server is never idle, so the order of its saves and of parallel work was not controlled."
        )
    if trials[0].only_plan:
        notes.append(
            f"Only the plan {trials[0].only_plan} was judged, beside the runs that it is held against."
        )
    return list(dict.fromkeys(notes))


def unused_options(trials: Sequence[AppTrial]) -> list[str]:
    ran = {"tool:*", *(f"tool:{tool}" for tool in pooled(trials).tools)}
    stubs = [stub for stub in trials[0].options.stubs if stub.startswith("tool:") and stub not in ran]
    notes = [f"These stubs were never used: {', '.join(stubs)}."] if stubs else []
    notes += [
        trial.prefix + note
        for trial in trials
        if trial.baseline.is_sound and not trial.is_generated
        for note in _unused_answers(trial)
    ]
    return list(dict.fromkeys(notes))


def _of_its_control(trial: AppTrial, *, is_alone: bool) -> Iterator[str]:
    if cause := trial.app.project.cannot_run:
        yield (
            f"The factory fails when it is called for a run ({cause}), so this is the graph that it gives "
            "for reading."
        )
    if not trial.baseline.is_sound:
        yield "Restarts, rejections and mishaps were not tried, for want of a sound control."
        return
    control = trial.control
    if lost := trial.baseline.loses_waits:
        yield f"A {lost} loses the thread, so the mishaps that take one were not tried."
    if not control.deliveries and is_alone:
        yield "The graph never paused, so no answer, rejection or race was tried."
    elif control.deliveries and not any(given.can_reject for given in control.deliveries):
        yield "No rejection was tried; give --reject."
    for effect in dict.fromkeys(call.effect for call in control.events(Call) if call.asks):
        yield (
            f"{effect} asks its own question, so it starts whatever the answer is. Name the call: inside it."
        )
    if control.end.waits:
        yield f"The thread was followed for {counted(len(control.exchanges) - 1, 'pause')}, and still waited."


def _unused_answers(trial: AppTrial) -> Iterator[str]:
    control, given = trial.control, trial.options
    answered = [delivery for delivery in control.deliveries if delivery.answer.kind != "continue"]
    if control.deliveries and given.answers and not answered:
        yield "A breakpoint takes no value, so the run was just continued and --answer went unused."
    elif len(given.answers) > max(len(answered), 1):
        yield f"Only {len(answered)} of the {len(given.answers)} answers were asked for."
    if "leave" in given.rejections and any(
        given.question.kind == "interrupt" for given in control.deliveries
    ):
        yield 'In a file, "leave" is sent to interrupt() as text. Only --reject leave never continues there.'
