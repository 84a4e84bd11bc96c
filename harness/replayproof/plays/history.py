"""A history: each request that a thread was sent, what the app did, and where that left it.

Every field of type `Any` is a value encoded by `wire.values`.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from replayproof.plays.conversation import Answer
from replayproof.plays.events import AppEvent, CodeLine, Started
from replayproof.plays.plan import Mishap
from replayproof.wire.points import Point
from replayproof.wire.records import Record

Kind = TypeVar("Kind")
Trouble = Literal[
    "kill",
    "failure",
    "drop",
    "cancel",
    "cut",
    "stop",
    "stale answer",
    "race",
    "second delivery",
    "answers by id",
    "edit",
    "fork",
    "order",
    "delay",
    "new turn",
    "two turns",
    "other answer",
    "second thread",
]


@dataclass(frozen=True)
class Question(Record):
    kind: Literal["interrupt", "breakpoint", "raised"]
    """`raised` is a `NodeInterrupt`, which takes no answer."""
    node: str
    task: str
    index: int = 0
    value: Any = None
    id: str | None = None
    line: CodeLine | None = None
    by_library: bool = False
    schema: Any = None
    """The JSON Schema of its answer, if it has one."""

    @property
    def identity(self) -> tuple[str, int]:
        return self.task, self.index

    @property
    def site(self) -> str:
        """The same whenever this place in the code asks."""
        return f"{self.kind} {self.node} {self.line}"


@dataclass(frozen=True)
class AppError(Record):
    type: str
    message: str
    """What may be saved. For an app's exception that is nothing, unless the user asks to see values."""
    node: str = ""
    line: CodeLine | None = None
    origin: Literal["graph", "planned", "edit", "reviewer", "caller"] = "graph"
    """`planned` is the plan's own mishap; `edit` is `update_state`; `reviewer` is a `call:` answer.
    `caller` is a door or a server, where no run of the graph has raised."""
    text: str = field(default="", repr=False)
    """The app's own words, which may quote a secret or a stored value. For the terminal, and never saved."""

    def __str__(self) -> str:
        what = f"{self.type} in node {self.node}" if self.node else self.type
        return f"{what}: {self.message}" if self.message else what


@dataclass(frozen=True)
class Stop(Record):
    """Where a request left the thread."""

    questions: list[Question]
    step: int | None
    state: Any
    """As the store gives it back."""
    returned: Any = None
    """As `invoke` returned it, before any saver had a say."""
    checkpoint: Any = None
    is_edited: bool = False
    raised: AppError | None = None
    is_stalled: bool = False
    """A server has work left on it, but neither runs that nor shows a question."""

    @property
    def waits(self) -> bool:
        return bool(self.questions) and self.raised is None

    @property
    def nodes(self) -> tuple[str, ...]:
        """The nodes that ask."""
        return tuple(dict.fromkeys(question.node for question in self.questions))


@dataclass(frozen=True)
class Delivery(Record):
    question: Question
    number: int
    answer: Answer
    rejects: bool = False
    can_reject: bool = False
    is_guessed: bool = False


@dataclass(frozen=True)
class Exchange(Record):
    kind: Literal["input", "look", "answer", "again", "rival", "recover", "fork", "turn fork", "edit"]
    """`again` is a second delivery, and `rival` the second request of a race."""
    turn: int
    process: int
    deliveries: list[Delivery] = field(default_factory=list)
    events: list[AppEvent] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    stop: Stop | None = None
    """`None` if the process was killed."""
    mishap: Mishap | None = None
    troubles: list[Trouble] = field(default_factory=list)
    """All that has befallen the thread up to and including this request, beyond what the user declared."""
    checkpoint: Any = None
    """That a fork starts from."""
    branch: int = 0
    """How many forks came before it."""
    meanwhile: list[Exchange] = field(default_factory=list)
    """The requests that a second thread got just before it."""
    caller: CodeLine | None = None
    """The line of the door or the server that took it."""

    def saw(self, kind: type[Kind]) -> list[Kind]:
        return [event for event in self.events if isinstance(event, kind)]


@dataclass(frozen=True)
class Unmet(Record):
    """One of the user's own assertions failed."""

    function: str
    message: str
    line: CodeLine | None
    crashed: bool = False
    text: str = field(default="", repr=False)
    """As in `AppError`."""


@dataclass(frozen=True)
class Moment(Generic[Kind]):
    event: Kind
    exchange: Exchange
    request: int
    """The exchange's place in its history."""
    position: int
    """The event's place in its history."""


@dataclass(frozen=True)
class History(Record):
    exchanges: list[Exchange]
    unmet: list[Unmet] = field(default_factory=list)
    unrealistic: str | None = None
    """Why its outcome is not the app's own, such as a model request that had no reply."""

    def each(self, kind: type[Kind]) -> Iterator[Moment[Kind]]:
        position = 0
        for request, exchange in enumerate(self.exchanges):
            for event in exchange.events:
                position += 1
                if isinstance(event, kind):
                    yield Moment(event, exchange, request, position)

    def events(self, kind: type[Kind]) -> list[Kind]:
        return [event for exchange in self.exchanges for event in exchange.saw(kind)]

    @property
    def nodes(self) -> list[str]:
        """The nodes that started, in that order."""
        return list(dict.fromkeys(started.by.node for started in self.events(Started)))

    @property
    def mishap(self) -> Mishap | None:
        return next((exchange.mishap for exchange in self.exchanges if exchange.mishap), None)

    @property
    def end(self) -> Stop:
        return next(exchange.stop for exchange in reversed(self.exchanges) if exchange.stop)

    @property
    def stops(self) -> list[Stop]:
        return [exchange.stop for exchange in self.exchanges if exchange.stop]

    @property
    def troubles(self) -> list[Trouble]:
        return self.exchanges[-1].troubles

    @property
    def deliveries(self) -> list[Delivery]:
        return [delivery for exchange in self.exchanges for delivery in exchange.deliveries]

    @property
    def has_rejection(self) -> bool:
        return self.first_rejection is not None

    @property
    def first_rejection(self) -> tuple[Exchange, Delivery] | None:
        given = ((exchange, delivery) for exchange in self.exchanges for delivery in exchange.deliveries)
        return next((pair for pair in given if pair[1].rejects), None)

    @property
    def caller(self) -> CodeLine | None:
        """That of its last answer, or else of its last request."""
        served = sorted(
            (exchange for exchange in self.exchanges if exchange.caller), key=lambda own: bool(own.deliveries)
        )
        return served[-1].caller if served else None

    @property
    def second_thread(self) -> History:
        return History([other for exchange in self.exchanges for other in exchange.meanwhile])

    @property
    def turns(self) -> int:
        return self.exchanges[-1].turn + 1

    def of_turn(self, turn: int) -> History:
        return dataclasses.replace(
            self, exchanges=[exchange for exchange in self.exchanges if exchange.turn == turn]
        )

    def through(self, request: int) -> History:
        """Up to and including the exchange at that place."""
        return History(self.exchanges[: request + 1])

    def up_to(self, turn: int, question: int | None = None) -> History:
        """Until that turn ends, or until its question of that number is about to be answered."""
        kept = []
        for exchange in self.exchanges:
            late = question is not None and any(given.number >= question for given in exchange.deliveries)
            if exchange.turn > turn or (exchange.turn == turn and late):
                break
            kept.append(exchange)
        return dataclasses.replace(self, exchanges=kept)
