"""Judging: observations in, verdicts out."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, get_args

from msgspec import UNSET, Struct, UnsetType

from replayproof.model.harms import Harm
from replayproof.wire.values import encode, same_encoded

Verdict = Literal["holds", "hazard", "violated", "not-applicable", "error"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
FailOn = Literal["hazard", "change"]

# A violation stays a violation if its story then fails, or meets a missing capability.
_GRAVEST_FIRST: tuple[Verdict, ...] = ("violated", "error", "not-applicable", "hazard", "holds")


class Hazard(Struct, frozen=True):
    """Why a known bad value happens and what to do about it."""

    cause: str
    remedy: str
    source: str = ""
    documented: bool | None = None
    """Whether LangGraph's documentation tells of it; `None` if the story does not say."""
    harm: Harm | UnsetType = UNSET
    """A receipt keeps it in `about.harms`, so that rating a hazard changes no digest."""

    def __post_init__(self) -> None:
        if not isinstance(self.harm, Harm | UnsetType):
            raise TypeError('Write harm=Harm(KIND, TITLE), as in Harm("repeated", "A refund is paid twice").')

    def when(self, value: Any) -> "KnownBad":
        """For a check whose bad values have different causes."""
        return KnownBad(value, self)


class KnownBad(Struct, frozen=True):
    value: Any
    hazard: Hazard


class Judgement(Struct, frozen=True, omit_defaults=True):
    """One judged check. `observed` and `want` are encoded by `wire.values`."""

    check: str
    observed: Any
    want: Any
    verdict: Verdict
    hazard: Hazard | None = None
    point: str | None = None
    """The kill point that the check belongs to, in a crash sweep."""
    code: str | None = None
    """In a check of an app, the kind of fault. Its words are in the run's check.json."""


def judge(
    check: str, observed: Any, want: Any, known_bad: Sequence[KnownBad] = (), point: str | None = None
) -> Judgement:
    seen, wanted = encode(observed), encode(want)
    if same_encoded(seen, wanted):
        return Judgement(check, seen, wanted, "holds", point=point)
    for bad in known_bad:
        if same_encoded(seen, encode(bad.value)):
            return Judgement(check, seen, wanted, "hazard", bad.hazard, point)
    return Judgement(check, seen, wanted, "violated", point=point)


def verdict_of(findings: Iterable[Judgement]) -> Verdict:
    """A case's verdict. With no finding nothing was shown, which is an error."""
    seen = {finding.verdict for finding in findings}
    return next((verdict for verdict in _GRAVEST_FIRST if verdict in seen), "error")


def count(verdicts: Iterable[Verdict]) -> dict[Verdict, int]:
    counts = dict.fromkeys(VERDICTS, 0)
    for verdict in verdicts:
        counts[verdict] += 1
    return counts


def exit_code(counts: Mapping[Verdict, int], *, partial: bool = False, fail_on: FailOn | None = None) -> int:
    judged = counts["holds"] + counts["hazard"] + counts["violated"]
    if counts["error"] or partial or not judged:
        return 3
    return 1 if counts["violated"] or (fail_on == "hazard" and counts["hazard"]) else 0
