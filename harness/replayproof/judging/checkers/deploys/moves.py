"""What it takes to call a move proven.

An audit asks whether the new code harms a thread, and lets pass what a fresh thread does too. A fresh thread
starts from the stored input, which a wrong mapping and the new code may misread alike. So here only the old
code is a witness, and any doubt keeps the thread where it is.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

from replayproof.judging.checkers.deploys.histories import CopyHistory
from replayproof.judging.checkers.deploys.references import RehearsedPlay
from replayproof.judging.differences import Generated, differences, masked
from replayproof.judging.faults import Fault
from replayproof.plays.events import Call, Execution
from replayproof.plays.history import Exchange, Question, Stop
from replayproof.wire.migrations import Renames, Standing

PERHAPS_NEW = Fault("not-moved", "violated", how="perhaps new")
CHANGED = Fault("not-moved", "unknown", how="changed")
_HARMLESS = ("question-changed", "answer-format", "node-never-ran")


class TriedMove(NamedTuple):
    file: str
    """Of the moved copy."""
    renames: Renames
    """With the keys of the top level."""
    converted: list[str]
    defaulted: list[str]
    may_be_new: bool
    """Nothing that the thread holds shows that the old code wrote it."""

    def expected(self, old: CopyHistory) -> tuple[str, ...]:
        """Where the results may differ. With no call to show a conversion right, a fresh thread must."""
        converted = self.converted if old.calls or old.has_rejection else []
        return tuple(f"state.{key}" for key in (*converted, *self.defaulted))


def renamed(history: CopyHistory, renames: Renames) -> CopyHistory:
    """The old code's play, as the new code would name its nodes and keys."""

    def of(record: Any) -> Any:
        replace = dataclasses.replace
        match record:
            case Execution() | Question():
                # A task's name holds its node's. Marked as another, it is paired by its node.
                nodes = ", ".join(map(renames.path, record.node.split(", ")))
                return replace(record, node=nodes, task=f"old {record.task}")
            case Stop(state=state):
                state = (
                    {renames.keys.get(key, key): state[key] for key in state}
                    if type(state) is dict
                    else state
                )
                return replace(record, questions=list(map(of, record.questions)), state=state)
            case Exchange():
                return replace(record, events=list(map(of, record.events)), stop=of(record.stop))
            case Call(effect=effect) if effect.startswith("node:"):
                path = renames.path(record.by.node)
                return replace(
                    record,
                    by=of(record.by),
                    effect=f"node:{path if '/' in effect else path.rpartition('/')[2]}",
                )
        return replace(record, by=of(record.by)) if hasattr(record, "by") else record

    before = history.before and renamed(history.before, renames)
    return dataclasses.replace(history, exchanges=list(map(of, history.exchanges)), before=before)


def judge_author(play: RehearsedPlay, move: TriedMove) -> Iterator[Fault]:
    """A value that the new code stored must not be converted. The old code would misread it to match."""
    if not (move.may_be_new and move.converted):
        return
    old = play.old

    def comes_to_it(fresh: CopyHistory | None) -> bool:
        held = [
            [(side.stored_state or {}).get(key) for key in move.converted] for side in (old, fresh) if side
        ]
        return fresh is not None and not differences(held[0], held[1], play.lenient(fresh), "held")

    asked = {masked(ask.value, Generated()) for asks in old.settling.values() for ask in asks}
    is_asked_otherwise = any(masked(question.value, Generated()) not in asked for question in old.shown or ())
    if is_asked_otherwise or (comes_to_it(play.fresh) and not comes_to_it(play.references.retraced)):
        yield PERHAPS_NEW


def as_proof(fault: Fault, approval: RehearsedPlay, *, got_through: bool) -> Fault:
    """A warning becomes a block, unless it leaves no doubt about what the answer leads to."""
    is_of_the_result = fault.code in ("state-differs", "unstable") and fault.how == "deploy"
    is_harmless = (
        fault.code in _HARMLESS
        or fault.facts.get("only_adds")
        or fault.facts.get("is_in_question")
        or (fault.code, fault.how) == ("state-differs", "deploy/meant")
        or (is_of_the_result and approval.old.calls)
        or (fault.code == "inconclusive" and got_through)
    )
    return (
        fault if fault.verdict != "hazard" or is_harmless else dataclasses.replace(fault, verdict="violated")
    )


def judge_aftermath(standing: Standing) -> list[Fault]:
    """Whether the old code has gone on with a thread since it was moved."""
    if standing.source_has_gone_on and (standing.is_on_the_move or standing.has_gone_on):
        return [Fault("overtaken", "violated")]
    if standing.source_has_gone_on:
        return [Fault("overtaken", "hazard", how="superseded")]
    if standing.was_misread:
        return [Fault("overtaken", "violated", how="misread")]
    return [Fault("overtaken", "violated", how="passed over")] if standing.was_passed_over else []
