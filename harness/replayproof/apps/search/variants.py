"""A variant: the user's conversation with some changes."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any

from replayproof.apps.answer_search import PlainAnswers
from replayproof.apps.models.replies import Reply
from replayproof.apps.search.values import Assignment, assigned
from replayproof.plays.conversation import Answer

_LONGEST_NAME = 40


@dataclasses.dataclass(frozen=True)
class Variation:
    """One change. It has one of the three kinds."""

    told: str
    """Such as `tier="vip"`. It holds only what we generated, and no value of the user's."""
    target: object
    """A later variation with the same target replaces it."""
    input: Assignment | None = None
    """Its path begins with the turn."""
    replies: tuple[Reply, ...] = ()
    decision: tuple[str, Answer, Answer | None] | None = None
    """A breakpoint's site, with its approval and its rejection."""


@dataclasses.dataclass(frozen=True)
class Variant:
    variations: tuple[Variation, ...] = ()
    answers: PlainAnswers | None = None
    """Once it has met a question whose answer had to be guessed."""
    stubs: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """For tools that only it reaches, and that fail."""

    def plus(self, variations: list[Variation]) -> "Variant":
        replaced = [variation.target for variation in variations]
        kept = (variation for variation in self.variations if variation.target not in replaced)
        return dataclasses.replace(self, variations=(*kept, *variations))

    def without(self, variation: Variation) -> "Variant":
        return dataclasses.replace(
            self, variations=tuple(own for own in self.variations if own is not variation)
        )

    @property
    def changes(self) -> tuple[str, ...]:
        return tuple(variation.told for variation in self.variations)

    @property
    def name(self) -> str:
        """Fit for `[paths.NAME]`."""
        told = " ".join(self.changes).lower().replace("=-", " minus ")
        return "-".join(re.findall(r"[a-z0-9_]+", told))[:_LONGEST_NAME].strip("-") or "found"

    @property
    def replies(self) -> tuple[Reply, ...]:
        """The latest first, since the first that suits is given."""
        return tuple(reply for variation in reversed(self.variations) for reply in variation.replies)

    @property
    def calls_at_once(self) -> bool:
        return any(reply.tool_calls[1:] for reply in self.replies)

    @property
    def decisions(self) -> list[tuple[str, Answer, Answer | None]]:
        return [variation.decision for variation in self.variations if variation.decision]

    def inputs(self, usual: list[Any]) -> list[Any]:
        for change in (variation.input for variation in self.variations if variation.input):
            usual = assigned(usual, change.path, change.value)
        return usual
