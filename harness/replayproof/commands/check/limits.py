"""What a check did not show, so that a clean result is not taken for more than it is."""

from collections.abc import Iterator

from replayproof.commands.check.baseline import Baseline
from replayproof.commands.check.judging import sentences
from replayproof.commands.check.stories import can_reject


def limits_of(baseline: Baseline) -> Iterator[str]:
    app, control = baseline.app, baseline.control
    given, named = app.settings.options, app.settings.effects
    if not control or not baseline.trusted:
        yield "Restarts, rejections, kills and races were not tried, for want of a sound control."
    if not named:
        yield "No --effect was named, so nothing was watched for repeats or for firing after a rejection."
    if not control:
        return
    pauses = range(1, len(control.trace.answers) + 1)
    if not pauses:
        yield "The graph never paused, so only kills were tried."
    elif not any(can_reject(app, control, pause) for pause in pauses):
        yield "No rejection was tried; give --reject."
    if unwatched := [tool for tool in control.tools if not any(each.covers(tool) for each in named)]:
        yield f"These tools ran and were not named as effects: {', '.join(unwatched)}."
    if unused := [
        stub for stub in app.settings.stubs if stub.startswith("tool:") and stub not in control.tools
    ]:
        yield f"These stubs were never used: {', '.join(unused)}."
    if given.rejections:
        early = control.trace.firings[: control.trace.fired_by[0]]
        yield from sentences(early, "fired before the first pause, so no rejection can stop it")
    yield from control.judge.near_repeats(control.trace)
    if control.refused:
        yield f"The app went on after its connection to {', '.join(control.refused)} was refused."
    if control.trace.stops[-1].waits:
        yield f"The thread was followed for {given.pauses} pauses, and still waited."
    elif len(given.answers) > max(asked := sum(map(len, control.trace.answers)), 1):
        yield f"Only {asked} of the {len(given.answers)} answers were asked for."
    yield from (f"The {kind} were skipped." for kind in given.skip)
    yield from (f"Differences at {path} were ignored." for path in given.ignore)
