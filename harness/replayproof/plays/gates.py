"""Which answer gates which call: each question's rejection, held against the run that approves everything."""

from __future__ import annotations

from typing import NamedTuple

from replayproof.plays.deeds import Deed, deeds_of, unmatched
from replayproof.plays.faults import References, Rules
from replayproof.plays.history import Delivery, History


class GatingAnswer(NamedTuple):
    turn: int
    delivery: Delivery
    stops: list[Deed] | None
    """`None` if its rejection was not tried."""


def approved_deeds(approved: History, turn: int, rules: Rules) -> list[Deed]:
    return [each for each in deeds_of(approved, rules.generated) if each.turn == turn and not each.call.asks]


def stopped(deeds: list[Deed], rejected: History, turn: int, rules: Rules) -> list[Deed]:
    """A call that only the rejection makes, such as a decline mail, does not count either way."""
    return unmatched(deeds, approved_deeds(rejected, turn, rules), rules.generated)


def gates_of(
    approved: History, deeds: list[Deed], turn: int, references: References, rules: Rules
) -> list[GatingAnswer]:
    gates = []
    for delivery in approved.of_turn(turn).deliveries:
        rejected = references.rejected.get((turn, delivery.number))
        gates.append(
            GatingAnswer(turn, delivery, stopped(deeds, rejected, turn, rules) if rejected else None)
        )
    return gates
