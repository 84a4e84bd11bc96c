"""Takes over those receipts of an interrupted run that can still be trusted."""

from collections.abc import Sequence
from pathlib import Path

from replayproof import __version__
from replayproof.errors import InputError
from replayproof.model.digests import case_digest, sha256
from replayproof.model.manifest import Shard
from replayproof.model.verdicts import verdict_of
from replayproof.receipts import SavedRun, open_run, read_receipt
from replayproof.receipts.layout import RECEIPTS
from replayproof.runner import Case, Evidence, Recorder, Workbench
from replayproof.runner.sources import STORE_PREFIX


def interrupted_run(path: Path) -> SavedRun:
    run = open_run(path)
    manifest = run.manifest
    if not run.path.is_dir() or manifest.kind != "run":
        raise InputError(f"{path} cannot be resumed: only the folder of a `replayproof run` can.")
    if manifest.harness != __version__:
        raise InputError(
            f"replayproof {manifest.harness} began {path}, and this is {__version__}. Run it anew."
        )
    for record in manifest.environments:
        if sha256(run.read(record.lock)) != manifest.files.get(record.lock):
            raise InputError(f"{run.where(record.lock)} was edited, so the run cannot be resumed.")
    return run


def refuse_another_plan(earlier: SavedRun, plan: str, shard: Shard | None) -> None:
    if (earlier.manifest.plan, earlier.manifest.shard) != (plan, shard):
        raise InputError(
            f"{earlier.path} was begun with other scenarios, sources, stores, pins or shard, so its receipts "
            "do not belong to this run.\nRepeat the first command with unedited files, or start a new run."
        )


def take_over(earlier: SavedRun, cases: Sequence[Case], bench: Workbench, recorder: Recorder) -> list[Case]:
    """Record what is already done, and return what is left."""
    listed = {entry.case: entry.sha256 for entry in earlier.manifest.receipts}
    left = []
    for case in cases:
        if found := _verified(earlier, case, listed.get(case.id), bench):
            recorder.add(found)
        else:
            left.append(case)
    bench.options.progress(f"Resuming: {len(cases) - len(left)} receipts verified, {len(left)} cases to run")
    return left


def _verified(earlier: SavedRun, case: Case, listed: str | None, bench: Workbench) -> Evidence | None:
    """A run that was killed outright lists no receipt, so each must also stand on its own digest."""
    try:
        content = earlier.read(f"{RECEIPTS}/{case.id}.json")
        receipt = read_receipt(content, case.id)
        own = [name for name in receipt.inputs.sources if not name.startswith(STORE_PREFIX)]
        sources = bench.sources.of(case.scenario, case.store, [case.scenario.folder / name for name in own])
    except (InputError, OSError):
        return None
    inputs = receipt.inputs
    trusted = (
        listed in (None, sha256(content))
        and (receipt.case, inputs.scenario, inputs.store) == (case.id, case.scenario.name, case.store_name)
        and receipt.digest == case_digest(inputs, receipt.findings)
        and receipt.verdict == verdict_of(receipt.findings) != "error"
        and inputs.sources == {name: sha256(each) for name, each in sources.items()}
        and [each.pins for each in inputs.environments]
        == [bench.locks[name].pins for name in case.environments]
    )
    return Evidence(receipt, sources) if trusted else None
