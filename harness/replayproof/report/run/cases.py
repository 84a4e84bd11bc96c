"""The cases of one or several runs, read one at a time and named so that none is confused with another."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from replayproof.errors import InputError
from replayproof.model.digests import sha256
from replayproof.model.manifest import EnvironmentRecord, Manifest, ReceiptEntry
from replayproof.model.receipt import NO_STORE, Receipt
from replayproof.receipts import SavedRun, read_receipt
from replayproof.receipts.documents import NewerFormatError
from replayproof.report.run_links import Command, RunLinks
from replayproof.report.wording import parameters_label

_DIGITS = re.compile("[0-9]+")


@dataclass(frozen=True)
class ReportedCase:
    receipt: Receipt
    links: RunLinks
    file: str
    anchor: str
    releases: tuple[str, ...]
    """The label of its environment, or of both if it crosses from one to another."""

    @property
    def release(self) -> str:
        return " → ".join(self.releases)

    @property
    def parameters(self) -> str:
        return parameters_label(self.receipt.inputs.parameters)

    @property
    def rerun(self) -> Command | None:
        return self.links.rerun(self.receipt)

    @property
    def variant(self) -> str:
        switch_at = self.receipt.inputs.schedule.switch_at
        switch = "" if switch_at is None else f"switch after process {switch_at}"
        return ", ".join(filter(None, [self.parameters, switch]))


class ReportedRuns:
    """The runs behind a report in `folder`."""

    def __init__(self, runs: Sequence[SavedRun], folder: Path, problems: Sequence[str] = ()) -> None:
        self.runs = runs
        self.links = [RunLinks.of(run, folder, number) for number, run in enumerate(runs, 1)]
        self.problems = list(problems)
        """Why the report cannot be trusted; complete once `cases` has been read to its end."""
        self._already_verified = bool(problems)
        self.environments: dict[str, EnvironmentRecord] = {}
        """By label. Runs share a label where the name, the Python and the pins agree."""
        self._stores: dict[str, set[str]] = {}
        self._labels = [
            {record.name: self._label(record, number) for record in run.manifest.environments}
            for number, run in enumerate(runs, 1)
        ]

    def cases(self) -> Iterator[ReportedCase]:
        for number, (run, labels) in enumerate(zip(self.runs, self._labels, strict=True), 1):
            prefix = f"run{number}-" if len(self.runs) > 1 else "case-"
            for entry in _in_reading_order(run.manifest):
                try:
                    content = run.read(entry.file)
                    receipt = read_receipt(content, run.where(entry.file))
                except NewerFormatError:
                    raise
                except InputError as error:
                    self._distrust(str(error).removeprefix(run.where("")))
                    continue
                if sha256(content) != entry.sha256:
                    self._distrust(f"{entry.file}: edited since the run")
                releases = tuple(labels.get(name, name) for name in receipt.run.environments)
                links = self.links[number - 1]
                yield ReportedCase(receipt, links, entry.file, prefix + receipt.case, releases)

    def _distrust(self, problem: str) -> None:
        if not self._already_verified:
            self.problems.append(problem)

    def _label(self, record: EnvironmentRecord, run_number: int) -> str:
        stores = {entry.store for entry in self.runs[run_number - 1].manifest.receipts} - {NO_STORE}
        label = next((label for label in self.environments if self._is_alike(label, record, stores)), None)
        if label is None:
            label = f"{record.name} (run {run_number})" if record.name in self.environments else record.name
        if label not in self.environments or len(record.pins) > len(self.environments[label].pins):
            self.environments[label] = record
        self._stores.setdefault(label, set()).update(stores)
        return label

    def _is_alike(self, label: str, record: EnvironmentRecord, stores: set[str]) -> bool:
        known = self.environments[label]
        if (known.name, known.python, known.error) != (record.name, record.python, record.error):
            return False
        # A run on PostgreSQL adds its driver to the lock, and is still the same release on another store.
        fewer, more = sorted((known.pins, record.pins), key=len)
        return fewer == more or (fewer.items() < more.items() and stores.isdisjoint(self._stores[label]))


def _in_reading_order(manifest: Manifest) -> list[ReceiptEntry]:
    """A manifest sorts by file name, which ends in a hash."""
    scenarios = places(entry.scenario for entry in manifest.receipts)
    stores = places(store.name for store in manifest.stores)
    releases = places(environment.name for environment in manifest.environments)

    def place(entry: ReceiptEntry) -> tuple[int, str, int, int, tuple[int, ...]]:
        padded = _DIGITS.sub(lambda digits: digits[0].zfill(12), repr(entry.parameters))
        used = tuple(releases.get(name, 0) for name in entry.environments)
        return scenarios[entry.scenario], padded, stores.get(entry.store, 0), len(used), used

    return sorted(manifest.receipts, key=place)


def places(names: Iterable[str]) -> dict[str, int]:
    return {name: at for at, name in enumerate(dict.fromkeys(names))}
