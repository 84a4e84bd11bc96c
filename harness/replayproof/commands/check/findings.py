"""From problems to a case's findings."""

from typing import Any

from replayproof.commands.check import advice
from replayproof.commands.check.judging import Judge, sentences
from replayproof.commands.check.traces import Trace
from replayproof.story import Hazard, Lab


def expect_none(
    lab: Lab,
    check: str,
    problems: list[str],
    because: Hazard,
    *,
    hazard: bool = False,
    point: str | None = None,
) -> None:
    name = f"{point}: {check}" if point else check
    if hazard:
        lab.check(name, problems, [], hazards=[problems], because=because, point=point)
    else:
        # Only a hazard has a place of its own for the remedy.
        advised = [*problems, *advice_lines(because)] if problems else []
        lab.check(name, advised, [], point=point)


def advice_lines(because: Hazard) -> tuple[str, str]:
    return f"Cause: {because.cause}", f"Remedy: {because.remedy}"


def is_advice(line: str) -> bool:
    return line.startswith(("Cause: ", "Remedy: "))


def expect_no_repeats(
    lab: Lab, judge: Judge, trace: Trace, because: Hazard = advice.REPEAT_ON_RESUME, **how: Any
) -> None:
    firings = judge.sort(trace.firings)
    expect_none(lab, "no effect repeats", sentences(firings.repeated, "fired again"), because, **how)
    if any(each.key is not None for each in trace.firings):
        changed = sentences(firings.under_new_key, "fired again under a new key")
        expect_none(lab, "idempotency keys stay the same", changed, advice.KEY_CHANGES, **how)
