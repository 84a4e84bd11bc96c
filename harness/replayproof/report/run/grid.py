"""Scenarios by store or, with several environments, by release; and which rows differ."""

import collections
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from replayproof.model.behaviour import behaviour
from replayproof.model.verdicts import Verdict
from replayproof.report.run.cases import ReportedCase, places
from replayproof.report.wording import store_label

_FIRST_TOPIC = "core"


@dataclass(frozen=True, slots=True)
class GridEntry:
    anchor: str
    verdict: Verdict
    behaviour: bytes
    """Equal for two cases that behaved the same."""
    story: str
    """The hash of the story's file."""


@dataclass(frozen=True)
class GridRow:
    topic: str
    scenario: str
    parameters: str
    store: str
    """Empty where stores are the columns."""
    cells: list[list[GridEntry]]
    differs: bool
    letters: dict[bytes, str]
    """Tells behaviours apart where the verdicts alone would not."""

    @property
    def is_edited(self) -> bool:
        return len({entry.story for cell in self.cells for entry in cell}) > 1


class Grid:
    def __init__(self, *, by_release: bool) -> None:
        self.by_release = by_release
        self._rows: dict[tuple[str, str, str, str], dict[str, list[GridEntry]]] = {}
        self._stores_of_column: dict[str, set[str]] = collections.defaultdict(set)
        self._crossing: set[str] = set()

    def add(self, case: ReportedCase) -> None:
        receipt = case.receipt
        store = store_label(receipt.inputs.store)
        column, row_store = (case.release, store) if self.by_release else (store, "")
        row = (receipt.about.topic, receipt.inputs.scenario, case.parameters, row_store)
        cells = self._rows.setdefault(row, {})
        story = sys.intern(receipt.inputs.sources.get(receipt.about.story or "", ""))
        cells.setdefault(sys.intern(column), []).append(
            GridEntry(case.anchor, receipt.verdict, bytes.fromhex(behaviour(receipt.findings))[:16], story)
        )
        self._stores_of_column[column].add(store)
        if len(case.releases) > 1:
            self._crossing.add(column)

    def columns(self, order: list[str]) -> list[str]:
        """Those that have cases, with the ones in `order` first."""
        return [
            name
            for name in dict.fromkeys([*order, *self._stores_of_column])
            if name in self._stores_of_column
        ]

    def rows(self, columns: list[str]) -> Iterator[GridRow]:
        scenarios = places(row[1] for row in self._rows)
        for key in sorted(self._rows, key=lambda row: (row[0] != _FIRST_TOPIC, row[0], scenarios[row[1]])):
            cells = self._rows[key]
            entries = [entry for column in columns for entry in cells.get(column, [])]
            differs = self._differs(cells, entries, store=key[3])
            yield GridRow(*key, [cells.get(column, []) for column in columns], differs, _letters(entries))

    def _differs(self, cells: dict[str, list[GridEntry]], entries: list[GridEntry], store: str) -> bool:
        # An error shows nothing, so it is never "the same".
        if any(entry.verdict == "error" for entry in entries):
            return True
        if not self.by_release:
            return len({entry.behaviour for entry in entries if entry.verdict != "not-applicable"}) > 1
        expected = {name for name, stores in self._stores_of_column.items() if store in stores}
        return bool(expected - self._crossing - set(cells)) or len({e.behaviour for e in entries}) > 1


def _letters(entries: list[GridEntry]) -> dict[bytes, str]:
    judged = {entry.behaviour: entry.verdict for entry in entries if entry.verdict != "not-applicable"}
    if len(judged) == len(set(judged.values())):
        return {}
    return {seen: chr(ord("a") + at) if at < 26 else str(at) for at, seen in enumerate(judged)}
