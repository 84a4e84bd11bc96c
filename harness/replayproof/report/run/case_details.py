"""One case as HTML. Each distinct graph is drawn once, and cases refer to the drawing."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from replayproof.model.digests import sha256
from replayproof.model.harms import Harm
from replayproof.model.receipt import GraphShape
from replayproof.model.verdicts import Judgement
from replayproof.report.drawing.as_svg import Figure, figure
from replayproof.report.pages import templates
from replayproof.report.run.case_list import CaseList
from replayproof.report.run.cases import ReportedCase
from replayproof.report.run.root_causes import hazards_of
from replayproof.report.run.timeline import timeline
from replayproof.report.run_links import Command

# Past this many checks, those that hold are folded away so that the others can be seen.
_MOST_CHECKS_IN_ONE_TABLE = 30
_MOST_OUTPUTS = 4


@dataclass(frozen=True)
class Extra:
    """What a command's conclusion adds to a case."""

    bisect: Command | None = None
    again: str = ""
    """Markup of a command that reproduces it, where its receipt cannot be rerun."""
    story: str = ""
    """Markup that takes the place of its timeline."""


CaseExtras = Callable[[ReportedCase], Extra]


def no_extras(_: ReportedCase) -> Extra:
    return Extra()


class CaseDetails:
    def __init__(self, out: CaseList, *, name_releases: bool, extras: CaseExtras) -> None:
        self._extras = extras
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
        inside = self._macros["case_inside"](
            case=case,
            **vars(self._extras(case)),
            checks=self._checks(msgspec.json.encode([receipt.findings, receipt.about.harms])),
            timeline=told,
            turns=[(turn, self._steps(tuple(turn.steps))) for turn in told.turns],
            outputs=[process for process in receipt.run.processes if process.output][-_MOST_OUTPUTS:],
            graph_id=graph_id,
            graph=self.figures.get(graph_id),
        )
        self._out.add(self._macros["case_head"](case, self._name_releases), inside)

    def _render_checks(self, findings_json: bytes) -> object:
        findings, harms = msgspec.json.decode(findings_json, type=tuple[list[Judgement], dict[str, Harm]])
        shown, folded = findings, []
        if len(findings) > _MOST_CHECKS_IN_ONE_TABLE:
            folded = [finding for finding in findings if finding.verdict == "holds"]
            shown = [finding for finding in findings if finding.verdict != "holds"]
        return self._macros["checks_of"](shown, folded, hazards_of(findings), harms)

    def _draw(self, shape: GraphShape) -> str:
        graph_id = f"graph-{sha256(msgspec.json.encode(shape))[:16]}"
        if graph_id not in self.figures:
            self.figures[graph_id] = figure(shape)
        return graph_id
