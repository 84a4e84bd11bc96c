"""What a check's pages show beside its words: each finding's story and graph, and commands that play it."""

from dataclasses import dataclass

from replayproof.model.check import AppFinding, CheckSummary, plan_prefix
from replayproof.model.receipt import GraphShape, Receipt
from replayproof.receipts import SavedRun
from replayproof.report.case_details import Extra
from replayproof.report.cases import ReportedCase
from replayproof.report.check_story import Beat, story_of
from replayproof.report.drawing.as_svg import Figure, figure
from replayproof.report.drawing.names import node_names
from replayproof.report.pages import templates
from replayproof.report.saved_plays import history_file, saved_plays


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
        for case in (each for each in finding.cases if each in self._entries):
            for _, history in saved_plays(self._run, case, finding.plan):
                receipt = self._run.receipt(self._entries[case])
                graph = _marked(receipt.run.graph, finding.node) if receipt.run.graph else None
                story = story_of(history, finding.where)
                return FindingProof(receipt, self._entries[case].file, history_file(case), story, graph)
        return None

    def extra(self, case: ReportedCase) -> Extra:
        """A case plays many plans. It tells one that a finding names, or else its last."""
        receipt = case.receipt
        prefix = plan_prefix(receipt.inputs.scenario, receipt.inputs.parameters)
        findings = [each for each in self._summary.findings if receipt.case in each.cases]
        named = next((each.plan for each in findings if each.plan.startswith(prefix)), None)
        again = self._macros["play_command"](self._summary, prefix)
        for plan, history in saved_plays(self._run, receipt.case, named):
            story = story_of(history, findings[0].where if findings else "")
            file = case.links.path(history_file(receipt.case))
            return Extra(again=again, story=self._macros["case_story"](story, plan, file))
        return Extra(again=again)


def _marked(shape: GraphShape, node: str) -> Figure:
    """A node of a subgraph that is not drawn is shown by the node around it."""
    names, path = set(node_names(shape)), node.split("/")
    around = (":".join(path[:depth]) for depth in range(len(path), 0, -1))
    return figure(shape, [each for each in around if each in names][:1])
