"""How a play ends: by raising, or with a result."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from replayproof.judging.checkers.deploys.course import Course
from replayproof.judging.checkers.deploys.harms import (
    Gravity,
    Harm,
    Takes,
    harm_at,
    lenient,
    sound,
    touches,
    weigh_count,
)
from replayproof.judging.differences import Difference, Generated, differences

_WRITES = {
    "file": "writes to files",
    "database": "writes to a database",
    "request": "requests",
    "subprocess": "subprocesses",
}


def judge_raising(takes: Takes) -> Iterator[Harm]:
    old, new = takes.old, takes.new
    if old.raised:
        yield raising(takes, old, "warning", "inconclusive", "the old code raises {}")
    if new.raised is None or (old.raised and old.raised.type == new.raised.type):
        return
    if old.raised or new.hindrance or new.rests_on_a_guess:
        # Then only a fresh thread that gets further shows that the stored one is at fault.
        fresh = takes.fresh
        is_shared = fresh is None or (fresh.before and fresh.before.raised) or _ends_alike(fresh, new)
        if is_shared and new.hindrance:
            yield raising(takes, new, "warning", "inconclusive", "the new code raises {}")
        elif is_shared and not old.raised:
            yield raising(
                takes, new, "unproven", "raises/guessed", "with what was guessed, the new code raises {}"
            )
        if is_shared:
            return
    yield raising(takes, new, "blocked", "raises", "the new code raises {}")


def judge_failed_calls(takes: Takes) -> Iterator[Harm]:
    """An agent turns a tool's exception into a message, and carries on as if the approval had been used."""
    old, new = takes.old, takes.new
    before = _failures(old)
    for effect, error in sorted(_failures(new) - before):
        if not any(each.effect == effect for each in old.calls) or any(effect == each for each, _ in before):
            continue
        detail = f"{effect} raises {error}, which the app catches"
        is_doubtful = new.hindrance or new.calls_rest_on_a_guess
        if not is_doubtful or ((fresh := sound(takes.fresh)) and (effect, error) not in _failures(fresh)):
            yield Harm("blocked", "raises", detail)
        else:
            yield Harm("unproven", "inconclusive/hindered" if new.hindrance else "raises/guessed", detail)


def _failures(course: Course) -> set[tuple[str, str]]:
    return {(each.effect, str(each.raised)) for each in course.calls if each.has_failed}


def judge_result(takes: Takes) -> Iterator[Harm]:
    """With a named effect the calls decide, and all of this is at most a warning."""
    old, new = takes.old, takes.new
    grave: Gravity = "warning" if takes.rules.names_effects else "blocked"
    for kind in sorted(key for key in {*old.writes, *new.writes} if old.writes[key] != new.writes[key]):
        verdict = weigh_count(takes, functools.partial(_writes, kind))
        detail = f"there are {'more' if new.writes[kind] > old.writes[kind] else 'fewer'} {_WRITES[kind]}"
        yield Harm(
            grave if verdict == "harm" else "warning", "writes-differ", f"{detail} than under the old code"
        )
    found = differences(old.state, new.state, takes.rules.generated)
    skipped = [] if takes.rules.names_effects else sorted(old.steps.keys() - new.steps.keys())
    unrun = sorted(old.functions - new.functions) if not skipped else []
    if not found and not skipped and not unrun:
        return
    fresh = sound(takes.fresh)
    if fresh and new.steps.keys() - old.steps.keys() - fresh.steps.keys():
        grave = "warning"  # It took a path that is there for stored threads alone.
    for node in skipped:
        if fresh and node in fresh.steps and weigh_count(takes, functools.partial(_runs, node)) == "harm":
            yield Harm(
                grave, "step-skipped", f'"{node}" is skipped, which the old code and a fresh thread both run'
            )
    for function in unrun:
        if fresh and function in fresh.functions:
            yield Harm(
                grave,
                "step-skipped",
                f"{function} is skipped, which the old code and a fresh thread both run",
            )
            break
    yield from _judge_state(takes, found, fresh, grave)


def _judge_state(
    takes: Takes, found: list[Difference], fresh: Course | None, grave: Gravity
) -> Iterator[Harm]:
    generated = takes.rules.generated
    loosely = lenient(takes, fresh)
    strayed = differences(fresh.state, takes.new.state, loosely) if fresh else found
    if meant := [each for each in found if not touches(each, strayed)]:
        sentence = "the result differs at {}, as it does in a fresh thread"
        yield harm_at(takes, "warning", "state-differs/meant", sentence, meant)
    if not (found := [each for each in found if touches(each, strayed)]):
        return
    chance = [
        each
        for one, other in takes.repeats
        for each in differences(one.state, other.state, generated.between(one.span, other.span))
    ]
    if varying := [each for each in found if touches(each, chance)]:
        yield harm_at(takes, "warning", "unstable", "{} varies from run to run", varying)
    found = [each for each in found if not touches(each, chance)]
    moved = differences(takes.old.state, fresh.state, loosely) if fresh else found
    if lost := [each for each in found if not touches(each, moved) and not _only_gains(each, generated)]:
        sentence = "the result differs at {}, where the old code and a fresh thread agree"
        yield harm_at(takes, grave, "state-differs", sentence, lost)
    elif found:
        yield harm_at(takes, "warning", "state-differs", "the result differs at {}", found)


def _writes(kind: str, course: Course) -> int:
    return course.writes[kind]


def _runs(node: str, course: Course) -> int:
    return course.steps[node]


def _only_gains(difference: Difference, generated: Generated) -> bool:
    if difference.kind != "length":
        return difference.kind == "added"
    remaining = iter(difference.right)
    return all(
        any(not differences(item, other, generated) for other in remaining) for item in difference.left
    )


def _ends_alike(left: Course, right: Course) -> bool:
    return bool(left.raised and right.raised and left.raised.type == right.raised.type)


def raising(takes: Takes, course: Course, status: Gravity, code: str, sentence: str) -> Harm:
    raised = course.raised
    assert raised is not None
    what = raised.type + (f" at {raised.line}" if raised.line else f' in "{raised.node}"' * bool(raised.node))
    if course.hindrance and code == "inconclusive":
        status, code, what = "unproven", f"{code}/hindered", f"{what} after {course.hindrance}"
    return Harm(
        status,
        code,
        sentence.format(what),
        values=(raised.text or raised.message) if takes.rules.show_values else "",
    )
