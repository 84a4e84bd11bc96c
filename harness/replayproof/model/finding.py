"""What a command reports of one fault. The terminal, SARIF, JUnit and the pages all take this."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from replayproof.model.verdicts import FailOn


class Finding(Struct, frozen=True, kw_only=True):
    """One fault, however many cases or threads show it. A command's finding adds its evidence."""

    id: str
    """The same after a rerun, after edits that only move lines, and when words change."""
    code: str
    verdict: Literal["violated", "hazard", "unknown"]
    """Only an audit has `unknown`: something could not be judged."""
    where: str
    """`file:line`, or only a file."""
    node: str = ""
    summary: str
    details: list[str] = []
    cause: str
    remedy: str
    seen_in: list[str]
    """The scenarios of a check, the environments of a search, or the passes of an audit that show it."""
    scope: Literal["app", "caller"] | None = None
    """`caller` if any graph shows it that is called with no lock, no answer ids or no record of answers.
    `None` in a run of a release that did not tell."""
    accepted: bool = False
    reason: str | None = None
    """Why it is accepted, from the options file."""


def any_fails(findings: Iterable[Finding], fail_on: FailOn | None = None) -> bool:
    failing = ("violated", "hazard") if fail_on == "hazard" else ("violated",)
    return any(finding.verdict in failing and not finding.accepted for finding in findings)
