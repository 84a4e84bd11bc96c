"""The pauses of the control, and the moves that lead to them. Plans are made of these."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from replayproof.plays.history import Exchange, History, Stop
from replayproof.plays.plan import Mishap, Move, Respond, Restart, Send
from replayproof.wire.points import Point

Item = TypeVar("Item")


def whole_turns(count: int, *, restarts: bool = False) -> list[Move]:
    moves: list[Move] = []
    for turn in range(count):
        moves += [Restart()] if restarts and turn else []
        moves += [Send(turn), Respond(restarts=restarts)]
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
        return [given.number for given in self.exchange.deliveries]

    @property
    def can_reject(self) -> bool:
        return any(given.can_reject for given in self.exchange.deliveries)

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
        return [*earlier, Restart(), move] if earlier else [move]


def legs_of(history: History) -> list[Leg]:
    legs, before, asked = [], None, 0
    for number, exchange in enumerate(history.exchanges):
        asked = max(
            (given.number + 1 for given in exchange.deliveries),
            default=0 if exchange.kind == "input" else asked,
        )
        legs.append(Leg(number, exchange, before, asked))
        before = exchange.stop
    return legs


def rejectable(history: History) -> list[tuple[Leg, int]]:
    """The number of each question that can be rejected, with its leg."""
    legs = legs_of(history)
    return [(leg, given.number) for leg in legs for given in leg.exchange.deliveries if given.can_reject]


def kill_points(points: Sequence[Point]) -> list[Point]:
    """Two kills leave the same behind unless a save or an effect lies between them. The later one is kept."""
    kept = []
    for point, following in itertools.zip_longest(points, points[1:]):
        is_last_alike = following is None or following.has_saved or _is_about_to_fire(following)
        if point.has_fired or (is_last_alike and not _is_about_to_fire(point)):
            kept.append(point)
    return kept


def fewer_kill_points(points: Sequence[Point], most: int) -> list[Point]:
    """A kill right after a call does most harm, so those get up to three quarters of the places."""
    calls, others = ([point for point in points if point.has_fired is wanted] for wanted in (True, False))
    calls = spread(calls, max(most * 3 // 4, most - len(others)))
    kept = {*calls, *spread(others, most - len(calls))}
    return [point for point in points if point in kept]


def last_load(points: Sequence[Point]) -> Point:
    """The point at which a resume has read all that it will, down to the subgraph that waits."""

    def is_loading(point: Point) -> bool:
        saves_a_result = point.kind == "put" or (point.kind == "put_writes" and "__" not in point.name)
        calls = point.kind == "effect" and point.name.startswith(("call:", "tool:"))
        return not (point.edge == "before" and (saves_a_result or calls))

    loading = itertools.takewhile(is_loading, points)
    return [points[0], *(point for point in loading if (point.edge, point.kind) == ("after", "get_tuple"))][
        -1
    ]


def _is_about_to_fire(point: Point) -> bool:
    return (point.edge, point.kind) == ("before", "effect")


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most so many, with the first and the last among them."""
    if len(items) <= most:
        return list(items)
    return [items[round(place * (len(items) - 1) / (most - 1))] for place in range(most)]
