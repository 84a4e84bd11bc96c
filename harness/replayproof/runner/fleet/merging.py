"""Joins the shards of one run."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from replayproof.errors import InputError
from replayproof.model.digests import run_digest
from replayproof.model.manifest import Manifest
from replayproof.model.verdicts import count
from replayproof.receipts import RunFolder, SavedRun, open_run
from replayproof.report import write_reports
from replayproof.runner import Run
from replayproof.verify import verify


def merge(*shards: str | Path, out: str | Path | None = None) -> Run:
    """Refuses shards that are missing, doubled, partial, edited or from another run."""
    runs = whole_shards(shards)
    if runs[0].manifest.kind == "audit":
        raise InputError("These are shards of an audit, which `merge_audits` joins.")
    if runs[0].manifest.kind == "explore":
        raise InputError("These are shards of a search, which `merge_explorations` joins.")
    folder = RunFolder.create(Path(out) if out else None)
    manifest = joined_manifest(runs, folder)
    folder.write_manifest(manifest)
    return Run(folder.path, manifest, write_reports(open_run(folder.path), folder.path))


def whole_shards(shards: Sequence[str | Path]) -> list[SavedRun]:
    runs = sorted((_whole_shard(path) for path in shards), key=_index)
    _refuse_mismatches(runs)
    return runs


def joined_manifest(runs: Sequence[SavedRun], folder: RunFolder, without: tuple[str, ...] = ()) -> Manifest:
    """Copies the receipts and files to `folder`, but for files whose names start as in `without`."""
    entries = {}
    for run in runs:
        for name in (each for each in run.manifest.files if not each.startswith(without)):
            folder.add_file(name, run.read(name))
        for entry in run.manifest.receipts:
            entries[entry.case] = folder.add_receipt(run.receipt(entry))
    manifests = [run.manifest for run in runs]
    records = [record for each in manifests for record in each.environments]
    # A shard may have had no case for an environment or a store: the fullest record of each is kept.
    fullest = sorted(records, key=lambda record: (record.error is not None, len(record.installed)))
    environments = {record.name: record for record in records + fullest}
    stores = [store for each in manifests for store in each.stores]
    return replace(
        manifests[0],
        digest=run_digest(entry.digest for entry in entries.values()),
        counts=count(entry.verdict for entry in entries.values()),
        planned=len(entries),
        shard=None,
        started=min(each.started for each in manifests),
        seconds=round(sum(each.seconds for each in manifests), 2),
        environments=list(environments.values()),
        stores=list({store.name: store for store in stores}.values()),
        not_tested=list(dict.fromkeys(line for each in manifests for line in each.not_tested)),
        cost=[cost for each in manifests for cost in each.cost],
        files=dict(sorted(folder.files.items())),
        receipts=[entries[case] for case in sorted(entries)],
    )


def _index(run: SavedRun) -> int:
    return run.manifest.shard.index if run.manifest.shard else 0


def _whole_shard(path: str | Path) -> SavedRun:
    run = open_run(path)
    if run.manifest.shard is None:
        raise InputError(
            f"{path} is not a shard. Shards come from `run`, `audit` or `explore` with `--shard I/N`."
        )
    if problems := verify(run, needs_reports=False).problems:
        raise InputError(f"{path} fails verification: {problems[0]}")
    if run.manifest.partial:
        raise InputError(f"{path} stopped early. Finish it with: replayproof run --resume {path}")
    return run


def _refuse_mismatches(runs: Sequence[SavedRun]) -> None:
    if not runs:
        raise InputError("There are no shards to merge.")
    first = runs[0].manifest
    total = first.shard.total if first.shard else 0
    for run in runs[1:]:
        other = run.manifest
        if other.shard and other.shard.total != total:
            cause = f"one is a shard of {total}, the other of {other.shard.total}"
        elif other.harness != first.harness:
            cause = f"replayproof {first.harness} wrote one, and {other.harness} the other"
        elif other.plan != first.plan:
            cause = "their scenarios, sources, stores or pins differ"
        else:
            continue
        raise InputError(f"{runs[0].path} and {run.path} are not shards of one run: {cause}.")
    given = [_index(run) for run in runs]
    if doubled := sorted({index for index in given if given.count(index) > 1}):
        raise InputError(f"Shard {doubled[0]}/{total} is given twice.")
    if missing := [f"{index}/{total}" for index in range(1, total + 1) if index not in given]:
        raise InputError(f"Missing shard{'s' * (len(missing) > 1)}: {', '.join(missing[:20])}.")
