"""Runs a saved run again from its own locks and sources. This executes the run's code."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from replayproof.environments import saved_lock
from replayproof.errors import HarnessError, InputError, suggestion
from replayproof.model.behaviour import alike
from replayproof.model.digests import source_file
from replayproof.model.receipt import NO_STORE, Receipt
from replayproof.model.verdicts import Judgement
from replayproof.receipts import SavedRun
from replayproof.runner.cases import Case
from replayproof.runner.meter import Meter
from replayproof.runner.options import Options
from replayproof.runner.unpacker import Unpacker
from replayproof.runner.workbench import UNUSABLE, Workbench
from replayproof.stores import SERVERS, Store, parse_stores
from replayproof.wire.values import decode, show


def rerun(
    run: SavedRun,
    *,
    python: str | None = None,
    jobs: int | None = None,
    fork: bool = True,
    stores: Sequence[str] = (),
    variables: Mapping[str, str] | None = None,
    progress: Callable[[str], None] = Options.progress,
    only: Sequence[str] = (),
    seen: Callable[[Receipt], None] = lambda _: None,
) -> list[str]:
    """How the findings differ from the saved ones. `stores` gives again a URL, which no run saves.

    `only` names the cases to run, if not all. `seen` gets each new receipt.
    """
    options = Options(python=python, jobs=jobs, fork=fork, variables=variables or {}, progress=progress)
    given = {store.name: store for store in parse_stores(stores)} if stores else {}
    entries = {entry.case: entry for entry in run.manifest.receipts}
    if not entries:
        raise HarnessError("The run has no receipts, so there is nothing to reproduce.")
    if unknown := [name for name in only if name not in entries]:
        raise InputError(f'The run has no case "{unknown[0]}".{suggestion(unknown[0], entries)}')
    entries = {name: entries[name] for name in only} or entries
    used = {name for entry in entries.values() for name in entry.environments}
    records = [each for each in run.manifest.environments if each.name in used]
    locks = [saved_lock(run.read(each.lock).decode(), each.name) for each in records]
    with Workbench(options, locks) as bench, Meter(progress, "cases") as meter:
        unpacker = Unpacker(bench.scratch / "sources")
        cases = {}
        for entry in entries.values():
            case = _case(run, run.receipt(entry), unpacker, given)
            cases[case.id] = case, entry
        differences = []
        in_order = sorted((case for case, _ in cases.values()), key=lambda case: case.environments)
        for result in meter.over(bench.run(in_order), len(in_order)):
            if result.receipt.inputs.scenario == UNUSABLE:
                raise HarnessError(f"{result.receipt.run.environments[0]}: {result.receipt.run.error}")
            seen(result.receipt)
            _, entry = cases[result.receipt.case]
            differences += [
                f"{entry.file}: {each}" for each in _differences(run.receipt(entry), result.receipt)
            ]
    return sorted(differences)


def _case(run: SavedRun, receipt: Receipt, unpacker: Unpacker, given: Mapping[str, Store]) -> Case:
    inputs = receipt.inputs
    if receipt.about.story is None:
        raise InputError(
            f'"{inputs.scenario}" cannot be rerun: the run holds no story for it. '
            f"Repeat the `replayproof {run.manifest.kind}` command and compare the digests."
        )
    sources = {name: run.read(source_file(name, content)) for name, content in inputs.sources.items()}
    if run.manifest.kind == "explore":
        # Its story is ours and uses our inner names, so the copy that another release saved may not load.
        sources[receipt.about.story] = (Path(__file__).parents[1] / "explore/stories.py").read_bytes()
    if inputs.store == NO_STORE:
        store = None
    elif inputs.store in given:
        store = given[inputs.store]
    elif any(each.factory and each.name == inputs.store for each in run.manifest.stores):
        store = unpacker.factory(inputs.store, sources)
    elif inputs.store.startswith("postgresql"):
        raise InputError("The run used a postgresql:// URL, which is never saved. Give one with --store.")
    else:
        store = SERVERS.get(inputs.store) or parse_stores([inputs.store])[0]
    scenario = unpacker.scenario(inputs.scenario, receipt.about.story, sources)
    environments = tuple(receipt.run.environments)
    return Case(scenario, environments, store, decode(inputs.parameters), inputs.schedule.switch_at)


def _differences(saved: Receipt, again: Receipt) -> Iterator[str]:
    before = {finding.check: finding for finding in saved.findings}
    after = {finding.check: finding for finding in again.findings}
    for check in before | after:
        if not alike(before.get(check), after.get(check)):
            yield f'"{check}" was {_described(before.get(check))}, and is now {_described(after.get(check))}'


def _described(finding: Judgement | None) -> str:
    return f"{show(finding.observed)} ({finding.verdict})" if finding else "absent"
