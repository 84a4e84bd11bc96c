"""What the checkers of the runtime are given. Each piece of work and each question has a name of its own."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from replayproof.judging.faults import Fault
from replayproof.judging.references import JudgedPlay, References, Rules
from replayproof.plays.events import Invoked
from replayproof.plays.history import Exchange, History


@dataclass(frozen=True)
class GraphRules(Rules):
    """What LangGraph promises depends on how the graph is built and run."""

    outermost: set[str] = field(default_factory=set)
    """The nodes of the graph itself."""
    gated: set[str] = field(default_factory=set)
    """Nodes with a breakpoint before them."""
    gated_out_of_sight: set[str] = field(default_factory=set)
    """Those that `get_state` may not show as due: it looks into only one of a node's subgraphs."""
    with_failing_router: set[str] = field(default_factory=set)
    saves_only_at_exit: bool = False


@dataclass(frozen=True)
class GeneratedPlay(JudgedPlay):
    rules: GraphRules = field(default_factory=GraphRules)

    @classmethod
    def of(cls, history: History, unpaused: History, rules: GraphRules) -> GeneratedPlay:
        return cls(history, References(unpaused, [unpaused]), rules)

    def requests(self) -> Iterator[tuple[int, Exchange, Invoked]]:
        """Each exchange with its place in the history, and with its one `Invoked`."""
        return ((moment.request, moment.exchange, moment.event) for moment in self.history.each(Invoked))

    def through(self, request: int) -> GeneratedPlay:
        return dataclasses.replace(self, history=History(self.history.exchanges[: request + 1]))


def answer_to(question: str) -> str:
    return f"yes to {question}"


def runtime_fault(code: str, request: int, subject: str = "", how: str = "", **facts: Any) -> Fault:
    """`request` is the place of the exchange that shows it. `how` is saved, and ids are made of it."""
    return Fault(code, "violated", subject, how=f"runtime/{how}", facts={"request": request, **facts})
