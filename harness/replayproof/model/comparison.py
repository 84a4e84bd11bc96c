"""A comparison of two releases, as it is saved."""

from typing import Any, Literal, get_args

from msgspec import Struct

from replayproof.model.verdicts import FailOn, Hazard, Verdict

COMPARISON_SCHEMA = "replayproof/comparison/1"
COMPARISON_JSON = "comparison.json"
COMPARISON_MARKDOWN = "comparison.md"
STORY_EDITED = "the story was edited"

Relation = Literal["worse", "incomparable", "better", "changed", "added", "removed"]
RELATIONS: tuple[Relation, ...] = get_args(Relation)
Direction = Literal["same-release", "upgrade", "rollback"]
DIRECTIONS: tuple[Direction, ...] = get_args(Direction)


class CheckChange(Struct, frozen=True, kw_only=True):
    """One check that differs. Across releases, `old` is what the thread's first release shows alone."""

    scenario: str
    store: str
    parameters: dict[str, Any]
    check: str
    relation: Relation
    direction: Direction
    switch_at: int | None
    """How many processes ran before the other release took over."""
    old: Any
    new: Any
    want: Any
    old_verdict: Verdict | None
    """`None` if that side has no such check, which tells it from an observed `None`."""
    new_verdict: Verdict | None
    old_case: str | None
    new_case: str | None
    hazard: Hazard | None = None
    reason: str | None = None
    """Why it is incomparable, why a side lacks it, or that its story was edited."""

    @property
    def fails(self) -> bool:
        added_violation = self.relation == "added" and self.new_verdict == "violated"
        return added_violation or self.relation in ("worse", "incomparable")


class ComparedSide(Struct, frozen=True):
    name: str
    langgraph: str | None
    python: str
    saved_digest: str | None
    """The digest of the saved run that this side was taken from, if it was."""
    counts: dict[Verdict, int]


class PackageChange(Struct, frozen=True):
    name: str
    old: str | None
    new: str | None


class Regression(Struct, frozen=True):
    """A scenario that fails the comparison."""

    scenario: str
    features: list[str]
    """What it is about. Empty if any graph can meet it."""
    touches: bool


class GraphUse(Struct, frozen=True):
    """What the comparison means for the user's graph."""

    name: str
    features: list[str]
    regressions: list[Regression]


class ReleaseComparison(Struct, frozen=True, kw_only=True):
    schema: str = COMPARISON_SCHEMA
    digest: str
    """That of the run which holds the receipts."""
    old: ComparedSide
    new: ComparedSide
    packages: list[PackageChange]
    compared: int
    """Cases that both sides could judge."""
    crossed: int
    """Cases begun on one release and finished on the other."""
    not_crossed: str | None
    """Why there were none."""
    counts: dict[Relation, int]
    changes: list[CheckChange]
    warnings: list[str] = []
    """Where a side is not what the user's project would install."""
    graph: GraphUse | None = None
    edited: dict[str, list[str]] | None = None
    """By scenario, the files that differ between the sides. `None` if this was not recorded."""
    scenarios_not_crossed: int | None = None
    """Judged on both sides, but never across them. `None` if this was not recorded."""

    def exit_code(self, fail_on: FailOn | None = None) -> int:
        if self.counts["incomparable"] or not self.compared:
            return 3
        hazards = self.new.counts["hazard"] or any(change.new_verdict == "hazard" for change in self.changes)
        asked = {"change": self.changes, "hazard": hazards, None: False}[fail_on]
        return 1 if any(change.fails for change in self.changes) or asked else 0
