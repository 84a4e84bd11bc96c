"""`replayproof report`"""

import importlib
import sys
from pathlib import Path

import click

from replayproof.cli import options
from replayproof.cli.terminal import note, say_json, say_line

# By kind of run, the module whose `render` draws that command's conclusion.
_OWN_PAGES = {
    "check": "replayproof.report.check.page",
    "compare": "replayproof.report.releases.comparison_page",
    "bisect": "replayproof.report.releases.bisection_page",
    "audit": "replayproof.report.audit.page",
    "migrate": "replayproof.report.audit.migration_page",
    "explore": "replayproof.report.exploration_page",
}


@click.command("report")
@click.argument("paths", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A new or empty folder. Default: the run's own, or a new one for a zip or several runs.",
)
@options.as_json
def command(paths: tuple[Path, ...], out: Path | None, as_json: bool) -> None:
    """Render HTML and JUnit XML again from receipts alone. Several runs share one grid.

    Exits 1, with a warning at the top of the page, if the receipts fail verification.
    """
    from replayproof.receipts import open_run
    from replayproof.receipts.layout import JUNIT_REPORT
    from replayproof.report import folder_for, write_reports
    from replayproof.verify import result_problems

    runs = [open_run(path) for path in paths]
    problems = [
        f"run {number}: {problem}" if len(runs) > 1 else problem
        for number, run in enumerate(runs, 1)
        for problem in result_problems(run)
    ]
    folder, own_page = folder_for(runs, out), _OWN_PAGES.get(runs[0].manifest.kind)
    if own_page and len(runs) == 1 and not problems:
        html = importlib.import_module(own_page).render(runs[0], folder)
    else:
        html = write_reports(runs[0], folder, others=runs[1:], problems=problems)
    for problem in problems:
        note(problem)
    if problems:
        note("The receipts fail verification, and the report says so.")
    if as_json:
        say_json({"report": str(html), "junit": str(html.with_name(JUNIT_REPORT)), "problems": problems})
    else:
        say_line(f"Report: {html}")
    sys.exit(1 if problems else 0)
