"""The control: the app uninterrupted in one process. It is run twice, to learn what varies by itself."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from replayproof.apps.launch import App
from replayproof.commands.check.judging import Judge, has_key
from replayproof.commands.check.traces import Trace
from replayproof.commands.check.walking import CannotJudge, Walk
from replayproof.errors import suggestion
from replayproof.plays.differences import Generated
from replayproof.story import Lab
from replayproof.wire.values import decode, encode
from replayproof.wire.watching import KeepInputs, Seen

MOST_PAUSES = 50


@dataclass(frozen=True)
class Control:
    trace: Trace
    judge: Judge
    inputs: list[tuple[str, Any, Any]]
    """What each node that ran again was given before and after."""
    tools: list[str]
    refused: list[str]


def run_control(lab: Lab, app: App, judge: Judge) -> Control:
    options, walk = app.settings.options, Walk(lab, app, restarts=False)
    walk.shared().request(KeepInputs())
    answers = in_turn(options.answers)
    walk.start()
    while walk.waits and len(walk.stops) - 1 != options.pauses:
        stop = walk.stops[-1]
        if stop.questions and not options.answers:
            raise CannotJudge(f"The graph asks a question {stop.place}. Give the answer with --answer.")
        if options.pauses is None and len(walk.stops) > MOST_PAUSES:
            walk.require_realistic()
            raise CannotJudge(
                f"The graph still waits {stop.place} after {MOST_PAUSES} answers. "
                "Check that it accepts the --answer; if it never ends by design, give --pauses N."
            )
        walk.answer([next(answers) for _ in stop.questions])
    walk.require_realistic()
    trace = walk.trace()
    if trace.raised:
        doing = f"resumed {trace.stops[-2].place}" if trace.answers else "started"
        raise CannotJudge(f"When {doing}, with no restart, the app raised {trace.raised}")
    seen = decode(walk.shared().request(Seen()))
    inputs = [(node, encode(before), encode(after)) for node, before, after in seen["inputs"]]
    return Control(trace, judge, inputs, seen["tools"], list(dict.fromkeys(walk.refused)))


def learned(generated: Generated, first: Trace, second: Trace) -> Generated:
    def values(trace: Trace) -> list[Any]:
        asked = [question.value for stop in trace.stops for question in stop.questions]
        return [asked, [stop.state for stop in trace.stops], [each.arguments for each in trace.firings]]

    return generated.learning(values(first), values(second))


def blind_spots(app: App, control: Control, nodes: Sequence[str]) -> Iterator[str]:
    """Reasons why this control would let a faulty app pass."""
    trace, options = control.trace, app.settings.options
    for effect in app.settings.effects:
        fired = [each for each in trace.firings if effect.covers(each.effect)]
        if not fired:
            known = [*control.tools, *(f"node:{node}" for node in nodes)]
            hint = suggestion(effect.name, known) if effect.name not in known else ""
            yield (
                f"{effect.name} never fired in the control, so nothing was learned about it.{hint} "
                "Give an --input and --answer that reach it."
            )
        elif all(each.raised for each in fired):
            why = f" after its connection to {control.refused[0]} was refused" if control.refused else ""
            yield f"{fired[-1].effect} raised {fired[-1].raised}{why}, and never succeeded. Give it a --stub."
        elif effect.key and not all(map(has_key, fired)):
            yield f'{effect.name} fired with nothing in its idempotency key "{effect.key}". Check that name.'
    asked = sum(map(len, trace.answers))
    if not asked and (options.answers or options.rejections):
        yield "The graph never asked a question, so no answer was tested. Give an --input that reaches one."


def in_turn(values: Sequence[Any]) -> Iterator[Any]:
    """One for each question, and the last one for all that follow."""
    return itertools.chain(values, itertools.cycle(values[-1:]))
