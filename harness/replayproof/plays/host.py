"""The one host contract: what the driver needs of the place where a graph runs."""

from __future__ import annotations

import abc
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from replayproof.plays.events import AppEvent, Call, CodeLine
from replayproof.plays.history import Delivery, Stop, Unmet
from replayproof.plays.plan import Ability, Mishap, Move, Order, needs_of
from replayproof.wire.points import Point
from replayproof.wire.records import Operation, Record


@dataclass(frozen=True)
class Response(Record):
    events: list[AppEvent]
    stop: Stop | None = None
    points: list[Point] = field(default_factory=list)
    mishap: Mishap | None = None
    """One that the graph itself holds, and that no move could thus announce."""
    caller: CodeLine | None = None
    """The line of the door or the server that took the request."""


@dataclass(frozen=True)
class Request(Operation[Response]):
    """One request of an app's client. `value` and `checkpoint` are encoded."""

    served_by = "apps.requests"
    kind: Literal["input", "answer", "continue", "look", "edit"]
    value: Any = None
    deliveries: list[Delivery] = field(default_factory=list)
    by_id: bool = False
    checkpoint: Any = None
    touch: bool = False
    backwards: bool = False
    inspects: bool = False
    undoubles: str | None = None
    contested: bool = False
    """Another process may hold the app's lock, so a worker says when it is kept waiting."""
    mishap: Mishap | None = None
    on_the_spot: list[Delivery] | None = None
    """Questions that are answered as they are asked, with no pause."""
    on_second_thread: bool = False
    is_direct: bool = False


class Host(abc.ABC):
    """A place where a graph runs. It sends requests to one thread, and says what else it can do."""

    abilities: frozenset[Ability] = frozenset()

    def lacks(self, moves: Iterable[Move]) -> list[Ability]:
        return sorted({ability for move in moves for ability in needs_of(move)} - self.abilities)

    @abc.abstractmethod
    def send(self, request: Request, order: Order) -> Response:
        """A request whose mishap is a kill comes back with no stop."""

    def restart(self, days_later: int) -> None:
        """With the ability `restart`: a new process takes the next request."""
        raise NotImplementedError

    def crash(self) -> None:
        """With the ability `crash`: as `restart`, but the process is killed."""
        raise NotImplementedError

    def race(self, first: Request, second: Request, loaded_at: Point) -> tuple[Response, Response]:
        """With the ability `race`: two processes load the thread, and then go on one after the other."""
        raise NotImplementedError


@dataclass(frozen=True)
class Expect(Operation[list[Unmet]]):
    """Run the user's own assertions on the thread as it stands. The lists hold encoded values."""

    served_by = "apps.expectations"
    functions: list[str]
    calls: list[Call]
    deliveries: list[Delivery]
