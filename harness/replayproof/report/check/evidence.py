"""What a check's pages show beside its words: each finding's story and graph, and commands that play it."""

import itertools
from dataclasses import dataclass

from replayproof.model.check import AppFinding, CheckSummary, plan_prefix
from replayproof.model.receipt import GraphShape, Receipt
from replayproof.receipts import SavedRun
from replayproof.report.check.saved_plays import history_file, saved_plays
from replayproof.report.check.steps import steps_of
from replayproof.report.check.story import Beat, story_of
from replayproof.report.drawing.as_svg import Figure, figure
from replayproof.report.drawing.names import node_names
from replayproof.report.pages import templates
from replayproof.report.run.case_details import Extra
from replayproof.report.run.cases import ReportedCase


@dataclass(frozen=True)
class FindingProof:
    receipt: Receipt
    file: str
    history: str
    story: list[Beat]
    graph: Figure | None


class CheckEvidence:
    def __init__(self, run: SavedRun, summary: CheckSummary) -> None:
        self._run, self._summary = run, summary
        self._entries = {entry.case: entry for entry in run.manifest.receipts}
        self._macros = vars(templates().get_template("check_parts.html").module)

    def proof(self, finding: AppFinding) -> FindingProof | None:
        """From the case that played its shortest plan."""
        for case in (case for case in finding.cases if case in self._entries):
            if story := self._story(case, finding):
                receipt = self._run.receipt(self._entries[case])
                graph = _marked(receipt.run.graph, finding.node) if receipt.run.graph else None
                return FindingProof(receipt, self._entries[case].file, history_file(case), story, graph)
        return None

    def extra(self, case: ReportedCase) -> Extra:
        """A case plays many plans. It tells one that a finding names, or else its last."""
        receipt = case.receipt
        prefix = plan_prefix(receipt.inputs.scenario, receipt.inputs.parameters)
        again = self._macros["play_command"](self._summary, prefix)
        findings = [finding for finding in self._summary.findings if receipt.case in finding.cases]
        named = ((finding.plan, self._story(receipt.case, finding)) for finding in findings)
        last = (
            (plan, story_of(history, findings[0].where if findings else ""))
            for plan, history in saved_plays(self._run, receipt.case, None)
        )
        for plan, story in itertools.chain(named, last):
            if story:
                file = case.links.path(history_file(receipt.case))
                return Extra(again=again, story=self._macros["case_story"](story, plan, file))
        return Extra(again=again)

    def _story(self, case: str, finding: AppFinding) -> list[Beat] | None:
        """Short ids in older runs may name several plans. No story is better than another plan's."""
        plays = [history for _, history in saved_plays(self._run, case, finding.plan)]
        if len(plays) > 1:
            plays = [history for history in plays if steps_of(history) == finding.steps] or plays
        stories = [story_of(history, finding.where) for history in plays]
        outlines = {tuple((beat.kind, beat.text) for beat in story) for story in stories}
        return stories[0] if len(outlines) == 1 else None


def _marked(shape: GraphShape, node: str) -> Figure:
    """A node of a subgraph that is not drawn is shown by the node around it."""
    names, path = set(node_names(shape)), node.split("/")
    around = (":".join(path[:depth]) for depth in range(len(path), 0, -1))
    return figure(shape, [name for name in around if name in names][:1])
