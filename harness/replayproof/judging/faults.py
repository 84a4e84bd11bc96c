"""What a checker is given, and what it returns: a code with typed facts. Words are added elsewhere."""

from __future__ import annotations

import dataclasses
import functools
from dataclasses import dataclass, field
from typing import Literal

from replayproof.judging.deeds import Deed, deeds_of
from replayproof.judging.differences import Generated
from replayproof.judging.wiring import Wiring
from replayproof.plays.events import Call, CodeLine
from replayproof.plays.history import Exchange, History, Question, Trouble

Severity = Literal["violated", "hazard"]
Guess = Literal["input", "answers", "model", "rejections", "effects"]
_TWO_REQUESTS = ("race", "second delivery")
_OF_ANY_GRAPH = ("answers-conflict", "answer-lost")
_OF_KILLS_TOO = ("effect-repeated", "effect-unnamed", "expectation-failed")


@dataclass(frozen=True)
class Fault:
    code: str
    verdict: Severity
    subject: str
    """The effect, the value's path or the function that it is about; nothing if that is the node."""
    node: str
    line: CodeLine | None
    how: str = ""
    """Which of the code's causes it has."""
    details: tuple[str, ...] = ()
    culprit: str = ""
    """What its cause names, such as an edge."""

    @property
    def identity(self) -> tuple[str, ...]:
        """The same for one fault in every run that shows it, and when its line moves."""
        return self.code, self.subject, self.node, self.line.mark if self.line else ""

    @property
    def scope(self) -> Literal["app", "caller"]:
        """`caller` if a lock, answer ids or a record of answers would prevent it, whatever the graph."""
        is_misrouted = self.code == "answer-misrouted" and self.how in _TWO_REQUESTS
        return "caller" if self.code in _OF_ANY_GRAPH or is_misrouted or self.is_split_off else "app"

    @property
    def is_split_off(self) -> bool:
        """True if two requests cause what a kill can cause too. The remedies differ, and so must the ids."""
        return self.code in _OF_KILLS_TOO and self.how in _TWO_REQUESTS

    @classmethod
    def of_call(cls, code: str, verdict: Severity, call: Call, how: str = "", *details: str) -> Fault:
        return cls(code, verdict, call.effect, call.by.node, call.line, how, details)

    @classmethod
    def of_question(
        cls, code: str, verdict: Severity, question: Question, how: str = "", *details: str
    ) -> Fault:
        return cls(code, verdict, "", question.node, question.line, how, details)


@dataclass(frozen=True)
class References:
    """Runs that cannot share the fault which is looked for. A checker is silent without its reference."""

    unpaused: History | None = None
    """Each question was answered on the spot."""
    approved: list[History] = field(default_factory=list)
    """Everything was approved. A run may side with any of them."""
    rejected: dict[tuple[int, int], History] = field(default_factory=dict)
    """By turn and number of the one question that was rejected."""
    unedited: History | None = None
    """Continued with no edit, where an edit that changes nothing ends otherwise."""
    fresh: dict[int, History] = field(default_factory=dict)
    """By turn: its input, sent to a new thread."""
    otherwise: list[History] = field(default_factory=list)
    """The declared turns, with other answers that the questions offer."""
    undoubled: dict[str, History] = field(default_factory=dict)
    """By a key of the state: everything was approved, and its reducer never added its value to itself."""
    reseeded: History | None = None
    """Everything was approved under another hash seed, and that alone made a difference."""
    without_tool_calls: History | None = None
    """Everything was approved, and the made-up model only wrote."""


@dataclass(frozen=True)
class Rules:
    generated: Generated = field(default_factory=Generated)
    ungated: frozenset[str] = frozenset()
    """Effects that need no approval."""
    show_values: bool = False
    guessed: frozenset[Guess] = frozenset()
    """A fault that needs one of these is at most a hazard."""
    wiring: Wiring = field(default_factory=Wiring)
    seeded: tuple[str, ...] = ()
    """The ignored paths that vary with the hash seed, and not by themselves."""

    def minding_the_seed(self) -> Rules:
        ignored = tuple(path for path in self.generated.ignore if path not in self.seeded)
        return dataclasses.replace(self, generated=dataclasses.replace(self.generated, ignore=ignored))

    def needs_approval(self, call: Call) -> bool:
        kind = call.effect.partition(":")[0]
        return not call.asks and not self.ungated & {call.effect, f"{kind}:*"}


@dataclass(frozen=True)
class Dossier:
    history: History
    references: References = field(default_factory=References)
    rules: Rules = field(default_factory=Rules)

    @functools.cached_property
    def deeds(self) -> list[Deed]:
        return deeds_of(self.history, self.rules.generated, next(iter(self.references.approved), None))


def severity(exchange: Exchange) -> Severity:
    """What an app does wrong on its own is violated. What takes a mishap, or a move of ours, is a hazard."""
    return "hazard" if exchange.troubles else "violated"


def blamed(exchange: Exchange) -> Trouble | Literal[""]:
    mishaps = [each for each in exchange.troubles if each not in ("answers by id", "new turn")]
    return next(iter(mishaps or exchange.troubles), "")
