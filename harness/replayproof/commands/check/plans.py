"""The pauses of the control, and the moves that lead to them. Plans are made of these."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from replayproof.plays.history import Exchange, History, Stop
from replayproof.plays.plan import Mishap, Move, Respond, Restart, Send

Item = TypeVar("Item")


def whole_turns(count: int, *, restarts: bool = False) -> list[Move]:
    moves: list[Move] = []
    for turn in range(count):
        moves += [*[Restart()] * (restarts and turn > 0), Send(turn), Respond(restarts=restarts)]
    return moves


@dataclass(frozen=True)
class Leg:
    """One request of the control: an input, or the answers at a pause."""

    number: int
    """From 0 for the first input, which makes the first pause 1."""
    exchange: Exchange
    before: Stop | None
    next_question: int
    """The number of the first question of this turn that it leaves open."""

    @property
    def is_answer(self) -> bool:
        return bool(self.exchange.deliveries)

    @property
    def questions(self) -> list[int]:
        return [each.number for each in self.exchange.deliveries]

    @property
    def can_reject(self) -> bool:
        return any(each.can_reject for each in self.exchange.deliveries)

    def approach(self, *, by_id: bool = False) -> list[Move]:
        """All that comes before it."""
        turn = self.exchange.turn
        own: list[Move] = (
            [Send(turn), Respond(before=min(self.questions), by_id=by_id)] if self.is_answer else []
        )
        return whole_turns(turn) + own

    def cut_by(self, mishap: Mishap | None) -> list[Move]:
        """In a process of its own, so that plans can share all that comes before."""
        earlier = self.approach()
        move = Respond(pauses=1, mishap=mishap) if self.is_answer else Send(self.exchange.turn, mishap)
        return [*earlier, *[Restart()] * bool(earlier), move]


def legs_of(history: History) -> list[Leg]:
    legs, before, asked = [], None, 0
    for number, exchange in enumerate(history.exchanges):
        asked = max(
            (each.number + 1 for each in exchange.deliveries),
            default=0 if exchange.kind == "input" else asked,
        )
        legs.append(Leg(number, exchange, before, asked))
        before = exchange.stop
    return legs


def kill_points(points: Sequence[str]) -> list[str]:
    """Two kills leave the same behind unless a save or an effect lies between them. The later one is kept."""
    kept = []
    for point, following in itertools.zip_longest(points, points[1:], fillvalue="after:put"):
        is_last_alike = following.startswith(("after:put", "before:effect:"))
        if point.startswith("effect:") or (is_last_alike and not point.startswith("before:effect:")):
            kept.append(point)
    return kept


def fewer_kill_points(points: Sequence[str], most: int) -> list[str]:
    """A kill right after a call does most harm, so those get up to three quarters of the places."""
    calls, others = (
        [each for each in points if each.startswith("effect:") is wanted] for wanted in (True, False)
    )
    calls = spread(calls, max(most * 3 // 4, most - len(others)))
    kept = {*calls, *spread(others, most - len(calls))}
    return [each for each in points if each in kept]


def last_load(points: Sequence[str]) -> str:
    """The point at which a resume has read all that it will, down to the subgraph that waits."""
    loaded = points[0]
    for point in points:
        is_result = point.startswith("before:put_writes:") and "__" not in point
        if is_result or point.startswith(("before:put:", "before:effect:call:", "before:effect:tool:")):
            break
        loaded = point if point.startswith("after:get_tuple") else loaded
    return loaded


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most so many, with the first and the last among them."""
    if len(items) <= most:
        return list(items)
    return [items[round(place * (len(items) - 1) / (most - 1))] for place in range(most)]
