"""A search's page and its JUnit file, drawn from its saved run alone."""

from pathlib import Path

from replayproof.model.exploration import EXPLORATION_FILE, EXPLORATION_SCHEMA, Exploration, ExploreFinding
from replayproof.model.manifest import Manifest
from replayproof.model.verdicts import Verdict
from replayproof.receipts import SavedRun
from replayproof.receipts.layout import HTML_REPORT
from replayproof.report.junit import junit_of
from replayproof.report.pages import write_page
from replayproof.report.run.page import write_reports
from replayproof.report.run_links import RunLinks
from replayproof.report.wording import cause_and_remedy, counted, tallied


def render(run: SavedRun, folder: Path) -> Path:
    if EXPLORATION_FILE not in run.manifest.files:  # It was killed.
        return write_reports(run, folder)
    summary, manifest = run.conclusion(EXPLORATION_FILE, Exploration, EXPLORATION_SCHEMA), run.manifest
    links = RunLinks.of(run, folder)
    links.unpack(folder)
    _write_junit(summary, run, folder)
    verdict, sentence = headline(summary, manifest)
    return write_page(
        folder / HTML_REPORT,
        "exploration.html",
        run,
        summary=summary,
        manifest=manifest,
        verdict=verdict,
        sentence=sentence,
        label=label,
        links=links,
        scripts={finding.script: run.read(finding.script).decode() for finding in summary.findings},
    )


def label(finding: ExploreFinding) -> str:
    return "accepted" if finding.accepted else "known" if finding.known else "new"


def headline(summary: Exploration, manifest: Manifest) -> tuple[Verdict, str]:
    """It says "No fault" only if no receipt stands against that."""
    labels = [*map(label, summary.findings), *("unconfirmed" for _ in summary.unconfirmed)]
    names = {
        "new": "new fault",
        "known": "known hazard",
        "accepted": "accepted fault",
        "unconfirmed": "unconfirmed fault",
    }
    found = tallied(labels, names) or ("Suspected faults" if manifest.counts["violated"] else "No fault")
    played = counted(summary.played, "generated graph" if summary.search == "graphs" else "call sequence")
    sentence = f"{found} in {played}" if summary.played or labels else found
    if not (summary.played or labels or manifest.counts["violated"]):
        sentence = "Nothing was judged"
    if summary.errors or manifest.partial:
        return "violated" if "new" in labels else "error", f"The search is not whole. {sentence} so far"
    if "new" in labels:
        return "violated", sentence
    if not summary.played:
        return "not-applicable" if manifest.shard else "error", sentence
    return "hazard" if {"known", "unconfirmed"} & {*labels} else "holds", sentence


def told(finding: ExploreFinding) -> list[str]:
    """All that follows a finding's first line."""
    known = [f"Known: the catalogue's {finding.known} shows it."] if finding.known else []
    return [*cause_and_remedy(finding), *known]


def _write_junit(summary: Exploration, run: SavedRun, folder: Path) -> None:
    manifest = run.manifest
    group = f"explore {summary.search}"
    with junit_of(run, folder) as junit:
        for finding in summary.findings:
            lines = [f"{label(finding)}: {finding.summary}", *told(finding), f"Script: {finding.script}"]
            junit.add_finding(group, finding, lines)
        junit.add_errors(group, "every case can be judged", summary.errors, is_partial=manifest.partial)
        junit.add_test(group, f"seed {summary.seed}", "system-out", headline(summary, manifest)[1])
