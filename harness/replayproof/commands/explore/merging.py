"""Joins the shards of one search."""

from pathlib import Path

from msgspec.structs import replace

from replayproof.commands.explore.findings import findings_of
from replayproof.commands.explore.result import ExploreRun
from replayproof.errors import InputError
from replayproof.model.exploration import EXPLORATION_FILE, EXPLORATION_SCHEMA, Exploration
from replayproof.model.verdicts import Hazard
from replayproof.receipts import RunFolder, open_run, readable_json
from replayproof.report import exploration_page
from replayproof.runner.fleet.merging import joined_manifest, whole_shards


def merge_explorations(*shards: str | Path, out: str | Path | None = None) -> ExploreRun:
    """Refuses shards that are missing, doubled, edited or from another search."""
    runs = whole_shards(shards)
    if runs[0].manifest.kind != "explore":
        raise InputError(f"These are shards of `{runs[0].manifest.kind}`, not of `explore`.")
    parts = [run.conclusion(EXPLORATION_FILE, Exploration, EXPLORATION_SCHEMA) for run in runs]
    accept = sorted({accepted for part in parts for accepted in part.accept})
    found = [finding for part in parts for finding in part.findings]
    shrunk = [case for finding in found for case in finding.shrunk]
    hazards = {
        case.known: Hazard(finding.cause, finding.remedy)
        for finding in found
        for case in finding.shrunk
        if case.known
    }
    summary = replace(
        parts[0],
        cases=max(part.cases for part in parts),
        played=sum(part.played for part in parts),
        findings=findings_of(parts[0].search, shrunk, accept, hazards),
        unconfirmed=[case for part in parts for case in part.unconfirmed],
        errors=list(dict.fromkeys(error for part in parts for error in part.errors)),
        accept=accept,
    )
    folder = RunFolder.create(Path(out) if out else None, "explore")
    folder.add_file(EXPLORATION_FILE, readable_json(summary))
    manifest = joined_manifest(runs, folder, without=(EXPLORATION_FILE,))
    folder.write_manifest(manifest)
    return ExploreRun(
        folder.path, manifest, exploration_page.render(open_run(folder.path), folder.path), summary
    )
