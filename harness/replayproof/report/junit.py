"""JUnit XML, written one test case at a time.

A hazard passes, with its cause and remedy as output. A run that is partial, empty or fails
verification gets an error of its own, since CI would otherwise show only green cases.
"""

import collections
import contextlib
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Literal
from xml.etree.ElementTree import Element, SubElement, tostring

from replayproof.model.finding import Finding, any_fails
from replayproof.model.verdicts import Judgement
from replayproof.receipts import SavedRun
from replayproof.receipts.layout import JUNIT_REPORT
from replayproof.receipts.seal import write_sealed
from replayproof.report.drawing.names import printable
from replayproof.report.run.cases import ReportedCase
from replayproof.report.run.spool import replay, spool
from replayproof.report.wording import check_label, clipped, wanted_and_observed

_RESULTS = {"violated": "failure", "error": "error", "not-applicable": "skipped", "hazard": "system-out"}
_LONGEST_TEXT = 20_000


class JUnit:
    def __init__(self, spool: IO[str]) -> None:
        self._spool = spool
        self._tags: collections.Counter[str] = collections.Counter()

    def add(self, case: ReportedCase) -> None:
        receipt = case.receipt
        where = ", ".join(filter(None, [receipt.inputs.store, case.release, case.variant]))
        test = Element(
            "testcase",
            classname=receipt.about.topic,
            name=f"{receipt.inputs.scenario}[{where}]",
            time=f"{receipt.run.seconds:.3f}",
        )
        if tag := _RESULTS.get(receipt.verdict):
            # What decided the verdict comes first, and is the message.
            faults = [finding for finding in receipt.findings if finding.verdict != "holds"]
            faults.sort(key=lambda finding: finding.verdict != receipt.verdict)
            lines = [*map(_told, faults), receipt.run.error or "", f"Receipt: {case.file}"]
            result = SubElement(test, tag)
            result.text = clipped("\n".join(filter(None, lines)), _LONGEST_TEXT)
            if tag != "system-out":
                result.set("message", result.text.partition("\n")[0])
        self._write(test)

    def add_test(
        self,
        group: str,
        name: str,
        tag: Literal["error", "failure", "system-out"] | None = None,
        text: str = "",
    ) -> None:
        test = Element("testcase", classname=group, name=name, time="0")
        if tag:
            message = {} if tag == "system-out" else {"message": clipped(text.partition("\n")[0])}
            SubElement(test, tag, message).text = clipped(text, _LONGEST_TEXT)
        self._write(test)

    def add_finding(self, group: str, finding: Finding, lines: Iterable[str]) -> None:
        """One test, however many cases show the fault, since it is still one thing to mend."""
        tag: Literal["failure", "system-out"] = "failure" if any_fails([finding]) else "system-out"
        self.add_test(group, f"{finding.code}[{finding.id}]", tag, "\n".join(lines))

    def add_errors(self, group: str, name: str, errors: Iterable[str], *, is_partial: bool) -> None:
        for error in errors:
            self.add_test(group, name, "error", error)
        if is_partial:
            self.add_test(group, "the run is whole", "error", "It stopped before all cases had run.")

    def write(self, path: Path, *runs: SavedRun) -> None:
        tags, seconds = self._tags, sum(run.manifest.seconds for run in runs)
        totals = f'tests="{tags["testcase"]}" failures="{tags["failure"]}" errors="{tags["error"]}"'
        totals += f' time="{seconds:.3f}"'
        head = (
            '<?xml version="1.0" encoding="utf-8"?>\n'
            f'<testsuites {totals}>\n<testsuite name="replayproof" {totals} skipped="{tags["skipped"]}">\n'
        )
        pieces = itertools.chain([head], replay(self._spool), ["</testsuite>\n</testsuites>"])
        write_sealed(path, (piece.encode() for piece in pieces), runs)

    def _write(self, test: Element) -> None:
        self._tags.update(element.tag for element in test.iter())
        self._spool.write(printable(tostring(test, encoding="unicode")) + "\n")


@contextlib.contextmanager
def junit_of(run: SavedRun, folder: Path) -> Iterator[JUnit]:
    """The run's junit.xml is written when the block ends."""
    with spool(folder) as tests:
        junit = JUnit(tests)
        yield junit
        junit.write(folder / JUNIT_REPORT, run)


def _told(finding: Judgement) -> str:
    want, observed = wanted_and_observed(finding)
    point = f" (killed at {finding.point})" if finding.point else ""
    line = f"{finding.verdict}: {check_label(finding)}{point}: wanted {want}, observed {observed}"
    hazard = finding.hazard
    return f"{line}\n  Cause: {hazard.cause}\n  Remedy: {hazard.remedy}" if hazard else line
