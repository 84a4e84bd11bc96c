"""An audit that has ended, as its caller gets it."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from replayproof.model.audit import THREADS_FOLDER, AuditFinding, Summary, Thread
from replayproof.model.verdicts import Verdict
from replayproof.receipts import RunFolder, SavedRun, open_run
from replayproof.report.audit.page import headline

_PAGE = 500


@dataclasses.dataclass(frozen=True)
class Audit:
    path: Path
    summary: Summary
    report: Path

    @property
    def findings(self) -> list[AuditFinding]:
        return self.summary.findings

    def threads(self) -> Iterator[Thread]:
        """Every thread that was judged, in order of id."""
        return saved_threads(open_run(self.path))

    def headline(self) -> tuple[Verdict, str]:
        return headline(self.summary)

    def exit_code(self, *, fail_on_warning: bool = False) -> int:
        verdict, _ = self.headline()
        return {"violated": 1, "error": 3, "hazard": int(fail_on_warning)}.get(verdict, 0)


def save_threads(folder: RunFolder, threads: Iterable[Thread], pages: int) -> int:
    """After so many pages. Returns how many there are then."""
    remaining = iter(threads)
    while page := list(itertools.islice(remaining, _PAGE)):
        pages += 1
        folder.add_file(f"{THREADS_FOLDER}{pages:06}.json", msgspec.json.encode(page))
    return pages


def saved_threads(run: SavedRun, kind: Any = Thread) -> Iterator[Any]:
    for name in sorted(run.manifest.files):
        if name.startswith(THREADS_FOLDER):
            yield from msgspec.json.decode(run.read(name), type=list[kind])
