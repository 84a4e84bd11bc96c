"""What a checker is given: one history, the runs that it is held against, and the user's rules."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from replayproof.judging.deeds import deeds_of
from replayproof.judging.differences import Generated
from replayproof.judging.matching import Deed
from replayproof.judging.wiring import Wiring
from replayproof.plays.events import Call
from replayproof.plays.history import History

Guess = Literal["input", "answers", "model", "rejections", "effects"]


@dataclass(frozen=True)
class References:
    """Runs that cannot share the fault which is looked for. A checker is silent without its reference.

    A subclass adds a reference that costs a play as a cached property, which is played only if asked for.
    """

    unpaused: History | None = None
    """Each question was answered on the spot."""
    approved: Sequence[History] = ()
    """Everything was approved. A run may side with any of them."""
    rejected: Mapping[tuple[int, int], History] = field(default_factory=dict)
    """By turn and number of the one question that was rejected."""
    unedited: History | None = None
    """Continued with no edit, where an edit that changes nothing ends otherwise."""
    first_turns: Mapping[int, History] = field(default_factory=dict)
    """By turn: its input, sent to a new thread."""
    otherwise: Sequence[History] = ()
    """The declared turns, with other answers that the questions offer."""
    undoubled: Mapping[str, History] = field(default_factory=dict)
    """By a key of the state: everything was approved, and its reducer never added its value to itself."""
    reseeded: History | None = None
    """Everything was approved under another hash seed, and that alone made a difference."""
    without_tool_calls: History | None = None
    """Everything was approved, and the made-up model only wrote."""
    varied_turns: Sequence[History] = ()
    """The first turn as it was declared, and generated ones after it."""
    alone: History | None = None
    """The same moves with no second thread."""
    apart: History | None = None
    """The same moves, with the second thread in other processes."""
    beside_its_twin: History | None = None
    """The same moves, with a second thread that has the same input."""
    gating: Sequence[References] = ()
    """Of other conversations with the app. They show which calls it means to ask about."""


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
    changes: tuple[str, ...] = ()
    """What sets a generated conversation apart from the user's, such as `tier="vip"`."""
    policy: frozenset[object] = frozenset()
    """The places of calls that it makes unasked by a way which is known already."""
    given: frozenset[str] = frozenset()
    """The texts and numbers that a second thread is given just as the first is."""
    remembered: frozenset[str] = frozenset()
    """Those that an input has under a key which a later input leaves out."""

    def minding_the_seed(self) -> Rules:
        ignored = tuple(path for path in self.generated.ignore if path not in self.seeded)
        return dataclasses.replace(self, generated=dataclasses.replace(self.generated, ignore=ignored))

    def needs_approval(self, call: Call) -> bool:
        kind = call.effect.partition(":")[0]
        return not call.asks and not self.ungated & {call.effect, f"{kind}:*"}


@dataclass(frozen=True)
class JudgedPlay:
    history: History
    references: References = field(default_factory=References)
    rules: Rules = field(default_factory=Rules)

    @functools.cached_property
    def deeds(self) -> list[Deed]:
        return deeds_of(self.history, self.rules.generated, next(iter(self.references.approved), None))
