"""What survives on which store or release: the worst verdict for each headline question."""

import collections
from collections.abc import Iterable
from dataclasses import dataclass, field

from replayproof.model.verdicts import Verdict
from replayproof.report.cases import ReportedCase
from replayproof.report.wording import WORST_FIRST, store_label, worst

_MOST_SCENARIOS_BY_NAME = 10


@dataclass(frozen=True)
class SurvivalCell:
    verdict: Verdict
    anchor: str
    """The first case with that verdict."""
    cases: int
    of: int
    only_on: list[str]
    """The releases with that verdict, if others did better."""
    cause: str
    """Of the first such case, if it is a hazard."""


@dataclass
class _CellCounts:
    counts: collections.Counter[tuple[Verdict, str]] = field(default_factory=collections.Counter)
    first: dict[Verdict, str] = field(default_factory=dict)
    cause: str = ""

    def answer(self) -> SurvivalCell:
        verdict = worst(self.first)
        answering = {key: n for key, n in self.counts.items() if key[0] != "not-applicable"}
        releases = {release: n for (seen, release), n in answering.items() if seen == verdict}
        everywhere = len(releases) == len({release for _, release in answering})
        only_on = [] if everywhere else list(releases)
        cases, of = sum(releases.values()), sum(answering.values())
        return SurvivalCell(
            verdict, self.first[verdict], cases, of, only_on, self.cause if verdict == "hazard" else ""
        )


_Table = dict[str, dict[str, _CellCounts]]


class Survival:
    """A run without headlines, such as one of a user's own stories, is told by scenario or by topic."""

    def __init__(self, *, by_release: bool) -> None:
        self.by_release = by_release
        self._by_headline: _Table = {}
        self._by_topic: _Table = {}
        self._by_scenario: _Table = {}

    def add(self, case: ReportedCase) -> None:
        about = case.receipt.about
        column = case.release if self.by_release else store_label(case.receipt.inputs.store)
        _count(self._by_headline, about.headline or "", column, case)
        _count(self._by_topic, about.topic, column, case)
        if len(self._by_scenario) <= _MOST_SCENARIOS_BY_NAME:
            _count(self._by_scenario, case.receipt.inputs.scenario.replace("_", " "), column, case)

    def answers(self) -> list[tuple[str, dict[str, SurvivalCell]]]:
        """By question and column: first those where the column matters, and last "" for no headline."""
        if any(self._by_headline):
            table = self._by_headline
        elif len(self._by_scenario) <= _MOST_SCENARIOS_BY_NAME:
            table = self._by_scenario
        else:
            table = self._by_topic
        rows = [
            (question, {column: tally.answer() for column, tally in tallies.items()})
            for question, tallies in table.items()
        ]
        return sorted(rows, key=lambda row: (not row[0], *_importance(row[1].values())))


def _importance(answers: Iterable[SurvivalCell]) -> tuple[bool, int]:
    verdicts = {answer.verdict for answer in answers}
    return len(verdicts - {"not-applicable"}) < 2, WORST_FIRST.index(worst(verdicts))


def _count(table: _Table, question: str, column: str, case: ReportedCase) -> None:
    tally = table.setdefault(question, {}).setdefault(column, _CellCounts())
    tally.counts[case.receipt.verdict, case.release] += 1
    tally.first.setdefault(case.receipt.verdict, case.anchor)
    if case.receipt.verdict == "hazard" and not tally.cause:
        tally.cause = next((finding.hazard.cause for finding in case.receipt.findings if finding.hazard), "")
