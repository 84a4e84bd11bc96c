"""A saved check's findings by cause, since one fault shows in many cases and at many kill points."""

import collections
import re
from dataclasses import dataclass
from pathlib import Path

from replayproof.commands.check.findings import advice_lines, is_advice
from replayproof.model.verdicts import Finding, Verdict
from replayproof.receipts import open_run
from replayproof.wire.values import show

_ORDER: tuple[Verdict, ...] = ("error", "not-applicable", "violated", "hazard")


@dataclass(frozen=True)
class Problem:
    verdict: Verdict
    found: list[str]
    seen_in: str
    advice: tuple[str, ...]


def problems_of(run: Path) -> list[Problem]:
    found: dict[tuple[Verdict, tuple[str, ...]], dict[str, None]] = collections.defaultdict(dict)
    places: dict[tuple[Verdict, tuple[str, ...]], collections.Counter[str]] = {}
    for receipt in open_run(run).receipts():
        for finding in receipt.findings:
            if finding.verdict != "holds":
                lines, advice = _split(finding)
                cause = finding.verdict, advice
                # How often an effect fired again varies from case to case.
                found[cause] |= dict.fromkeys(re.sub(r" \(\d+ times\)$", "", line) for line in lines)
                places.setdefault(cause, collections.Counter())[receipt.inputs.scenario] += bool(
                    finding.point
                )
    problems = []
    for (verdict, advice), lines_seen in found.items():
        seen = sorted(places[verdict, advice].items())
        names = (name + (f" ({points} point{'s' * (points > 1)})" if points else "") for name, points in seen)
        problems.append(Problem(verdict, list(lines_seen), ", ".join(names), advice))
    return sorted(problems, key=lambda problem: _ORDER.index(problem.verdict))


def _split(finding: Finding) -> tuple[list[str], tuple[str, ...]]:
    observed = finding.observed
    if finding.verdict == "error":
        return str(observed).splitlines(), ()
    if finding.hazard:
        return list(map(str, observed)), advice_lines(finding.hazard)
    if isinstance(observed, list) and (advice := tuple(filter(is_advice, map(str, observed)))):
        return [str(line) for line in observed if line not in advice], advice
    return [f"{finding.check}: wanted {show(finding.want)}, observed {show(observed)}"], ()
