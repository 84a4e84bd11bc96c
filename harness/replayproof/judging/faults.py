"""What every checker returns: a code with typed facts. `findings/words` adds the words."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from replayproof.plays.events import Call, CodeLine
from replayproof.plays.history import AppError, Exchange, Question, Trouble
from replayproof.wire.records import Record

Severity = Literal["violated", "hazard", "unknown"]
SEVERITIES: tuple[Severity, ...] = ("violated", "unknown", "hazard")
"""The gravest first. `unknown` says that something could not be judged."""
TWO_REQUESTS = ("race", "second delivery", "stale answer")
_OF_ANY_GRAPH = ("answers-conflict", "answer-lost", "question-lost", "turn-lost", "caller-changes-result")
_OF_KILLS_TOO = ("effect-repeated", "effect-unnamed", "expectation-failed", "recovery-differs")
OF_THE_NEW_CODE = "deploy/own/"
"""Stands before the `how` of an app's fault that a rehearsal has found."""
MOST_LISTED = 8
"""Of a fact with many items, a receipt and a finding list this many."""


class _Facts(dict[str, Any]):
    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


@dataclass(frozen=True)
class Fault(Record):
    """A fault of an app, of a deploy or of the runtime. It holds no sentence and no part of one."""

    code: str
    verdict: Severity
    subject: str = ""
    """The effect, the value's path or the function that it is about; nothing if that is the node."""
    node: str = ""
    line: CodeLine | None = None
    how: str = ""
    """Which of the code's causes it has. `a/b` is a special case of `a`."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """By name: names, numbers, flags, hashable records, and tuples of those. A list becomes a tuple."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "facts", _Facts({name: _frozen(fact) for name, fact in self.facts.items()}))

    @classmethod
    def of_call(cls, code: str, verdict: Severity, call: Call, how: str = "", **facts: Any) -> Fault:
        return cls(code, verdict, call.effect, call.by.node, call.line, how, facts)

    @classmethod
    def of_question(
        cls, code: str, verdict: Severity, question: Question, how: str = "", **facts: Any
    ) -> Fault:
        return cls(code, verdict, "", question.node, question.line, how, facts)

    @classmethod
    def of_error(cls, code: str, verdict: Severity, raised: AppError, how: str = "", **facts: Any) -> Fault:
        return cls(code, verdict, raised.type, raised.node, raised.line, how, {"raised": raised, **facts})

    def with_facts(self, **facts: Any) -> Fault:
        return dataclasses.replace(self, facts={**self.facts, **facts})

    def without_facts(self, *names: str) -> Fault:
        kept = {name: fact for name, fact in self.facts.items() if name not in names}
        return dataclasses.replace(self, facts=kept)

    @property
    def identity(self) -> tuple[str, ...]:
        """The same for one fault in every run that shows it, and when its line moves."""
        # Each way round a gate is a fault of its own, or accepting one would accept those to come.
        ways = self.facts.get("changes", ()) if self.code == "effect-ungated" else ()
        return self.code, self.subject, self.node, self.line.mark if self.line else "", *ways

    @property
    def observed(self) -> list[str]:
        """What was seen, as plain names and values that a receipt or a digest can hold."""
        facts = (text for name, fact in self.facts.items() for text in _plain(name, fact))
        return list(filter(None, (self.subject, self.node, self.how, *facts)))

    @property
    def scope(self) -> Literal["app", "caller"]:
        """`caller` if a lock, answer ids or a record of answers would prevent it, whatever the graph."""
        is_misrouted = self.code == "answer-misrouted" and self.how in TWO_REQUESTS
        return "caller" if self.code in _OF_ANY_GRAPH or is_misrouted or self.is_split_off else "app"

    @property
    def is_split_off(self) -> bool:
        """True if two requests cause what a kill can cause too. The remedies differ, and so must the ids."""
        return self.code in _OF_KILLS_TOO and self.how in TWO_REQUESTS


def severity(exchange: Exchange) -> Severity:
    """What an app does wrong on its own is violated. What takes a mishap, or a move of ours, is a hazard."""
    return "hazard" if exchange.troubles else "violated"


def blamed(exchange: Exchange) -> Trouble | Literal[""]:
    """The first mishap that befell the thread, or else the first move of ours."""
    mishaps = [trouble for trouble in exchange.troubles if trouble not in ("answers by id", "new turn")]
    return next(iter(mishaps or exchange.troubles), "")


def _frozen(fact: Any) -> Any:
    return tuple(map(_frozen, fact)) if isinstance(fact, list | tuple) else fact


def _plain(name: str, fact: Any) -> Iterator[str]:
    """Leaves out lines, which move, and the fields that a record hides from its `repr`."""
    if isinstance(fact, tuple | list):
        yield from (text for item in fact[:MOST_LISTED] for text in _plain(name, item))
    elif isinstance(fact, bool):
        yield from [name] if fact else []
    elif dataclasses.is_dataclass(fact):
        shown = [part for part in dataclasses.fields(fact) if part.repr and not isinstance(fact, CodeLine)]
        texts = (text for part in shown for text in _plain(part.name, getattr(fact, part.name)))
        yield " ".join(filter(None, texts))
    elif fact is not None:
        yield str(fact)
