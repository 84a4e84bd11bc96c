"""What the first screen says of a run as a whole."""

from dataclasses import dataclass

from replayproof.model.verdicts import Judgement, Verdict, count
from replayproof.report.run.cases import ReportedCase, ReportedRuns
from replayproof.report.run.root_causes import RootCauses
from replayproof.report.wording import check_label, clipped, counted, listed, message_of, wanted_and_observed

MOST_FAILURES = 8


@dataclass(frozen=True)
class FailedCase:
    anchor: str
    verdict: Verdict
    scenario: str
    where: str
    check: str
    want: str
    observed: str
    is_message: bool


@dataclass(frozen=True)
class PageTitle:
    tone: Verdict
    sentence: str


class Overview:
    def __init__(self, evidence: ReportedRuns) -> None:
        self._evidence = evidence
        self.counts = count([])
        self.checks = 0
        self.scenarios: set[str] = set()
        self.stores: dict[str, None] = {}
        self.root_causes = RootCauses()
        self._failures: dict[Verdict, dict[str, FailedCase]] = {"violated": {}, "error": {}}

    def add(self, case: ReportedCase) -> None:
        receipt = case.receipt
        self.counts[receipt.verdict] += 1
        self.checks += sum(finding.verdict in ("holds", "hazard", "violated") for finding in receipt.findings)
        self.scenarios.add(receipt.inputs.scenario)
        self.stores[receipt.inputs.store] = None
        failures = self._failures.get(receipt.verdict)
        if failures is not None and len(failures) < MOST_FAILURES and receipt.inputs.scenario not in failures:
            failures[receipt.inputs.scenario] = self._failure(case)
        self.root_causes.add(receipt, case.anchor, case.release)

    @property
    def cases(self) -> int:
        return sum(self.counts.values())

    @property
    def judged(self) -> int:
        return self.counts["holds"] + self.counts["hazard"] + self.counts["violated"]

    @property
    def failures(self) -> list[FailedCase]:
        """The first failed case of each of a few scenarios, violations first."""
        return [*self._failures["violated"].values(), *self._failures["error"].values()][:MOST_FAILURES]

    def gaps(self) -> list[str]:
        """Why these results are not those of a whole run."""
        gaps = []
        for number, run in enumerate(self._evidence.runs, 1):
            manifest = run.manifest
            which = f"Run {number}" if len(self._evidence.runs) > 1 else "The run"
            if manifest.partial or len(manifest.receipts) < manifest.planned:
                gaps.append(
                    f"{which} is partial: it stopped after {len(manifest.receipts):,} of "
                    f"{counted(manifest.planned, 'planned case')}. Nothing is known of the rest."
                )
        return gaps + [
            f"Nothing could run in {label}: {clipped(record.error)}"
            for label, record in self._evidence.environments.items()
            if record.error
        ]

    def shards(self) -> list[str]:
        return [
            f"{shard.index} of {shard.total}" for run in self._evidence.runs if (shard := run.manifest.shard)
        ]

    def outcome(self) -> PageTitle:
        """The page's title. It is reassuring only if nothing at all stands against that."""
        if self._evidence.problems:
            return PageTitle("violated", "This evidence fails verification")
        violated, errors, hazards = self.counts["violated"], self.counts["error"], self.counts["hazard"]
        found = []
        if violated:
            found.append(f"{counted(violated, 'case')} violated")
        if errors:
            found.append(f"{counted(errors, 'case')} could not be judged")
        if self.gaps():
            return PageTitle("error", f"Incomplete run: {listed(found) or 'no conclusion can be drawn'}")
        if found:
            return PageTitle("violated" if violated else "error", listed(found))
        if not self.judged:
            return PageTitle("error", "Nothing was judged")
        scope = f" in shard {listed(shards)}" if (shards := self.shards()) else ""
        if hazards:
            return PageTitle(
                "hazard", f"No violation{scope}, but known hazards in {counted(hazards, 'case')}"
            )
        return PageTitle("holds", f"Every check that ran{scope} holds")

    def _failure(self, case: ReportedCase) -> FailedCase:
        receipt = case.receipt
        first = next(
            (finding for finding in receipt.findings if finding.verdict == receipt.verdict),
            Judgement("no check was made", None, None, "error"),
        )
        release = case.release if len(self._evidence.environments) > 1 else ""
        where = " · ".join(filter(None, [receipt.inputs.store, release, case.variant]))
        check = f"{check_label(first)}, killed at {first.point}" if first.point else first.check
        values = wanted_and_observed(first, 200)
        return FailedCase(
            case.anchor,
            receipt.verdict,
            receipt.inputs.scenario,
            where,
            check,
            *values,
            is_message=message_of(first) is not None,
        )
