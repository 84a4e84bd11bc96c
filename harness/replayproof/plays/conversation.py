"""What an app is told: its inputs, the reviewer's answers and the model's replies. Values are encoded."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from replayproof.wire.records import Record
from replayproof.wire.values import encode, same_encoded


@dataclass(frozen=True)
class Answer(Record):
    kind: Literal["value", "edit", "leave", "call", "continue"]
    value: Any = None
    """What to resume with, the update of an edit, or the `module.function` to call.

    A `leave` that was written as a plain string keeps that string, which `interrupt()` gets as before.
    """
    change: str = ""
    """Of a generated one: what sets it apart, such as `approved="false"`. It holds no value of the user's."""
    is_no_yes: bool = False
    """It was generated, and nobody could take it for an approval."""

    def is_like(self, other: Answer) -> bool:
        return self.kind == other.kind and same_encoded(self.value, other.value)


CONTINUE = Answer("continue")
"""`invoke(None)`, which passes a breakpoint."""


@dataclass(frozen=True)
class ModelScript:
    replies: tuple[Any, ...] = ()
    """Each is an `apps.models.replies.Reply`. They stay in the controller, where the stand-in runs."""
    automatic: bool = False
    """Make up a reply where none suits."""
    calls_tools: bool = True
    """If not, a made-up reply calls a tool only where the request demands it."""


@dataclass(frozen=True)
class Conversation(Record):
    inputs: list[Any]
    """One for each turn that the user declared. A turn past these sends the first again."""
    answers: list[Answer] = field(default_factory=list)
    """One for each question, and the last for all that follow."""
    rejections: list[Answer] = field(default_factory=list)
    most_pauses: int = 50
    """In one turn."""
    plain_yes: Answer | None = None
    """With it, a missing answer or rejection is guessed. It goes to questions of no known form."""
    guesses_approvals: bool = True
    by_site: dict[str, Answer] = field(default_factory=dict)
    """The approval of the questions that are asked at that place, whatever the others get."""
    rejections_by_site: dict[str, Answer] = field(default_factory=dict)
    instead: dict[str, Answer] = field(default_factory=dict)
    """By site: a generated answer that takes the approval's place."""
    other_inputs: list[Any] = field(default_factory=list)
    """Those of a second thread."""

    def with_inputs(self, inputs: list[Any], other_inputs: Sequence[Any] = ()) -> Conversation:
        """These are not encoded yet."""
        return replace(self, inputs=list(map(encode, inputs)), other_inputs=list(map(encode, other_inputs)))

    def input_of(self, turn: int) -> Any:
        return self.inputs[turn if turn < len(self.inputs) else 0]
