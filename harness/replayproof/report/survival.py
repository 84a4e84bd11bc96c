"""What survives on which store or release: the worst verdict for each headline question."""

import collections
from collections.abc import Iterable
from dataclasses import dataclass, field

from replayproof.model.harms import Harm
from replayproof.model.receipt import Receipt
from replayproof.model.verdicts import Verdict
from replayproof.report.cases import ReportedCase
from replayproof.report.root_causes import keys_of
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
    unanswered: int
    """Cases that could not be tried here, and might have gone badly."""


@dataclass(frozen=True)
class SurvivalRow:
    question: str
    """Empty for the scenarios that have no headline."""
    cells: dict[str, SurvivalCell]
    root_causes: set[Harm | str]
    is_selection: bool
    """Scenarios that could break this row may not have been selected."""

    def holds_in_part(self, cell: SurvivalCell) -> bool:
        return cell.verdict == "holds" and bool(cell.unanswered or self.is_selection)


@dataclass
class _CellCounts:
    counts: collections.Counter[tuple[Verdict, str]] = field(default_factory=collections.Counter)
    first: dict[Verdict, str] = field(default_factory=dict)
    unanswered: int = 0

    def answer(self) -> SurvivalCell:
        verdict = worst(self.first)
        answering = {key: n for key, n in self.counts.items() if key[0] != "not-applicable"}
        releases = {release: n for (seen, release), n in answering.items() if seen == verdict}
        everywhere = len(releases) == len({release for _, release in answering})
        only_on = [] if everywhere else list(releases)
        cases, of = sum(releases.values()), sum(answering.values())
        return SurvivalCell(verdict, self.first[verdict], cases, of, only_on, self.unanswered)


@dataclass
class _RowCounts:
    cells: dict[str, _CellCounts] = field(default_factory=dict)
    root_causes: set[Harm | str] = field(default_factory=set)

    def add(self, column: str, case: ReportedCase) -> None:
        receipt, tally = case.receipt, self.cells.setdefault(column, _CellCounts())
        tally.counts[receipt.verdict, case.release] += 1
        tally.first.setdefault(receipt.verdict, case.anchor)
        tally.unanswered += receipt.verdict == "not-applicable" and not _is_about_another_store(receipt)
        self.root_causes |= keys_of(receipt)


class Survival:
    """A run without headlines, such as one of a user's own stories, is told by scenario or by topic."""

    def __init__(self, *, by_release: bool, is_selection: bool) -> None:
        self.by_release, self._is_selection = by_release, is_selection
        self._by_headline: dict[str, _RowCounts] = collections.defaultdict(_RowCounts)
        self._by_topic: dict[str, _RowCounts] = collections.defaultdict(_RowCounts)
        self._by_scenario: dict[str, _RowCounts] = collections.defaultdict(_RowCounts)

    def add(self, case: ReportedCase) -> None:
        about, scenario = case.receipt.about, case.receipt.inputs.scenario
        column = case.release if self.by_release else store_label(case.receipt.inputs.store)
        self._by_headline[about.headline or ""].add(column, case)
        self._by_topic[about.topic].add(column, case)
        if len(self._by_scenario) <= _MOST_SCENARIOS_BY_NAME:
            self._by_scenario[scenario.replace("_", " ")].add(column, case)

    def answers(self) -> list[SurvivalRow]:
        """First those where the column matters, and last the one for no headline."""
        if any(self._by_headline):
            table = self._by_headline
        elif len(self._by_scenario) <= _MOST_SCENARIOS_BY_NAME:
            table = self._by_scenario
        else:
            table = self._by_topic
        rows = [
            SurvivalRow(
                question,
                {column: tally.answer() for column, tally in counts.cells.items()},
                counts.root_causes,
                self._is_selection and table is self._by_headline and bool(question),
            )
            for question, counts in table.items()
        ]
        return sorted(rows, key=lambda row: (not row.question, *_importance(row.cells.values())))


def _importance(answers: Iterable[SurvivalCell]) -> tuple[bool, int]:
    verdicts = {answer.verdict for answer in answers}
    return len(verdicts - {"not-applicable"}) < 2, WORST_FIRST.index(worst(verdicts))


def _is_about_another_store(receipt: Receipt) -> bool:
    lacks = (each.observed for each in receipt.findings if each.verdict == "not-applicable")
    return any(str(name).startswith("store:") for names in lacks if isinstance(names, list) for name in names)
