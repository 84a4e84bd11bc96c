"""What survives on which store or release: the worst verdict for each headline question."""

import collections
from collections.abc import Iterable
from dataclasses import dataclass, field

from replayproof.model.harms import Harm
from replayproof.model.receipt import NO_STORE, Receipt
from replayproof.model.verdicts import Verdict
from replayproof.report.run.cases import ReportedCase
from replayproof.report.run.root_causes import keys_of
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
    not_run: int
    """Cases of the row that ran in another column, and not in this one."""


@dataclass(frozen=True)
class SurvivalRow:
    question: str
    """Empty for the scenarios that have no headline."""
    cells: dict[str, SurvivalCell]
    root_causes: set[Harm | str]
    is_selection: bool
    """Scenarios that could break this row may not have run."""

    def holds_in_part(self, cell: SurvivalCell) -> bool:
        return cell.verdict == "holds" and bool(cell.unanswered or cell.not_run or self.is_selection)


@dataclass
class _CellCounts:
    counts: collections.Counter[tuple[Verdict, str]] = field(default_factory=collections.Counter)
    first: dict[Verdict, str] = field(default_factory=dict)
    unanswered: int = 0
    ran: set[tuple[str, str]] = field(default_factory=set)
    """Each scenario with its parameters."""

    def answer(self, expected: set[tuple[str, str]]) -> SurvivalCell:
        verdict = worst(self.first)
        answering = {key: n for key, n in self.counts.items() if key[0] != "not-applicable"}
        releases = {release: n for (seen, release), n in answering.items() if seen == verdict}
        everywhere = len(releases) == len({release for _, release in answering})
        only_on = [] if everywhere else list(releases)
        cases, of = sum(releases.values()), sum(answering.values())
        not_run = len(expected - self.ran)
        return SurvivalCell(verdict, self.first[verdict], cases, of, only_on, self.unanswered, not_run)


@dataclass
class _RowCounts:
    cells: dict[str, _CellCounts] = field(default_factory=dict)
    root_causes: set[Harm | str] = field(default_factory=set)
    asked: dict[bool, set[tuple[str, str]]] = field(default_factory=lambda: collections.defaultdict(set))
    """The cases that answer the row in some column, by whether they have a store."""

    def add(self, column: str, case: ReportedCase) -> None:
        receipt, tally = case.receipt, self.cells.setdefault(column, _CellCounts())
        tally.counts[receipt.verdict, case.release] += 1
        tally.first.setdefault(receipt.verdict, case.anchor)
        tally.unanswered += receipt.verdict == "not-applicable" and not _is_about_another_store(receipt)
        self.root_causes |= keys_of(receipt)
        key = receipt.inputs.scenario, case.parameters
        tally.ran.add(key)
        if not _is_about_another_store(receipt):
            self.asked[receipt.inputs.store != NO_STORE].add(key)

    def answers(self, *, by_release: bool) -> dict[str, SurvivalCell]:
        with_store, without = self.asked[True], self.asked[False]
        if by_release:
            return {column: tally.answer(with_store | without) for column, tally in self.cells.items()}
        return {
            column: tally.answer(without if column == store_label(NO_STORE) else with_store)
            for column, tally in self.cells.items()
        }


class Survival:
    """A run without headlines, such as one of a user's own stories, is told by scenario or by topic."""

    def __init__(self, *, by_release: bool, is_selection: bool, is_whole: bool) -> None:
        self.by_release, self._is_selection, self._is_whole = by_release, is_selection, is_whole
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
                counts.answers(by_release=self.by_release),
                counts.root_causes,
                not self._is_whole or (self._is_selection and table is self._by_headline and bool(question)),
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
