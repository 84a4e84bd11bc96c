"""What was seen of one run of the app. Values are encoded by `wire.values`."""

from dataclasses import dataclass, field
from typing import Any

from replayproof.apps.effects import Firing


@dataclass(frozen=True)
class Question:
    id: str | None
    node: str
    value: Any


@dataclass(frozen=True)
class Stop:
    """Where a request left the thread: at questions, at a static breakpoint, or at its end."""

    questions: list[Question]
    next: list[str]
    step: int | None
    state: Any
    """As the store gives it back."""
    returned: Any
    """As `invoke` returned it, before any saver had a say."""
    points: list[str]

    @property
    def waits(self) -> bool:
        return bool(self.questions or self.next)

    @property
    def place(self) -> str:
        nodes = dict.fromkeys([question.node for question in self.questions] or self.next)
        return f"at {', '.join(nodes)}" if nodes else "at the end"


@dataclass(frozen=True)
class Trace:
    stops: list[Stop]
    answers: list[list[Any]]
    """For each stop but the last, what its questions were answered."""
    firings: list[Firing]
    fired_by: list[int] = field(default_factory=list)
    """For each stop, how many effects had fired by then."""
    raised: str | None = None
