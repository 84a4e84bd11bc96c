"""`--sarif`: the option, and what each command hands to the writer."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from replayproof.commands.audit import Audit
    from replayproof.commands.check import CheckRun
    from replayproof.commands.explore import ExploreRun


def _no_other_file(_context: click.Context, _option: click.Parameter, file: Path | None) -> Path | None:
    """So that `--sarif app.py` costs nobody their app."""
    if file and file.exists() and not (file.is_file() and _is_empty_or_sarif(file)):
        raise click.BadParameter(f"{file} is there already and is no SARIF file, so it is not replaced")
    return file


def _is_empty_or_sarif(file: Path) -> bool:
    import json

    try:
        return not file.stat().st_size or {"version", "runs"} <= json.loads(file.read_bytes()).keys()
    except (ValueError, AttributeError, RecursionError):
        return False


option = click.option(
    "--sarif",
    "sarif_file",
    type=click.Path(path_type=Path, dir_okay=False, writable=True),
    metavar="FILE",
    callback=_no_other_file,
    help="Also write the findings as SARIF, which a pull request shows on their lines.",
)


def write_check(file: Path | None, run: CheckRun, graph: str) -> None:
    if file is None:
        return
    from replayproof.apps.project import graph_names, locate
    from replayproof.report.check.page import headline
    from replayproof.report.sarif import write_sarif

    errors = (run.summary.errors or [headline(run.summary, run.manifest)[1]]) if run.exit_code() == 3 else []
    write_sarif(file, "check", run.findings, locate(graph_names(graph)[0]).root, errors)


def write_exploration(file: Path | None, run: ExploreRun) -> None:
    """Each finding stands on the line where its script decides."""
    if file is None:
        return
    from replayproof.report.exploration_page import headline
    from replayproof.report.sarif import write_sarif

    errors = run.summary.errors or [headline(run.summary, run.manifest)[1]] * (run.exit_code() == 3)
    write_sarif(file, "explore", run.findings, run.path, errors)


def write_audit(file: Path | None, audit: Audit, graph: str) -> None:
    """Threads' ids and values stay out of a file that is uploaded."""
    if file is None:
        return
    import msgspec

    from replayproof.apps.project import graph_names, locate
    from replayproof.report.audit.page import doubts
    from replayproof.report.sarif import write_sarif
    from replayproof.report.wording import counted

    findings = [
        msgspec.structs.replace(
            finding, summary=f"{counted(finding.count, 'stored thread')}: {finding.summary}"
        )
        for finding in audit.findings
        if finding.verdict != "unknown"
    ]
    write_sarif(file, "audit", findings, locate(graph_names(graph)[0]).root, doubts(audit.summary))
