"""A comparison's HTML, from its saved run alone."""

from pathlib import Path

from replayproof.model.comparison import COMPARISON_JSON, COMPARISON_SCHEMA, ReleaseComparison
from replayproof.receipts import SavedRun
from replayproof.receipts.layout import CASES_REPORT, HTML_REPORT
from replayproof.report.pages import write_page
from replayproof.report.releases.bisect_commands import bisect_command
from replayproof.report.releases.comparison_outline import (
    gist,
    headline,
    label,
    leading_packages,
    objections,
    remarks,
    sections,
)
from replayproof.report.run.case_details import Extra
from replayproof.report.run.page import write_reports
from replayproof.report.run_links import RunLinks


def render(run: SavedRun, folder: Path) -> Path:
    """Write the side-by-side page, with every case in full beside it, and return its path."""
    manifest = run.manifest
    if COMPARISON_JSON not in manifest.files:  # It was interrupted.
        return write_reports(run, folder)
    comparison = run.conclusion(COMPARISON_JSON, ReleaseComparison, COMPARISON_SCHEMA)
    links, entries = RunLinks.of(run, folder), {entry.case: entry for entry in manifest.receipts}
    receipts = {
        case: run.receipt(entries[case])
        for case in {change.new_case or change.old_case for change in comparison.changes}
        if case in entries
    }
    bisects = {
        change.new_case: command
        for change in comparison.changes
        if change.new_case in receipts
        and (command := bisect_command(comparison, change, receipts[change.new_case], links))
    }
    write_reports(
        run,
        folder,
        html_name=CASES_REPORT,
        objections=objections(comparison),
        extras=lambda case: Extra(bisect=bisects.get(case.receipt.case)),
    )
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
        leading_packages=leading_packages(comparison),
        links=links,
        receipts=receipts,
        files={case: links.path(entries[case].file) for case in receipts},
        bisects=bisects,
        environments={environment.name: environment for environment in manifest.environments},
        cases_page=CASES_REPORT,
    )


def saved_objections(run: SavedRun) -> dict[str, str]:
    """Those of the comparison that a run holds, if it holds one."""
    if COMPARISON_JSON not in run.manifest.files:
        return {}
    return objections(run.conclusion(COMPARISON_JSON, ReleaseComparison, COMPARISON_SCHEMA))
