"""One case as HTML. Each distinct graph is drawn once, and cases refer to the drawing."""

import functools
from typing import IO

import msgspec

from replayproof.model.digests import sha256
from replayproof.model.receipt import GraphShape
from replayproof.model.verdicts import Finding
from replayproof.report.cases import ReportedCase
from replayproof.report.drawing.as_svg import Figure, figure
from replayproof.report.overview import hazards_of
from replayproof.report.pages import templates
from replayproof.report.timeline import timeline

# Past this many checks, those that hold are folded away so that the others can be seen.
_MOST_CHECKS_IN_ONE_TABLE = 30
_MOST_OUTPUTS = 4


class CaseDetails:
    def __init__(self, out: IO[str], *, name_releases: bool) -> None:
        self._out = out
        self._name_releases = name_releases
        self._macros = vars(templates().get_template("case.html").module)
        # A scenario mostly does and finds the same on each store, and rendering is most of a report's cost.
        self._steps = functools.lru_cache(256)(self._macros["steps_of"])
        self._checks = functools.lru_cache(4)(self._render_checks)
        self.figures: dict[str, Figure] = {}
        """By their id in the page."""

    def add(self, case: ReportedCase) -> None:
        receipt = case.receipt
        graph_id = self._draw(receipt.run.graph) if receipt.run.graph else ""
        told = timeline(receipt.run)
        html = self._macros["case_details"](
            case=case,
            name_release=self._name_releases,
            checks=self._checks(msgspec.json.encode(receipt.findings)),
            timeline=told,
            turns=[(turn, self._steps(tuple(turn.steps))) for turn in told.turns],
            outputs=[process for process in receipt.run.processes if process.output][-_MOST_OUTPUTS:],
            graph_id=graph_id,
            graph=self.figures.get(graph_id),
        )
        self._out.write(html)

    def _render_checks(self, findings_json: bytes) -> object:
        findings = msgspec.json.decode(findings_json, type=list[Finding])
        shown, folded = findings, []
        if len(findings) > _MOST_CHECKS_IN_ONE_TABLE:
            folded = [finding for finding in findings if finding.verdict == "holds"]
            shown = [finding for finding in findings if finding.verdict != "holds"]
        return self._macros["checks_of"](shown, folded, hazards_of(findings))

    def _draw(self, shape: GraphShape) -> str:
        graph_id = f"graph-{sha256(msgspec.json.encode(shape))[:16]}"
        if graph_id not in self.figures:
            self.figures[graph_id] = figure(shape)
        return graph_id
