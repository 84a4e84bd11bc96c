"""A comparison's HTML, from its saved run alone."""

from pathlib import Path

from replayproof.model.comparison import COMPARISON_JSON, COMPARISON_SCHEMA, ReleaseComparison
from replayproof.receipts import SavedRun
from replayproof.receipts.layout import CASES_REPORT, HTML_REPORT
from replayproof.report.comparison_outline import gist, headline, label, objections, remarks, sections
from replayproof.report.pages import write_page
from replayproof.report.run_report import write_reports


def render(run: SavedRun, folder: Path) -> Path:
    """Write the side-by-side page, with every case in full beside it, and return its path."""
    manifest = run.manifest
    if COMPARISON_JSON not in manifest.files:  # It was interrupted.
        return write_reports(run, folder)
    comparison = run.conclusion(COMPARISON_JSON, ReleaseComparison, COMPARISON_SCHEMA)
    write_reports(run, folder, html_name=CASES_REPORT, objections=objections(comparison))
    changed = {change.scenario for change in comparison.changes}
    one_case_each = {entry.scenario: entry for entry in manifest.receipts if entry.scenario in changed}
    return write_page(
        folder / HTML_REPORT,
        "comparison.html",
        run,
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
    return objections(run.conclusion(COMPARISON_JSON, ReleaseComparison, COMPARISON_SCHEMA))
