"""The one definition of "behaved the same", for comparing, bisecting, rerunning and the report's grid.

Two cases behaved the same if they made the same checks, in any order, and each check has the same verdict,
code and values, types included. What was wanted counts, since a story may take it from a reference run.
A hazard's wording does not: a later harness may explain the same value better.
"""

import json
from collections.abc import Iterable

from replayproof.model.digests import sha256
from replayproof.model.verdicts import Judgement


def behaviour(findings: Iterable[Judgement]) -> str:
    """Equal for two cases exactly if they behaved the same."""
    return sha256("\n".join(sorted(map(_essence, findings))).encode())


def alike(one: Judgement | None, other: Judgement | None) -> bool:
    """`None` is a check that was not made."""
    return (one and _essence(one)) == (other and _essence(other))


def _essence(finding: Judgement) -> str:
    parts = [finding.check, finding.verdict, finding.code, finding.observed, finding.want]
    return json.dumps(parts, sort_keys=True)
