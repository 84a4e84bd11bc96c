"""Running a bisection, with every trial in one run's folder."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from packaging.utils import InvalidName, canonicalize_name
from packaging.version import Version

from replayproof.catalogue import select
from replayproof.commands.bisect.release_range import ReleaseRange
from replayproof.commands.bisect.script import script_scenario
from replayproof.commands.bisect.search import by_halves, one_by_one
from replayproof.commands.bisect.trials import Trials
from replayproof.environments import Lock
from replayproof.environments.releases import find_release, releases
from replayproof.environments.resolving import repinned
from replayproof.errors import HarnessError, InputError
from replayproof.model.bisection import BISECTION_JSON, Bisection, Boundary
from replayproof.model.digests import run_digest
from replayproof.receipts import RunFolder, open_run, readable_json
from replayproof.report.releases.bisection_page import render
from replayproof.runner import Options, Recorder, Workbench, locks_for, stores_for
from replayproof.runner.meter import Meter
from replayproof.stores import Store
from replayproof.story import Scenario


@dataclasses.dataclass(frozen=True)
class Bisected:
    path: Path
    bisection: Bisection
    report: Path


def bisect(
    selector: str | None = None,
    *,
    script: str | Path | None = None,
    first: str,
    last: str,
    package: str = "langgraph",
    env: str | None = None,
    every: bool = False,
    with_yanked: bool = False,
    stores: Sequence[str] = (),
    out: str | Path | None = None,
    options: Options | None = None,
) -> Bisected:
    """Search the releases of `package` from `first` to `last`, for a scenario or for a plain script."""
    options = options or Options()
    complaints: list[str] = []
    if selector is not None and script is None:
        scenarios, subject = select([selector]), os.path.basename(selector)
    elif script is not None and selector is None:
        scenarios, subject = [script_scenario(Path(script), complaints)], Path(script).name
    else:
        raise InputError("Give either a scenario or --script FILE.")
    chosen_stores = stores_for(scenarios, stores)
    package = _package_name(package)
    ends = _ends(package, first, last)
    lock_for = _lock_maker(package, env, scenarios, chosen_stores, options)

    with Workbench(options) as bench:
        folder = RunFolder.create(Path(out) if out else None, "bisect")
        with Recorder(folder, bench, [], kind="bisect", selectors=[subject], render=False) as recorder:
            trials = Trials(scenarios, chosen_stores, bench, recorder)
            with Meter(options.progress, "releases tried") as meter:
                sweep = ReleaseRange(
                    package, ends, lock_for, trials, options, meter, every=every, with_yanked=with_yanked
                )
                sweep.check_ends()
                if fails_throughout := len(complaints) == 4:  # Twice at each end.
                    options.progress(f"note: the script fails at both ends: {complaints[-1]}")
                boundaries = list((one_by_one if every else by_halves)(sweep.versions, sweep.observe))
            changes = [sweep.explain(before, after) for before, after in boundaries]
            tested = [version for version in sweep.versions if version in sweep.tried]
            skipped = [version for version in sweep.versions if version in sweep.skipped]
            kinds = list(dict.fromkeys(map(sweep.observe, tested)))
            bisection = Bisection(
                digest=run_digest(trials.digests),
                subject=subject,
                script=script is not None,
                package=package,
                every=every,
                changes=changes,
                tested=tested,
                skipped=skipped,
                skipped_because={version: sweep.skipped[version] for version in skipped},
                behaviours={version: kinds.index(sweep.observe(version)) + 1 for version in tested},
                notes=_notes(changes, len(sweep.versions) - len(tested) - len(skipped), fails_throughout),
            )
            folder.add_file(BISECTION_JSON, readable_json(bisection))
    report = render(open_run(folder.path), folder.path)
    if recorder.result.manifest.partial:
        raise HarnessError(f"interrupted; the finished receipts are in {folder.path}")
    return Bisected(folder.path, bisection, report)


def _package_name(given: str) -> str:
    try:
        return canonicalize_name(given.strip(), validate=True)
    except InvalidName:
        raise InputError(f'--package "{given}" is not the name of a package.') from None


def _ends(package: str, first: str, last: str) -> tuple[str, str]:
    if last == "latest":
        usable = [one.version for one in releases(package) if not one.yanked]
        last = max(
            usable, key=lambda version: (not Version(version).is_prerelease, Version(version)), default=last
        )
    first, last = find_release(package, first).version, find_release(package, last).version
    if Version(first) >= Version(last):
        raise InputError(f"--from {first} must be an earlier release than --to {last}.")
    return first, last


def _lock_maker(
    package: str, env: str | None, scenarios: list[Scenario], stores: list[Store], options: Options
) -> Callable[[str], Lock]:
    """LangGraph alone is swept with its companions of the time; otherwise the rest is held."""
    if package == "langgraph" and env is None:
        return lambda version: locks_for([version], scenarios, stores, options)[0]
    held = locks_for([env], scenarios, stores, options)[0]
    return lambda version: repinned(held, {package: version}, f"{package}=={version}", python=options.python)


def _notes(changes: list[Boundary], untried: int, fails_throughout: bool) -> list[str]:
    notes = []
    if untried:
        notes.append(
            "A change that a later release undid can be missed by halves; --every tries each release."
        )
    if any(change.between for change in changes):
        notes.append("Skipped releases leave a range open; --with-yanked tries those that were yanked.")
    if fails_throughout:
        notes.append("The script fails at both ends. If it lacks a package, add that with --with.")
    return notes
