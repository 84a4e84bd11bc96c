"""What the checkers of a deploy are given: the new code's play, and references that are played on demand."""

from __future__ import annotations

import abc
import dataclasses
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from replayproof.judging.checkers.deploys.histories import CopyHistory
from replayproof.judging.differences import Difference, Generated
from replayproof.judging.faults import Fault
from replayproof.judging.references import JudgedPlay, References, Rules

EXAMPLES = ("exact", "values", "trouble", "only_adds")
"""The facts in which threads with one cause may differ. No other holds a value or a place in a list."""
MOST_VALUES = 3
_MOST_PATHS = 20
_NAME = re.compile(r"(?!.*\d\d)[^\W\d][\w-]*|\(\w+\)")


@dataclass(frozen=True)
class DeployRules(Rules):
    has_old: bool = True
    names_effects: bool = True
    """If the user named none, the steps, the unnamed writes and the result are all that can show harm."""
    gated: frozenset[str] = frozenset()
    """The effects that the user named, but for those that fire whatever the answer."""
    words: frozenset[str] = frozenset()
    """Those of the app's source."""
    looks_past_blocks: bool = False
    """True once the user has accepted a thread's blocks, which then must not hide further faults."""
    is_migrated: bool = False
    """As in `Scanned`."""


class DeployReferences(References, abc.ABC):
    """Other plays of the same thread. All but `old` cost a play, so a checker asks only when in doubt."""

    @property
    @abc.abstractmethod
    def old(self) -> CopyHistory:
        """The old code, on another copy. Without old code, it is the new code's play."""

    @property
    @abc.abstractmethod
    def fresh(self) -> CopyHistory | None:
        """The new code, begun from the stored input. `None` if that was not stored."""

    @property
    @abc.abstractmethod
    def retraced(self) -> CopyHistory | None:
        """The old code, begun likewise. It shows how far a fresh thread can stand for the stored one."""

    @property
    @abc.abstractmethod
    def repeats(self) -> Sequence[tuple[CopyHistory, CopyHistory]]:
        """The old play and the new, each with a second play of itself. What differs there is chance."""


@dataclass(frozen=True)
class RehearsedPlay(JudgedPlay):
    history: CopyHistory
    references: DeployReferences
    rules: DeployRules
    stored_as: str = "waiting"
    """The thread's state, as the scan tells it."""

    @property
    def old(self) -> CopyHistory:
        return self.references.old

    @property
    def fresh(self) -> CopyHistory | None:
        """The fresh thread, if it got through."""
        return _unless_raised(self.references.fresh)

    @property
    def retraced(self) -> CopyHistory | None:
        """The old code's fresh thread, if it and the new code's both got through."""
        return self.fresh and _unless_raised(self.references.retraced)

    def ends_at(self, faults: Iterable[Fault]) -> bool:
        """True if these faults block the thread, so that looking for lesser ones would only add noise."""
        return any_blocks(faults) and not self.rules.looks_past_blocks

    def lenient(self, *others: CopyHistory | None) -> Generated:
        """For comparing with fresh threads, which make up anew the ids that the stored one made up."""
        spans = [history.span for history in (self.old, self.history, *others) if history]
        return dataclasses.replace(self.rules.generated, real=frozenset()).between(*spans)

    def placed(self, fault: Fault, found: Sequence[Difference]) -> Fault:
        """The fault with the paths of these differences, and with their values if the user asks."""
        values = [change.as_fact(values=True) for change in found[:MOST_VALUES] if self.rules.show_values]
        return fault.with_facts(paths=general_paths(found), exact=exact_paths(found), values=values)


def weigh_count(
    play: RehearsedPlay, count: Callable[[CopyHistory], int]
) -> Literal["meant", "chance", "harm", "unknown"]:
    """Judges what happens more or less often under the new code. `unknown` if no fresh thread tells."""
    old, new, fresh, retraced = play.old, play.history, play.fresh, play.retraced
    verdict: Literal["harm", "unknown"] = "unknown"
    if fresh and fresh.before and retraced and retraced.before and count(retraced) == count(old):
        # Work that moved across the wait matches a fresh thread's from there on, and is lost or doubled.
        gained_before = count(fresh.before) - count(retraced.before)
        has_moved = gained_before * (count(new) - count(old)) < 0
        if count(new) == count(fresh) + gained_before or (count(new) == count(fresh) and not has_moved):
            return "meant"
        verdict = "harm"
    varies = any(count(first) != count(second) for first, second in play.references.repeats)
    return "chance" if varies else verdict


def any_blocks(faults: Iterable[Fault]) -> bool:
    return any(fault.verdict == "violated" for fault in faults)


def touches(change: Difference, others: Iterable[Difference]) -> bool:
    """True if one of the others is at the same path, inside it or around it."""
    path = change.exact
    return any(
        f"{path}.".startswith(f"{other.exact}.") or other.exact.startswith(f"{path}.") for other in others
    )


def general_paths(found: Iterable[Difference]) -> list[str]:
    """With `*` for a place in a list and for a key that is no name, so that threads share them."""
    steps = (change.path.split(".") for change in found)
    paths = {
        ".".join([first, *(key if _NAME.fullmatch(key) else "*" for key in rest)]) for first, *rest in steps
    }
    return sorted(paths)[:_MOST_PATHS]


def exact_paths(found: Iterable[Difference]) -> list[str]:
    return list(dict.fromkeys(change.path for change in found))[:_MOST_PATHS]


def _unless_raised(history: CopyHistory | None) -> CopyHistory | None:
    return None if history is None or history.raised else history
