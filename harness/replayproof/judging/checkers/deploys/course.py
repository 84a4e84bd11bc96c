"""What one play of a stored thread shows, read from its history."""

from __future__ import annotations

import collections
import functools
import hashlib
import json
from dataclasses import dataclass
from typing import Any

from replayproof.judging.deeds import calls_of
from replayproof.plays.events import Ask, Call, Made, Started, Write
from replayproof.plays.guesses import is_known
from replayproof.plays.history import AppError, History, Question

_MESSAGE = "langchain_core.messages."
# Filled in by the model's client, and different with every reply and every release.
_BOOKKEEPING = ("id", "response_metadata", "usage_metadata")


@dataclass(frozen=True)
class Course:
    history: History
    """It opens with a look at the thread."""
    before: Course | None = None
    """Of a fresh thread: the turn that brought it to where the stored one stands."""
    made_up_replies: bool = False
    made_up_input: bool = False
    """Its next turn or its context is our guess."""
    hindrance: str | None = None
    """What the rehearsal could not give it, such as a model's reply."""
    refused: tuple[str, ...] = ()
    """What confinement refused it, each with the option that helps."""
    functions: frozenset[str] = frozenset()
    """The project's own that it ran. They are watched only if no effect is named."""
    is_cut_short: bool = False
    """The step that was due had failed or been cut off, so it may have done its work."""
    span: tuple[float, float] = (1.0, 1.0)
    """When it began and ended."""

    @property
    def raised(self) -> AppError | None:
        return (self.before and self.before.raised) or self.history.end.raised

    @property
    def shown(self) -> list[Question] | None:
        """The open questions beforehand. `None` if the thread cannot even be read."""
        stop = self.history.exchanges[0].stop
        return (
            [each for each in stop.questions if each.kind != "breakpoint"]
            if stop and not stop.raised
            else None
        )

    @property
    def stands_at(self) -> list[str]:
        stop = self.history.exchanges[0].stop
        return [node for each in (stop.questions if stop else ()) for node in each.node.split(", ")]

    @property
    def stored_state(self) -> Any:
        stop = self.history.exchanges[0].stop
        return stop and stop.state

    @functools.cached_property
    def settling(self) -> list[Ask]:
        """Each `interrupt()` that the first resume reached, task by task."""
        first = [each for each in self.history.exchanges[1:2] if each.kind == "answer"]
        asks = (each for exchange in first for each in exchange.events if isinstance(each, Ask))
        return sorted(asks, key=lambda each: each.by.task)

    @functools.cached_property
    def asked(self) -> list[Question]:
        """The pauses that it came to."""
        stops = (each.stop for each in self.history.exchanges if each.stop and each.kind != "look")
        return list({each.identity: each for stop in stops for each in stop.questions}.values())

    @functools.cached_property
    def calls(self) -> list[Call]:
        return [each.event for each in calls_of(self.history)]

    @functools.cached_property
    def steps(self) -> collections.Counter[str]:
        return collections.Counter(each.event.by.node for each in self.history.each(Started))

    @functools.cached_property
    def writes(self) -> collections.Counter[str]:
        """Those that nobody named, by kind."""
        found = (each.event for each in self.history.each(Write))
        return collections.Counter(each.kind for each in found if not each.only_reads)

    @functools.cached_property
    def state(self) -> Any:
        return without_bookkeeping(self.history.end.state)

    @property
    def guessed_answers(self) -> bool:
        """To a question that does not say in which form it is answered."""
        given = self.history.deliveries
        return any(
            each.is_guessed and each.answer.kind == "value" and not is_known(each.question) for each in given
        )

    @property
    def rests_on_a_guess(self) -> bool:
        return self.guessed_answers or self.made_up_input or self.made_up_replies

    @property
    def calls_rest_on_a_guess(self) -> bool:
        """A reply that was made up after the last call has had no say in the calls."""
        replies = [each.position for each in self.history.each(Made) if each.event.source == "model"]
        last = max((each.position for each in calls_of(self.history)), default=0)
        return (
            self.guessed_answers
            or self.made_up_input
            or (self.made_up_replies and min(replies, default=0) <= last)
        )

    def values(self) -> Any:
        return [
            [each.value for each in self.settling],
            [each.value for each in self.asked],
            list(map(arguments_of, self.calls)),
            self.state,
        ]

    def fingerprint(self) -> str:
        """Equal for two plays between which no checker would find a difference."""
        parts = [
            self.shown and len(self.shown),
            [(each.by.node, each.answered, each.value) for each in self.settling],
            [(each.node, each.value) for each in self.asked],
            [(each.effect, each.arguments, each.key, each.raised) for each in self.calls],
            sorted(self.steps.items()),
            sorted(self.writes.items()),
            sorted(self.functions),
            self.state,
            self.raised and self.raised.type,
        ]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def arguments_of(call: Call) -> Any:
    arguments = without_bookkeeping(call.arguments)
    return {**arguments, "(key)": call.key} if call.has_key else arguments


def without_bookkeeping(encoded: Any) -> Any:
    if type(encoded) is list:
        return [without_bookkeeping(each) for each in encoded]
    if type(encoded) is not dict:
        return encoded
    match encoded.get("$instance"):
        case [str(kind), dict(fields)] if kind.startswith(_MESSAGE):
            return {
                "$instance": [kind, {key: item for key, item in fields.items() if key not in _BOOKKEEPING}]
            }
    return {key: without_bookkeeping(item) for key, item in encoded.items()}
