"""What a bisection found, as it is saved."""

from msgspec import Struct

from replayproof.model.comparison import CheckChange, PackageChange

BISECTION_SCHEMA = "replayproof/bisection/1"
BISECTION_JSON = "bisection.json"


class Boundary(Struct, frozen=True, kw_only=True):
    before: str
    after: str
    """Versions of the swept package."""
    between: list[str]
    """Skipped releases between the two. If there are any, one of them may be where it changed."""
    cause: str
    """`name==version`"""
    also_suspect: list[str]
    """Releases that could not be told apart from the cause: no usable set has one without the other."""
    packages: list[PackageChange]
    """All that differ between the two."""
    differences: list[CheckChange]

    @property
    def sentence(self) -> str:
        said = f"Changed between {self.before} and {self.after}. Cause: {self.cause}"
        if others := " or ".join(self.also_suspect):
            return f"{said}, or else {others}, which could not be tried apart from it."
        return f"{said}."


class Bisection(Struct, frozen=True, kw_only=True):
    schema: str = BISECTION_SCHEMA
    digest: str
    """That of the run which holds the receipts."""
    subject: str
    script: bool
    """Whether the subject is a plain script, whose output is compared and not judged."""
    package: str
    every: bool
    changes: list[Boundary]
    tested: list[str]
    skipped: list[str]
    skipped_because: dict[str, str]
    behaviours: dict[str, int]
    """For each tested version a number, which is the same where the observation is."""
    notes: list[str]

    @property
    def headline(self) -> str:
        span = f"from {self.package} {self.tested[0]} to {self.tested[-1]}"
        if len(self.changes) == 1 and not self.changes[0].also_suspect:
            return f"1 change {span}, made by {self.changes[0].cause}."
        if self.changes:
            return f"{len(self.changes)} change{'s' * (len(self.changes) > 1)} {span}."
        return f"No change {span}." if self.every else f"No change {span}: both ends behave alike."
