"""What the history of a stored thread's copy shows."""

from __future__ import annotations

import collections
import dataclasses
import functools
import hashlib
import json
from dataclasses import dataclass
from typing import Any

from replayproof.confinement.refusals import Refusal
from replayproof.judging.deeds import calls_of
from replayproof.plays.events import Ask, Call, Made, Started, Write
from replayproof.plays.guesses import is_known
from replayproof.plays.history import AppError, History, Question

_MESSAGE = "langchain_core.messages."
# Filled in by the model's client, and different with every reply and every release.
_BOOKKEEPING = ("id", "response_metadata", "usage_metadata")
# Fields of a history's records that differ between two codes which act alike.
_INCIDENTAL = frozenset({"id", "line", "checkpoint", "given", "prompt"})


@dataclass(frozen=True)
class CopyHistory(History):
    """It opens with a look at the thread, and knows the circumstances of its play."""

    before: CopyHistory | None = None
    """Of a fresh thread: the turn that brought it to where the stored one stands."""
    made_up_replies: bool = False
    made_up_input: bool = False
    """Its next turn or its context is our guess."""
    lacks_reply: bool = False
    """A model call had no scripted reply."""
    refused: tuple[Refusal, ...] = ()
    functions: frozenset[str] = frozenset()
    """The project's own that it ran. They are watched only if no effect is named."""
    is_cut_short: bool = False
    """The step that was due had failed or been cut off, so it may have done its work."""
    span: tuple[float, float] = (1.0, 1.0)
    """When it began and ended."""

    @property
    def raised(self) -> AppError | None:
        return (self.before and self.before.raised) or self.end.raised

    @property
    def shown(self) -> list[Question] | None:
        """The open questions beforehand. `None` if the thread cannot even be read."""
        stop = self.exchanges[0].stop
        if stop is None or stop.raised:
            return None
        return [question for question in stop.questions if question.kind != "breakpoint"]

    @property
    def stands_at(self) -> list[str]:
        stop = self.exchanges[0].stop
        return [node for question in (stop.questions if stop else ()) for node in question.node.split(", ")]

    @property
    def stored_state(self) -> Any:
        stop = self.exchanges[0].stop
        return stop and stop.state

    @property
    def first_events(self) -> list[Any]:
        """Those of the request that continues the stored thread."""
        return [event for exchange in self.exchanges[1:2] for event in exchange.events]

    @functools.cached_property
    def settling(self) -> dict[str, list[Ask]]:
        """Each `interrupt()` that the first resume reached, by task."""
        is_resumed = any(exchange.kind == "answer" for exchange in self.exchanges[1:2])
        tasks: dict[str, list[Ask]] = {}
        for event in self.first_events if is_resumed else ():
            if isinstance(event, Ask):
                tasks.setdefault(event.by.task, []).append(event)
        return dict(sorted(tasks.items()))

    @functools.cached_property
    def asked(self) -> list[Question]:
        """The pauses that it came to."""
        stops = (exchange.stop for exchange in self.exchanges if exchange.stop and exchange.kind != "look")
        return list({question.identity: question for stop in stops for question in stop.questions}.values())

    @functools.cached_property
    def calls(self) -> list[Call]:
        """With the arguments that `arguments_of` gives."""
        made = (moment.event for moment in calls_of(self))
        return [dataclasses.replace(call, arguments=arguments_of(call)) for call in made]

    def calls_to(self, effect: str) -> list[Call]:
        return [call for call in self.calls if call.effect == effect]

    @property
    def failures(self) -> set[tuple[str, str]]:
        """Each effect that raised, with the exception's type."""
        return {(call.effect, str(call.raised)) for call in self.calls if call.has_failed}

    @functools.cached_property
    def steps(self) -> collections.Counter[str]:
        return collections.Counter(started.by.node for started in self.events(Started))

    def runs_of(self, name: str) -> int:
        """A node or a task goes by its own name, which it keeps when it moves into or out of a subgraph."""
        return sum(count for node, count in self.steps.items() if node.rpartition("/")[2] == name)

    @functools.cached_property
    def writes(self) -> collections.Counter[str]:
        """Those that nobody named, by kind."""
        return collections.Counter(write.kind for write in self.events(Write) if not write.only_reads)

    @functools.cached_property
    def state(self) -> Any:
        return without_bookkeeping(self.end.state)

    @property
    def guessed_answers(self) -> bool:
        """True if we answered a question that does not say in which form it is answered."""
        guessed = (given for given in self.deliveries if given.is_guessed and given.answer.kind == "value")
        return not all(is_known(given.question) for given in guessed)

    @property
    def rests_on_a_guess(self) -> bool:
        return self.guessed_answers or self.made_up_input or self.made_up_replies

    @property
    def calls_rest_on_a_guess(self) -> bool:
        """A reply that was made up after the last call has had no say in the calls."""
        replies = [moment.position for moment in self.each(Made) if moment.event.source == "model"]
        last = max((moment.position for moment in calls_of(self)), default=0)
        is_shaped = self.made_up_replies and min(replies, default=0) <= last
        return self.guessed_answers or self.made_up_input or is_shaped

    def values(self) -> Any:
        questions: list[Any] = [*(ask for asks in self.settling.values() for ask in asks), *self.asked]
        return [[asked.value for asked in questions], [call.arguments for call in self.calls], self.state]


def checksum(history: History) -> str:
    """Covers the whole history but for what is incidental, so two plays that share it need no checker."""

    def essentials(record: object) -> dict[str, Any]:
        fields = vars(record).items()
        return {name: without_bookkeeping(value) for name, value in fields if name not in _INCIDENTAL}

    return hashlib.sha256(json.dumps(history.exchanges, default=essentials).encode()).hexdigest()


def arguments_of(call: Call) -> Any:
    """With its key, and without the metadata of messages."""
    arguments = without_bookkeeping(call.arguments)
    return {**arguments, "(key)": call.key} if call.has_key else arguments


def without_bookkeeping(encoded: Any) -> Any:
    if type(encoded) is list:
        return list(map(without_bookkeeping, encoded))
    if type(encoded) is not dict:
        return encoded
    match encoded.get("$instance"):
        case [str(kind), dict(fields)] if kind.startswith(_MESSAGE):
            return {
                "$instance": [kind, {key: item for key, item in fields.items() if key not in _BOOKKEEPING}]
            }
    return {key: without_bookkeeping(item) for key, item in encoded.items()}
