"""What a check of an app concludes. No digest covers its words.

Checks of format 1 have only receipts, and their words stand in those.
"""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from replayproof.model.digests import canonical_digest
from replayproof.model.finding import Finding

CHECK_SCHEMA = "replayproof/check/2"
CHECK_FILE = "check.json"
HISTORIES_FOLDER = "histories/"
PLAN_DIGITS = 12
"""In each half of a plan's id: that of its case, and its own."""


def plan_prefix(scenario: str, parameters: Mapping[str, Any]) -> str:
    """What the ids of a case's plans begin with. Alone, it makes `--plan` play them all."""
    return canonical_digest([scenario, dict(parameters)])[:PLAN_DIGITS]


def plans_match(one: str, other: str) -> bool:
    """True if two ids name one plan, or one is the other's prefix. Earlier releases kept fewer digits."""
    parts = zip(one.split("-"), other.split("-"), strict=False)
    return all(ours.startswith(theirs) or theirs.startswith(ours) for ours, theirs in parts)


class SourceExcerpt(Struct, frozen=True):
    first_line: int
    lines: list[str]


class AppFinding(Finding, frozen=True, kw_only=True):
    """Its `where` is relative to the project, and its id changes with its verdict."""

    cases: list[str]
    graph: str
    """The one that its shortest plan ran on."""
    path: str | None
    """The named path of its shortest plan."""
    plan: str
    """For `--plan`, which plays only its shortest plan."""
    steps: list[str]
    """That plan in plain words. `--json` adds `replay`, the command that plays it, which is not saved."""
    source: SourceExcerpt | None = None
    """The lines around `where`. Only with `--show-source`."""
    pin: str | None = None
    """If the search found it: the entry of the options file that plays it as a path of the user's own.
    It may hold the user's input, and is then saved only with `--show-values`."""


class GatedCall(Struct, frozen=True):
    effect: str
    where: str
    ungated: bool
    """The user says that it needs no approval."""
    unasked_when: list[str] = []
    """Each generated change under which no rejection stops it, such as `tier="vip"`."""


class GateRow(Struct, frozen=True):
    node: str
    where: str
    stops: list[bool] | None
    """For each call, whether rejecting this question alone stops it. `None` if that was not tried."""


class GateTable(Struct, frozen=True):
    graph: str
    path: str | None
    turn: int
    """From 1."""
    calls: list[GatedCall]
    questions: list[GateRow]


class Coverage(Struct, frozen=True):
    """What no run reached."""

    nodes: list[str]
    edges: list[str]
    tools: list[str]
    lines: dict[str, list[int]]
    total_nodes: int
    total_lines: int
    limits: list[str] | None = None
    """Where the check sampled or skipped, in sentences. Earlier releases have them only among the notes."""


class Tested(Struct, frozen=True, kw_only=True):
    """What the verdict rests on. A question is one place that asks, however often it does."""

    approved: int
    rejected: int
    unreached: list[str]
    """The questions that no run came to, each as its node and line."""
    effects: list[str]
    """Those that were seen to fire."""
    search_plays: int = 0
    search_obstacle: str | None = None
    """Why the search could not run, although it was not skipped."""


class CheckSummary(Struct, frozen=True, kw_only=True):
    schema: str = CHECK_SCHEMA
    graph: str
    findings: list[AppFinding]
    errors: list[str]
    """Why something could not be judged."""
    unmatched_acceptances: list[str]
    """Accepted ids that match no finding."""
    guessed: list[str]
    """What was derived because the user had not given it."""
    gates: list[GateTable]
    """For each turn, which question's rejection stops which call."""
    not_covered: Coverage | None
    command: str | None = None
    """Repeats the check, if a command began it. What the run may not keep stands as a shell variable."""
    tested: Tested | None = None
    """`None` in a run of a release that did not tell."""
    has_door: bool = False
    """Requests went through the user's own serving code, so the `caller` findings are about that."""

    def folds(self, finding: AppFinding) -> bool:
        """True if it says nothing about the code that was checked, and belongs in the block at the end."""
        return finding.scope == "caller" and not self.has_door
