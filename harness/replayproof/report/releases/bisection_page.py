"""A bisection's HTML, from its saved run alone."""

import difflib
from pathlib import Path

from packaging.version import Version

from replayproof.model.bisection import BISECTION_JSON, BISECTION_SCHEMA, Bisection
from replayproof.receipts import SavedRun
from replayproof.receipts.layout import CASES_REPORT, HTML_REPORT
from replayproof.report.pages import write_page
from replayproof.report.releases.comparison_outline import rows_by_scenario
from replayproof.report.run.page import write_reports
from replayproof.report.run_links import RunLinks
from replayproof.report.wording import clipped

_MOST_LINES = 200


def render(run: SavedRun, folder: Path) -> Path:
    """Write the page, with every trial in full beside it, and return its path."""
    if BISECTION_JSON not in run.manifest.files:  # It was interrupted.
        return write_reports(run, folder)
    bisection = run.conclusion(BISECTION_JSON, Bisection, BISECTION_SCHEMA)
    write_reports(run, folder, html_name=CASES_REPORT)
    return write_page(
        folder / HTML_REPORT,
        "bisection.html",
        run,
        bisection=bisection,
        versions=sorted([*bisection.tested, *bisection.skipped], key=Version),
        saved=RunLinks.of(run, folder).path(BISECTION_JSON),
        line_diff=_line_diff,
        rows_by_scenario=rows_by_scenario,
        cases_page=CASES_REPORT,
    )


def _line_diff(before: object, after: object) -> str:
    diff = difflib.unified_diff(str(before).split("\n"), str(after).split("\n"), lineterm="")
    lines = list(diff)[2:]  # The first two would name files.
    more = [f"... and {len(lines) - _MOST_LINES:,} more lines"] if len(lines) > _MOST_LINES else []
    return "\n".join([*map(clipped, lines[:_MOST_LINES]), *more])
