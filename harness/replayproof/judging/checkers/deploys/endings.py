"""How a play ends: by raising, or with a result."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from replayproof.judging.checkers.deploys.histories import CopyHistory
from replayproof.judging.checkers.deploys.references import RehearsedPlay, touches, weigh_count
from replayproof.judging.differences import Difference, Generated, differences
from replayproof.judging.faults import Fault, Severity


def judge_raising(play: RehearsedPlay) -> Iterator[Fault]:
    old, new = play.old, play.history
    if old.raised:
        yield inconclusive(play, old).with_facts(side="old")
    if new.raised is None or (old.raised and old.raised.type == new.raised.type):
        return
    if old.raised or new.lacks_reply or new.rests_on_a_guess:
        # Then only a fresh thread that gets further shows that the stored one is at fault.
        fresh = play.references.fresh
        ends_alike = fresh and fresh.raised and fresh.raised.type == new.raised.type
        if fresh is None or (fresh.before and fresh.before.raised) or ends_alike:
            if new.lacks_reply:
                yield inconclusive(play, new)
            elif not old.raised:
                yield raising(play, new, "run-raises", "unknown", "deploy/guessed")
            return
    yield raising(play, new, "run-raises", "violated", "deploy")


def raising(play: RehearsedPlay, history: CopyHistory, code: str, verdict: Severity, how: str) -> Fault:
    raised = history.raised
    assert raised is not None
    message = (raised.text or raised.message) if play.rules.show_values else ""
    facts = {"raised": raised.type, "side": "new", "values": [message] if message else []}
    return Fault(code, verdict, "", "" if raised.line else raised.node, raised.line, how, facts)


def inconclusive(play: RehearsedPlay, history: CopyHistory) -> Fault:
    if history.lacks_reply:
        return raising(play, history, "inconclusive", "unknown", "deploy/hindered")
    return raising(play, history, "inconclusive", "hazard", "deploy")


def judge_failed_calls(play: RehearsedPlay) -> Iterator[Fault]:
    """An agent turns a tool's exception into a message, and carries on as if the approval had been used."""
    old, new = play.old, play.history
    for effect, error in sorted(new.failures - old.failures):
        if not old.calls_to(effect) or effect in dict(old.failures):
            continue
        is_doubtful, facts = new.lacks_reply or new.calls_rest_on_a_guess, {"raised": error}
        if not is_doubtful or (play.fresh and (effect, error) not in play.fresh.failures):
            yield Fault("run-raises", "violated", effect, how="deploy/caught", facts=facts)
        elif new.lacks_reply:
            yield Fault("inconclusive", "unknown", effect, how="deploy/hindered/caught", facts=facts)
        else:
            yield Fault("run-raises", "unknown", effect, how="deploy/guessed/caught", facts=facts)


def judge_result(play: RehearsedPlay) -> Iterator[Fault]:
    """With a named effect the calls decide, and all of this is at most a warning."""
    old, new = play.old, play.history
    grave: Severity = "hazard" if play.rules.names_effects else "violated"
    for kind in sorted(kind for kind in {*old.writes, *new.writes} if old.writes[kind] != new.writes[kind]):
        is_harm = weigh_count(play, functools.partial(_writes, kind)) == "harm"
        facts = {"is_more": new.writes[kind] > old.writes[kind]}
        yield Fault("writes-differ", grave if is_harm else "hazard", kind, how="deploy", facts=facts)
    found = differences(old.state, new.state, play.rules.generated)
    has_other_work = old.steps.keys() != new.steps.keys() or old.functions - new.functions
    if not found and (play.rules.names_effects or not has_other_work):
        return
    if play.fresh and new.steps.keys() - old.steps.keys() - play.fresh.steps.keys():
        grave = "hazard"  # It took a path that is there for stored threads alone.
    if not play.rules.names_effects:
        yield from _judge_work(play, grave)
    yield from _judge_state(play, found, grave)


def _judge_work(play: RehearsedPlay, grave: Severity) -> Iterator[Fault]:
    old, new, fresh = play.old, play.history, play.fresh
    if not fresh:
        return
    for node in sorted(old.steps.keys() ^ new.steps.keys()):
        runs = functools.partial(CopyHistory.runs_of, name=node.rpartition("/")[2])
        if bool(runs(old)) == bool(runs(new)) or weigh_count(play, runs) != "harm":
            continue
        if runs(old):
            yield Fault("work-skipped", grave, node=node, how="deploy")
        elif runs(fresh) == runs(new):
            yield Fault("work-repeated", grave, node=node, how="deploy")
    if old.steps.keys() <= new.steps.keys() and (unrun := (old.functions - new.functions) & fresh.functions):
        yield Fault("work-skipped", grave, min(unrun), how="deploy/function")


def _judge_state(play: RehearsedPlay, found: list[Difference], grave: Severity) -> Iterator[Fault]:
    generated, fresh = play.rules.generated, play.fresh
    loosely = play.lenient(fresh)
    strayed = differences(fresh.state, play.history.state, loosely) if fresh else found
    if meant := [change for change in found if not touches(change, strayed)]:
        yield play.placed(Fault("state-differs", "hazard", how="deploy/meant"), meant)
    if not (found := [change for change in found if touches(change, strayed)]):
        return
    chance = [
        change
        for one, other in play.references.repeats
        for change in differences(one.state, other.state, generated.between(one.span, other.span))
    ]
    if varying := [change for change in found if touches(change, chance)]:
        yield play.placed(Fault("unstable", "hazard", how="deploy"), varying)
    found = [change for change in found if not touches(change, chance)]
    moved = differences(play.old.state, fresh.state, loosely) if fresh else found
    if lost := [change for change in found if not (touches(change, moved) or _only_gains(change, generated))]:
        yield play.placed(Fault("state-differs", grave, how="deploy/lost"), lost)
    elif found:
        yield play.placed(Fault("state-differs", "hazard", how="deploy"), found)


def _writes(kind: str, history: CopyHistory) -> int:
    return history.writes[kind]


def _only_gains(change: Difference, generated: Generated) -> bool:
    if change.kind != "length":
        return change.kind == "added"
    remaining = iter(change.right)
    return all(any(not differences(item, other, generated) for other in remaining) for item in change.left)
