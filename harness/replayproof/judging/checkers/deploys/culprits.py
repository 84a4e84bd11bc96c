"""What a harmed thread holds that a fresh thread of the new code does not."""

from __future__ import annotations

from dataclasses import dataclass

from replayproof.judging.checkers.deploys.histories import without_bookkeeping
from replayproof.judging.checkers.deploys.references import (
    MOST_VALUES,
    RehearsedPlay,
    exact_paths,
    general_paths,
    touches,
)
from replayproof.judging.differences import Difference, differences
from replayproof.judging.faults import Fault
from replayproof.wire.records import Record
from replayproof.wire.values import show


@dataclass(frozen=True)
class StaleValue(Record):
    kind: str
    """As in `Difference`, from the stored value to the fresh thread's."""
    path: str
    stored: str
    fresh: str


def spares_a_fresh_thread(fault: Fault) -> bool:
    """True for a block that a fresh thread may not share, so that its cause lies in what is stored."""
    if fault.code == "effects-differ":
        return fault.verdict == "violated" and fault.how in ("deploy", "deploy/count", "deploy/undecided")
    is_of_a_kind = (
        fault.code in ("run-raises", "state-differs", "work-skipped") or fault.how == "deploy/later"
    )
    return fault.verdict == "violated" and is_of_a_kind


def stale_values(play: RehearsedPlay) -> list[Difference]:
    """From each stored value to the fresh thread's, but for those that the old code makes otherwise too."""
    stored, fresh = play.old, play.fresh
    if not (fresh and stored.stored_state and fresh.stored_state and fresh.stands_at == stored.stands_at):
        return []
    retraced = play.references.retraced if play.rules.has_old else None
    held, generated = without_bookkeeping(stored.stored_state), play.lenient(fresh, retraced)
    found = differences(held, without_bookkeeping(fresh.stored_state), generated)
    if not (retraced and retraced.stored_state):
        return found
    drift = differences(held, without_bookkeeping(retraced.stored_state), generated)
    return [change for change in found if not touches(change, drift)]


def with_culprits(play: RehearsedPlay, faults: list[Fault]) -> list[Fault]:
    if not any(map(spares_a_fresh_thread, faults)) or not (stale := stale_values(play)):
        return faults
    shown = stale[:MOST_VALUES] if play.rules.show_values else []
    values = [StaleValue(change.kind, change.path, show(change.left), show(change.right)) for change in shown]
    name = "lacking" if all(change.kind == "added" for change in stale) else "stale"

    def explained(fault: Fault) -> Fault:
        exact, earlier = fault.facts.get("exact", ()), fault.facts.get("values", ())
        examples = {"exact": [*exact, *exact_paths(stale)], "values": [*earlier, *values]}
        return fault.with_facts(**{name: general_paths(stale)}, **examples)

    return [explained(fault) if spares_a_fresh_thread(fault) else fault for fault in faults]
