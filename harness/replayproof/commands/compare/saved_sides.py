"""A saved run as one side of a comparison: verified, narrowed, and copied into the comparison's folder."""

import fnmatch
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from replayproof.catalogue import select
from replayproof.commands.compare.comparison import SideResults
from replayproof.errors import InputError, suggestion
from replayproof.model.digests import source_file
from replayproof.model.receipt import NO_STORE, Receipt
from replayproof.receipts import SavedRun, open_run
from replayproof.receipts.layout import MANIFEST, RECEIPTS
from replayproof.runner import Evidence, Recorder
from replayproof.runner.workbench import UNUSABLE
from replayproof.verify import verify


def open_if_saved(side: str) -> SavedRun | None:
    """`None` if `side` is an ENV."""
    path = Path(side)
    # A web project may have a manifest.json beside its lock.
    is_folder = os.path.isfile(path / MANIFEST) and any(
        os.path.isdir(path / one) for one in (RECEIPTS, "locks")
    )
    if side.partition(":")[0] in ("latest", "default", "upgraded") or not (
        is_folder or path.name == MANIFEST or path.suffix == ".zip"
    ):
        return None
    run = open_run(path)
    if problems := verify(run, needs_reports=False).problems:
        raise InputError(f"{side} fails verification: {problems[0]}\nSee: replayproof verify {side}")
    if len(run.manifest.environments) != 1:
        raise InputError(
            f"{side} holds {len(run.manifest.environments)} environments, and a side is one.\n"
            "Give a run made with one --env, or one of this run's locks."
        )
    return run


def names_selected(selectors: Sequence[str], runs: Sequence[SavedRun]) -> set[str]:
    """Between two saved runs, a word is looked up in their receipts, which may outlive the scenario."""
    words = {
        receipt.inputs.scenario: {receipt.inputs.scenario, receipt.about.topic, *receipt.about.tags}
        for run in runs
        for receipt in run.receipts()
    }
    names = set()
    for selector in selectors:
        found = {
            name for name, own in words.items() if selector in own or fnmatch.fnmatchcase(name, selector)
        }
        if not found and os.path.exists(selector):
            found = {scenario.name for scenario in select([selector])} & words.keys()
        if not found:
            known = set().union(*words.values())
            raise InputError(
                f'Neither run has a scenario that matches "{selector}".{suggestion(selector, known)}'
            )
        names |= found
    return names


def adopt(
    run: SavedRun,
    name: str,
    side: str,
    scenarios: Collection[str],
    stores: Collection[str],
    recorder: Recorder,
) -> SideResults:
    """Copy its receipts under the environment name `name`. No scenarios, or no stores, means all of them.

    Only labels change, which no digest covers, since both sides may call their environment `default`.
    """
    manifest, receipts = run.manifest, list[Receipt]()
    environment = replace(manifest.environments[0], name=name)
    if environment.lock in manifest.files:
        recorder.folder.add_file(environment.lock, run.read(environment.lock))
    for receipt in run.receipts():
        inputs = receipt.inputs
        if scenarios and inputs.scenario not in (*scenarios, UNUSABLE):
            continue
        if stores and inputs.store not in (*stores, NO_STORE):
            continue
        processes = [replace(process, environment=name) for process in receipt.run.processes]
        record = replace(receipt.run, environments=[name], processes=processes)
        receipts.append(replace(receipt, case=f"{side}.{receipt.case}", run=record))
        files = {source: source_file(source, content) for source, content in inputs.sources.items()}
        sources = {source: run.read(file) for source, file in files.items() if file in manifest.files}
        recorder.add(Evidence(receipts[-1], sources, stands_for=0))
    return SideResults(
        environment, receipts, manifest.digest, partial=manifest.partial or manifest.shard is not None
    )
