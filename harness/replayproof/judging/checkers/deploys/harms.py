"""What the checkers of a rehearsal are given, and what they give back."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple, Protocol

from replayproof.judging.checkers.deploys.course import Course
from replayproof.judging.differences import Difference, Generated
from replayproof.wire.values import show

Gravity = Literal["warning", "unproven", "blocked"]
_NAME = re.compile(r"(?!.*\d\d)[^\W\d][\w-]*|\(\w+\)")
_MOST_PATHS_NAMED, _MOST_PATHS_KEPT = 3, 20


class Harm(NamedTuple):
    status: Gravity
    code: str
    detail: str
    """The same for all threads with this cause, so it holds no value and no place in a list."""
    paths: tuple[str, ...] = ()
    values: str = ""


@dataclasses.dataclass(frozen=True)
class CompareRules:
    generated: Generated
    show_values: bool = False
    names_effects: bool = True
    """If the user named none, the steps, the unnamed writes and the result are all that can show harm."""
    gated: frozenset[str] = frozenset()
    """The effects that the user named, but for those that fire whatever the answer."""
    words: frozenset[str] = frozenset()
    """Those of the app's source."""


class Takes(Protocol):
    """One thread under one way to answer. All but `old` and `new` cost a play, so ask only when in doubt."""

    @property
    def rules(self) -> CompareRules:
        """For comparing `old` with `new`."""

    @property
    def old(self) -> Course: ...
    @property
    def new(self) -> Course: ...

    @property
    def fresh(self) -> Course | None:
        """The new code, begun from the stored input. `None` if that was not stored."""

    @property
    def retraced(self) -> Course | None:
        """The old code, begun likewise. It shows how far a fresh thread can stand for the stored one."""

    @property
    def repeats(self) -> Sequence[tuple[Course, Course]]:
        """`old` and `new`, each with a second play of itself. What differs there is chance."""


def sound(course: Course | None) -> Course | None:
    return None if course is None or course.raised else course


def lenient(takes: Takes, *others: Course | None) -> Generated:
    """For comparing with fresh threads, which make up anew the ids that the stored one made up."""
    spans = [course.span for course in (takes.old, takes.new, *others) if course]
    return dataclasses.replace(takes.rules.generated, real=frozenset()).between(*spans)


def weigh_count(
    takes: Takes, count: Callable[[Course], int]
) -> Literal["meant", "chance", "harm", "unknown"]:
    """Of something that happens more or less often under the new code. `unknown` if no fresh thread tells."""
    old, new, fresh = takes.old, takes.new, sound(takes.fresh)
    retraced = fresh and sound(takes.retraced)
    verdict: Literal["harm", "unknown"] = "unknown"
    if fresh and fresh.before and retraced and retraced.before and count(retraced) == count(old):
        # Work that moved across the wait matches a fresh thread's from there on, and is lost or doubled.
        gained_before = count(fresh.before) - count(retraced.before)
        has_moved = gained_before * (count(new) - count(old)) < 0
        if count(new) == count(fresh) + gained_before or (count(new) == count(fresh) and not has_moved):
            return "meant"
        verdict = "harm"
    return "chance" if any(count(first) != count(second) for first, second in takes.repeats) else verdict


def touches(change: Difference, others: Iterable[Difference]) -> bool:
    path = change.exact
    return any(
        f"{path}.".startswith(f"{other.exact}.") or other.exact.startswith(f"{path}.") for other in others
    )


def harm_at(
    takes: Takes,
    status: Gravity,
    code: str,
    sentence: str,
    found: Sequence[Difference],
    *,
    as_stored: bool = False,
) -> Harm:
    """`sentence` has `{}` where the paths go. With `as_stored`, the left values are stored ones."""
    general = sorted({_without_places(change.path) for change in found})
    named = ", ".join(general[:_MOST_PATHS_NAMED]) + (" and more" if len(general) > _MOST_PATHS_NAMED else "")
    shown = found[:_MOST_PATHS_NAMED] if takes.rules.show_values else []
    values = "; ".join(_as_stored(change) if as_stored else change.describe(values=True) for change in shown)
    before, _, after = sentence.rpartition("{}")
    paths = tuple(dict.fromkeys(change.path for change in found))[:_MOST_PATHS_KEPT]
    return Harm(status, code, before + named + after, paths, values)


def _as_stored(change: Difference) -> str:
    stored = "missing" if change.kind == "added" else show(change.left)
    fresh = "missing" if change.kind == "missing" else show(change.right)
    return f"{change.path} is {stored}, and {fresh} in a fresh thread"


def _without_places(path: str) -> str:
    """Nor keys that are no names, so that threads with one cause share it."""
    first, *others = path.split(".")
    return ".".join([first, *(step if _NAME.fullmatch(step) else "*" for step in others)])
