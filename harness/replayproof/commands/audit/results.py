"""An audit that has ended, as its caller gets it."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

import msgspec

from replayproof.model.audit import THREADS_FOLDER, Summary, Thread
from replayproof.receipts import SavedRun, open_run
from replayproof.report.audit_page import headline


@dataclasses.dataclass(frozen=True)
class Audit:
    path: Path
    summary: Summary
    report: Path

    def threads(self) -> Iterator[Thread]:
        """Every thread that was judged, in order of id."""
        return saved_threads(open_run(self.path))

    def exit_code(self, *, fail_on_warning: bool = False) -> int:
        counts, rehearsal = self.summary.counts, self.summary.rehearsal
        if rehearsal and rehearsal.inconclusive:
            return 3
        return 1 if counts["blocked"] or (fail_on_warning and headline(self.summary)[0] == "hazard") else 0


def saved_threads(run: SavedRun) -> Iterator[Thread]:
    for name in sorted(run.manifest.files):
        if name.startswith(THREADS_FOLDER):
            yield from msgspec.json.decode(run.read(name), type=list[Thread])
