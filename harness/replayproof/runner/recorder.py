"""Writes receipts as they arrive, and the manifest and reports at the end, however the run ends."""

import fcntl
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from types import TracebackType
from typing import Self

from msgspec.structs import replace

from replayproof import __version__
from replayproof.errors import InputError
from replayproof.model.digests import canonical_digest, run_digest, sha256, source_file
from replayproof.model.manifest import (
    MANIFEST_SCHEMA,
    EnvironmentRecord,
    Manifest,
    ReceiptEntry,
    Shard,
    StoreCost,
    StoreRecord,
)
from replayproof.model.verdicts import count
from replayproof.receipts import RunFolder, open_run
from replayproof.receipts.seal import SEALS
from replayproof.runner.cases import Case
from replayproof.runner.evidence import Evidence, timestamp
from replayproof.runner.meter import Meter
from replayproof.runner.result import Run
from replayproof.runner.workbench import Workbench


def plan_digest(bench: Workbench, cases: Iterable[Case]) -> str:
    """Differs if a case, a pin or a source that is known in advance differs."""
    pins = {name: [lock.requirements_sha256, lock.pins] for name, lock in bench.locks.items()}
    ids, sources = [], {}
    for case in cases:
        ids.append(case.id)
        if (key := f"{case.scenario.name} {case.store_name}") not in sources:
            found = bench.sources.of(case.scenario, case.store)
            sources[key] = sha256(b"".join(sha256(content).encode() for content in found.values()))
    return canonical_digest([pins, sorted(ids), sources])


class Recorder:
    """Ctrl-C ends its block quietly, leaving a run that is marked as partial. Look at `result`."""

    result: Run

    def __init__(
        self,
        folder: RunFolder,
        bench: Workbench,
        cases: Sequence[Case],
        *,
        kind: str = "run",
        selectors: Sequence[str] = (),
        shard: Shard | None = None,
        plan: str | None = None,
        render: bool = True,
    ) -> None:
        self.folder = folder
        self.not_tested: list[str] = []
        self.cost: list[StoreCost] = []
        self._bench = bench
        self._kind = kind
        self._selectors = list(selectors)
        self._shard = shard
        self._plan = plan or plan_digest(bench, cases)
        self._render = render
        self._entries: dict[str, ReceiptEntry] = {}
        self._pythons: dict[str, str] = {}
        self._planned = 0
        self._stores: dict[str, StoreRecord] = {}
        self._started, self._began = timestamp(), time.monotonic()
        self._meter = Meter(bench.options.progress, "cases")
        self.expect(cases)

    def expect(self, cases: Sequence[Case]) -> None:
        """Plan further cases, which only the results of earlier ones could tell."""
        self._planned += len(cases)
        for store in {case.store for case in cases if case.store}:
            factory = store.name if store.factory_file else None
            self._stores.setdefault(
                store.name, StoreRecord(store.name, sorted(store.capabilities or ()), factory)
            )
        order = {name: place for place, name in enumerate(dict.fromkeys(case.store_name for case in cases))}
        self._stores = dict(sorted(self._stores.items(), key=lambda item: order.get(item[0], -1)))

    def record(self, results: Iterable[Evidence]) -> None:
        for result in self.metered(results):
            self.add(result)

    def metered(self, results: Iterable[Evidence]) -> Iterator[Evidence]:
        """For a loop that adds each: shows how many of the planned cases are done."""
        self._meter.show(len(self._entries), self._planned)
        for result in results:
            yield result
            self._meter.show(len(self._entries), self._planned)

    def add(self, result: Evidence) -> ReceiptEntry:
        receipt = result.receipt
        for name, content in result.sources.items():
            self.folder.add_file(source_file(name, receipt.inputs.sources[name]), content)
        self._planned -= result.stands_for - (receipt.case not in self._entries)
        self._entries[receipt.case] = self.folder.add_receipt(receipt)
        self._pythons.update(zip(receipt.run.environments, receipt.run.pythons, strict=False))
        return self._entries[receipt.case]

    def __enter__(self) -> Self:
        self._claim = os.open(self.folder.path, os.O_RDONLY)
        try:
            fcntl.flock(self._claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._claim)
            raise InputError(f"Another replayproof is still writing to {self.folder.path}.") from None
        except OSError:
            pass  # Some network file systems have no locks.
        # Even a run that is killed outright can then be recognised and resumed.
        self._write_manifest(partial=True)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _error: object, _trace: TracebackType | None
    ) -> bool:
        interrupted = kind is not None and issubclass(kind, KeyboardInterrupt)
        try:
            self._meter.close()
            self._drop_unlisted()
            manifest = self._write_manifest(partial=kind is not None or len(self._entries) < self._planned)
        finally:
            os.close(self._claim)
        report = None
        if self._render and (kind is None or interrupted):
            from replayproof.report import write_reports

            report = write_reports(open_run(self.folder.path), self.folder.path)
        self.result = Run(self.folder.path, manifest, report)
        return interrupted

    def _drop_unlisted(self) -> None:
        """Ctrl-C can fall between writing a file and listing it, and a resumed run inherits such files."""
        listed = {*self.folder.files, *(entry.file for entry in self._entries.values())}
        for file in (*self.folder.path.glob("receipts/*"), *self.folder.path.glob("sources/*/*")):
            if file.relative_to(self.folder.path).as_posix() not in listed:
                file.unlink()

    def _as_used(self, record: EnvironmentRecord) -> EnvironmentRecord:
        """A run that is resumed under another Python may have nothing left to run on it."""
        return replace(record, python=self._pythons.get(record.name, record.python))

    def _write_manifest(self, *, partial: bool) -> Manifest:
        environments = self._bench.environments
        for name, lock in self._bench.locks.items():
            self.folder.add_file(environments[name].lock, lock.text.encode())
        entries = [self._entries[case] for case in sorted(self._entries)]
        manifest = Manifest(
            schema=MANIFEST_SCHEMA,
            kind=self._kind,
            digest=run_digest(entry.digest for entry in entries),
            counts=count(entry.verdict for entry in entries),
            partial=partial,
            planned=max(self._planned, len(entries)),
            plan=self._plan,
            shard=self._shard,
            selectors=self._selectors,
            harness=__version__,
            started=self._started,
            seconds=round(time.monotonic() - self._began, 2),
            environments=list(map(self._as_used, environments.values())),
            stores=list((self._stores | self._bench.stores).values()),
            not_tested=self.not_tested,
            cost=self.cost,
            seals=SEALS,
            files=dict(sorted(self.folder.files.items())),
            receipts=entries,
        )
        self.folder.write_manifest(manifest)
        return manifest
