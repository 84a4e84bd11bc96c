"""`run`: from selectors and options to a saved run."""

from collections.abc import Sequence
from pathlib import Path

from replayproof.catalogue import select
from replayproof.environments import saved_lock
from replayproof.errors import InputError
from replayproof.receipts import RunFolder
from replayproof.runner import Options, Recorder, Run, Workbench, locks_for, plan, stores_for
from replayproof.runner.fleet.interrupted_run import interrupted_run, refuse_another_plan, take_over
from replayproof.runner.fleet.shards import parse_shard, share
from replayproof.runner.recorder import plan_digest
from replayproof.stores import SERVERS

_SWEEP, _COST = "--sweep", "--cost"


def run(
    *selectors: str | Path,
    envs: Sequence[str] = (),
    stores: Sequence[str] = (),
    out: str | Path | None = None,
    sweep: bool = False,
    cost: bool = False,
    shard: str | None = None,
    resume: bool = False,
    scheduler: str | None = None,
    options: Options | None = None,
) -> Run:
    """Run scenarios and save the evidence. The arguments are those of `replayproof run`.

    With `resume`, `out` is the interrupted run, which supplies whatever is not given again.
    Ctrl-C returns the partial run.
    """
    options, part = options or Options(), parse_shard(shard) if shard else None
    if resume and out is None:
        raise InputError("--resume needs the interrupted run: replayproof run --resume DIR")
    earlier = interrupted_run(Path(out)) if resume and out else None
    if earlier:
        asked = earlier.manifest.selectors
        selectors = selectors or tuple(each for each in asked if each not in (_SWEEP, _COST))
        sweep, cost = sweep or _SWEEP in asked, cost or _COST in asked
        stores = stores or [store.name for store in earlier.manifest.stores]
        part = part or earlier.manifest.shard

    scenarios = select(selectors, also=["sweep"] if sweep else [])
    chosen_stores = stores_for(scenarios, stores)
    if earlier and not envs:
        saved = earlier.manifest.environments
        locks = [saved_lock(earlier.read(each.lock).decode(), each.name) for each in saved]
    else:
        locks = locks_for(envs, scenarios, chosen_stores, options)
    all_cases = plan(scenarios, [lock.name for lock in locks], chosen_stores)
    cases = share(all_cases, part) if part else all_cases
    shown = [*map(_without_absolute_path, selectors), *[_SWEEP] * sweep, *[_COST] * cost]

    with Workbench(options, locks) as bench:
        bench.expect(chosen_stores)
        whole_plan = plan_digest(bench, all_cases)
        if earlier:
            refuse_another_plan(earlier, whole_plan, part)
        execute = bench.run
        if scheduler:
            from replayproof.runner.fleet.dispatching import Dispatcher

            execute = bench.keep(Dispatcher(scheduler, bench, chosen_stores)).run
        folder = RunFolder(earlier.path) if earlier else RunFolder.create(Path(out) if out else None)
        with Recorder(folder, bench, cases, selectors=shown, shard=part, plan=whole_plan) as recorder:
            recorder.record(execute(take_over(earlier, cases, bench, recorder) if earlier else cases))
            if cost and (part is None or part.index == 1):
                from replayproof.commands.cost import measure

                savers = [store for store in chosen_stores if store.name not in SERVERS]
                for lock in locks:
                    recorder.cost += measure(bench, lock.name, savers)
    return recorder.result


def _without_absolute_path(selector: str | Path) -> str:
    return Path(selector).name if Path(selector).is_absolute() else str(selector)
