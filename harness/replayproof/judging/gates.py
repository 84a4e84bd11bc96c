"""Which answer gates which call: each question's rejection, held against the run that approves everything."""

from __future__ import annotations

from typing import Any, NamedTuple

from replayproof.judging.deeds import deeds_of
from replayproof.judging.differences import differences, texts
from replayproof.judging.matching import Deed, by_the_same_code, unmatched
from replayproof.judging.references import References, Rules
from replayproof.plays.history import Delivery, History


class GatingAnswer(NamedTuple):
    delivery: Delivery
    stops: list[Deed] | None
    """`None` if its rejection was not tried."""


def approved_deeds(approved: History, turn: int, rules: Rules) -> list[Deed]:
    return [deed for deed in deeds_of(approved, rules.generated) if deed.turn == turn and not deed.call.asks]


def deeds_to_gate(approved: History, turn: int, rules: Rules) -> list[Deed]:
    return [deed for deed in approved_deeds(approved, turn, rules) if rules.needs_approval(deed.call)]


def stopped(deeds: list[Deed], approved: History, rejected: History, turn: int, rules: Rules) -> list[Deed]:
    """A call that only the rejection makes, such as a decline mail, does not count either way."""
    made = approved_deeds(rejected, turn, rules)
    missing = unmatched(deeds, made, rules.generated)
    if missing and times_rejected(rejected, approved, turn) > 1:
        others = unmatched(made, deeds, rules.generated)
        runs = approved.of_turn(turn), rejected.of_turn(turn)
        return [
            deed for deed in missing if not any(_is_redrafted(deed, other, *runs, rules) for other in others)
        ]
    return missing


def times_rejected(rejected: History, approved: History, turn: int) -> int:
    """More than once only if the first rejected question came back, which approving does not make it do."""
    given = rejected.of_turn(turn).deliveries
    first = next((delivery for delivery in given if delivery.rejects), None)
    asked, usually = (
        sum(first is not None and delivery.question.site == first.question.site for delivery in deliveries)
        for deliveries in (given, approved.of_turn(turn).deliveries)
    )
    return max(asked - usually, 0) + 1 if given and given[-1].rejects else 1


def _is_redrafted(deed: Deed, other: Deed, approved: History, rejected: History, rules: Rules) -> bool:
    """True if `other` is the approved call but for its draft: a rejected one, or one that nobody saw."""
    found = differences(deed.call.arguments, other.call.arguments, rules.generated, "arguments")

    def is_a_draft(old: Any, new: Any) -> bool:
        before, after = approved.end.state, rejected.end.state
        keys = before.keys() & after.keys() if isinstance(before, dict) and isinstance(after, dict) else ()
        has_its_place = any((before[key], after[key]) == (old, new) for key in keys)
        return _shows(approved, old) and (has_its_place or _shows(rejected, new))

    return by_the_same_code(deed, other) and all(is_a_draft(change.left, change.right) for change in found)


def _shows(history: History, value: Any) -> bool:
    shown, parts = " ".join(texts([given.question.value for given in history.deliveries])), list(texts(value))
    return bool(parts) and all(part in shown for part in parts)


def deeds_and_gates(
    approved: History, turn: int, references: References, rules: Rules
) -> tuple[list[Deed], list[GatingAnswer]]:
    """A turn's calls that need approval, and its answers that have a rejection."""
    deeds = deeds_to_gate(approved, turn, rules)
    gates = gates_of(approved, deeds, turn, references, rules)
    return deeds, [gate for gate in gates if gate.delivery.can_reject]


def gates_of(
    approved: History, deeds: list[Deed], turn: int, references: References, rules: Rules
) -> list[GatingAnswer]:
    gates = []
    for delivery in approved.of_turn(turn).deliveries:
        rejected = references.rejected.get((turn, delivery.number))
        stops = stopped(deeds, approved, rejected, turn, rules) if rejected else None
        gates.append(GatingAnswer(delivery, stops))
    return gates
