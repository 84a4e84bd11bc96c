"""What the checkers of a rehearsal are given, and what they give back."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple, Protocol

from replayproof.plays.differences import Difference, Generated
from replayproof.plays.rehearsals.course import Course

Gravity = Literal["warning", "blocked"]
_MOST_PATHS_NAMED, _MOST_PATHS_KEPT = 3, 20


class Harm(NamedTuple):
    status: Gravity
    code: str
    detail: str
    """The same for all threads with this cause, so it holds no value and no place in a list."""
    paths: tuple[str, ...] = ()
    values: str = ""


@dataclasses.dataclass(frozen=True)
class Yardstick:
    generated: Generated
    show_values: bool = False
    names_effects: bool = True
    """If the user named none, the steps, the unnamed writes and the result are all that can show harm."""


class Takes(Protocol):
    """One thread under one way to answer. All but `old` and `new` cost a play, so ask only when in doubt."""

    @property
    def yardstick(self) -> Yardstick: ...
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


def touches(path: str, others: Iterable[Difference]) -> bool:
    return any(f"{path}.".startswith(f"{each.path}.") or each.path.startswith(f"{path}.") for each in others)


def harm_at(takes: Takes, status: Gravity, code: str, sentence: str, found: Sequence[Difference]) -> Harm:
    """`sentence` has `{}` where the paths go."""
    shows = takes.yardstick.show_values
    # A key that is no name is most likely data, such as an address.
    paths = [each.path if shows else _starred(each.path, r"[\w()-]+") for each in found]
    general = sorted({_starred(each.path, r"(?!.*\d\d)[^\W\d][\w-]*|\(\w+\)") for each in found})
    named = ", ".join(general[:_MOST_PATHS_NAMED]) + " and more" * (len(general) > _MOST_PATHS_NAMED)
    values = "; ".join(each.describe(values=True) for each in found[:_MOST_PATHS_NAMED]) if shows else ""
    before, _, after = sentence.rpartition("{}")
    return Harm(status, code, before + named + after, tuple(dict.fromkeys(paths))[:_MOST_PATHS_KEPT], values)


def _starred(path: str, kept: str) -> str:
    first, *others = path.split(".")
    return ".".join([first, *(each if re.fullmatch(kept, each) else "*" for each in others)])
