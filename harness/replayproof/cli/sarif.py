"""What a command hands to CI: the file of `--sarif`, and a GitHub job's summary."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from replayproof.commands.audit import Audit
    from replayproof.commands.check import CheckRun
    from replayproof.commands.explore import ExploreRun
    from replayproof.model.finding import Finding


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
    from replayproof.report.check.page import headline

    sentence = headline(run.summary, run.manifest)[1]
    errors = (run.summary.errors or [sentence]) if run.exit_code() == 3 else []
    _publish(file, "check", sentence, run.findings, graph, errors)


def write_exploration(file: Path | None, run: ExploreRun) -> None:
    """Each finding stands on the line where its script decides."""
    from replayproof.report.exploration_page import headline

    sentence = headline(run.summary, run.manifest)[1]
    errors = run.summary.errors or ([sentence] if run.exit_code() == 3 else [])
    _publish(file, "explore", sentence, run.findings, run.path, errors)


def write_audit(file: Path | None, audit: Audit, graph: str) -> None:
    """Threads' ids and values stay out of what is uploaded."""
    from msgspec.structs import replace

    from replayproof.report.audit.page import doubts, headline
    from replayproof.report.wording import counted

    findings = [
        replace(finding, summary=f"{counted(finding.count, 'stored thread')}: {finding.summary}")
        for finding in audit.findings
        if finding.verdict != "unknown"
    ]
    _publish(file, "audit", headline(audit.summary)[1], findings, graph, doubts(audit.summary))


def _publish(
    file: Path | None,
    command: str,
    sentence: str,
    findings: Sequence[Finding],
    place: Path | str,
    errors: Sequence[str],
) -> None:
    """The findings' paths start at the folder `place`, or at the project of that GRAPH."""
    from replayproof.apps.project import graph_names, locate
    from replayproof.report.job_summary import job_summary
    from replayproof.report.sarif import write_sarif

    if file:
        folder = place if isinstance(place, Path) else locate(graph_names(place)[0]).root
        write_sarif(file, command, findings, folder, errors)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as opened:
            opened.write(job_summary(command, sentence, findings, errors))
