"""A comparison's HTML, from its saved run alone."""

from pathlib import Path

from replayproof.commands.compare.comparison import COMPARISON_SCHEMA, Comparison
from replayproof.commands.compare.outline import gist, headline, label, objections, remarks, sections
from replayproof.receipts import SavedRun
from replayproof.receipts.layout import CASES_REPORT, HTML_REPORT
from replayproof.report import write_page, write_reports

COMPARISON_JSON = "comparison.json"
COMPARISON_MARKDOWN = "comparison.md"


def render(run: SavedRun, folder: Path) -> Path:
    """Write the side-by-side page, with every case in full beside it, and return its path."""
    manifest = run.manifest
    if COMPARISON_JSON not in manifest.files:  # It was interrupted.
        return write_reports(run, folder)
    comparison = run.conclusion(COMPARISON_JSON, Comparison, COMPARISON_SCHEMA)
    write_reports(run, folder, html_name=CASES_REPORT, objections=objections(comparison))
    changed = {change.scenario for change in comparison.changes}
    one_case_each = {entry.scenario: entry for entry in manifest.receipts if entry.scenario in changed}
    return write_page(
        folder / HTML_REPORT,
        "replayproof.commands.compare",
        "comparison.html",
        manifest.digest,
        comparison=comparison,
        headline=headline(comparison),
        labels=(label(comparison.old), label(comparison.new)),
        gist=gist,
        remarks=remarks(comparison),
        sections=sections(comparison),
        descriptions={name: run.receipt(entry).about.description for name, entry in one_case_each.items()},
        environments={environment.name: environment for environment in manifest.environments},
        cases_page=CASES_REPORT,
    )


def saved_objections(run: SavedRun) -> dict[str, str]:
    """Those of the comparison that a run holds, if it holds one."""
    if COMPARISON_JSON not in run.manifest.files:
        return {}
    return objections(run.conclusion(COMPARISON_JSON, Comparison, COMPARISON_SCHEMA))
