"""Running a comparison: both sides, then the cases across them, all into one run's folder."""

import contextlib
import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from replayproof.apps.options import Permit
from replayproof.catalogue import built_in, select
from replayproof.commands.compare.comparison import SideResults, comparison_of
from replayproof.commands.compare.crossings import cross, processes_to_cross
from replayproof.commands.compare.graph_use import features_used, regressions
from replayproof.commands.compare.project_fit import is_in_a_project, project_among, warnings_for
from replayproof.commands.compare.saved_sides import adopt, names_selected, open_if_saved
from replayproof.environments import Lock, choose_interpreter, of_project
from replayproof.errors import HarnessError, InputError, ReplayproofError
from replayproof.model.comparison import COMPARISON_JSON, COMPARISON_MARKDOWN, ReleaseComparison
from replayproof.model.receipt import Receipt
from replayproof.receipts import RunFolder, SavedRun, open_run, readable_json
from replayproof.report.releases.comparison_markdown import as_markdown
from replayproof.report.releases.comparison_page import render
from replayproof.runner import Case, Options, Recorder, Workbench, locks_for, plan, stores_for
from replayproof.runner.workbench import UNUSABLE
from replayproof.stores import SERVERS, Store, parse_stores
from replayproof.story import Scenario

SIDES = ("old", "new")


@dataclasses.dataclass(frozen=True)
class Compared:
    path: Path
    comparison: ReleaseComparison
    report: Path


def compare(
    old: str | Path,
    new: str | Path,
    *selectors: str,
    stores: Sequence[str] = (),
    out: str | Path | None = None,
    across: bool = True,
    graph: str | None = None,
    permit: Sequence[Permit] = (),
    options: Options | None = None,
) -> Compared:
    """Each side is an ENV or a saved run. Without `across`, no case goes from one release to the other.

    With `graph`, the comparison says which regressions touch features that this graph uses.
    """
    options = options or Options()
    given = dict(zip(SIDES, (str(old), str(new)), strict=True))
    saved = {side: run for side, text in given.items() if (run := open_if_saved(text))}
    envs = {side: text for side, text in given.items() if side not in saved}
    if project := project_among(envs.values()):
        envs = {side: of_project(env, project) for side, env in envs.items()}
    scenarios = _scenarios(selectors, list(saved.values())) if envs else []
    if envs:
        chosen_stores = stores_for(scenarios, stores or _stores_of(list(saved.values())))
    else:
        chosen_stores = [SERVERS.get(text) or parse_stores([text])[0] for text in stores]
    scenario_names = (
        {each.name for each in scenarios} if envs else names_selected(selectors, [*saved.values()])
    )
    locks = _locks(envs, scenarios, chosen_stores, options)
    names = _distinct({side: locks[side].name if side in locks else _label(saved[side]) for side in SIDES})
    cases = {side: plan(scenarios, [names[side]], chosen_stores) for side in locks}
    store_names = [store.name for store in chosen_stores]
    warnings = []
    if project and len(locks) == 2:
        own, other = SIDES if envs["old"] == project else SIDES[::-1]
        if not envs[other].startswith("upgraded") and (own == "old" or is_in_a_project(project)):
            warnings = list(warnings_for(locks[other], project, locks[own], options.python))
    for warning in warnings:  # Now too, since the cases take minutes.
        options.progress(f"warning: {warning}")
    use = features_used(graph, envs.get("old"), permit, options) if graph else None

    with Workbench(options) as bench:
        for side in SIDES:
            if side in locks:
                bench.add(replace(locks[side], name=names[side]))
            else:
                manifest = saved[side].manifest
                kept = [one for one in manifest.stores if one.name in store_names or not stores]
                bench.adopt([replace(manifest.environments[0], name=names[side])], kept)
        folder = RunFolder.create(Path(out) if out else None, "compare")
        planned = [case for side in cases.values() for case in side]
        shown_selectors = [os.path.basename(selector) for selector in selectors]
        with Recorder(
            folder, bench, planned, kind="compare", selectors=shown_selectors, render=False
        ) as recorder:
            sides = {
                side: adopt(run, names[side], side, scenario_names, store_names, recorder)
                for side, run in saved.items()
            }
            for side in cases:
                receipts = _record(cases[side], bench, recorder)
                sides[side] = SideResults(bench.environments[names[side]], receipts)
            not_crossed = _why_not_across(sides["old"], sides["new"], across)
            crossed = [] if not_crossed else _cross(cases, sides, bench, recorder)
            not_crossed = (
                not_crossed or "no case that both sides judged has several processes on a durable store"
            )
            comparison = comparison_of(sides["old"], sides["new"], crossed, not_crossed)
            use = use and replace(use, regressions=regressions(comparison.changes, use.features))
            comparison = replace(comparison, warnings=warnings, graph=use)
            folder.add_file(COMPARISON_JSON, readable_json(comparison))
            folder.add_file(COMPARISON_MARKDOWN, as_markdown(comparison).encode())
    report = render(open_run(folder.path), folder.path)
    if recorder.result.manifest.partial:
        raise HarnessError(f"interrupted; the finished receipts are in {folder.path}")
    return Compared(folder.path, comparison, report)


def _scenarios(selectors: Sequence[str], saved: Sequence[SavedRun]) -> list[Scenario]:
    """Against a saved run, the default is what that run holds. Its own copies are never executed."""
    if selectors or not saved:
        return select(selectors)
    held = {entry.scenario for entry in saved[0].manifest.receipts} - {UNUSABLE}
    if unknown := sorted(held - {scenario.name for scenario in built_in()}):
        raise InputError(
            f"{saved[0].path} holds {unknown[0]}, which is not a built-in scenario.\n"
            "Name its story file, or other selectors, after the two sides."
        )
    return select(sorted(held))


def _stores_of(saved: Sequence[SavedRun]) -> list[str]:
    records = [store for run in saved for store in run.manifest.stores]
    for store in records:
        if store.factory or store.name.startswith("postgresql"):
            raise InputError(f"{saved[0].path} used the store {store.name}.\nGive it again with --store.")
    return [store.name for store in records]


def _locks(
    envs: dict[str, str], scenarios: list[Scenario], stores: list[Store], options: Options
) -> dict[str, Lock]:
    """A side that is free to choose takes the other's Python, so that a change is not the interpreter's."""
    locks = {side: locks_for([env], scenarios, stores, options)[0] for side, env in envs.items()}
    if len(locks) == 2 and options.python is None:
        leader, follower = sorted(
            SIDES, key=lambda side: (not locks[side].python, not locks[side].requirements_sha256)
        )
        lead, own = locks[leader], locks[follower]
        free = own.python is None and (lead.python or own.requirements_sha256 is None)
        interpreter = choose_interpreter(lead)
        if free and own.resolved_for != interpreter.minor:
            on_that = dataclasses.replace(options, python=str(interpreter.path))
            with contextlib.suppress(ReplayproofError):  # Then the two differ, and the comparison says so.
                locks[follower] = locks_for([envs[follower]], scenarios, stores, on_that)[0]
    return locks


def _label(run: SavedRun) -> str:
    return run.manifest.environments[0].name


def _distinct(names: dict[str, str]) -> dict[str, str]:
    return (
        {side: f"{name} ({side})" for side, name in names.items()} if names["old"] == names["new"] else names
    )


def _record(cases: Sequence[Case], bench: Workbench, recorder: Recorder) -> list[Receipt]:
    receipts = []
    for result in recorder.metered(bench.run(cases)):
        recorder.add(result)
        # Events are most of a receipt, and comparing does not need them in memory.
        receipts.append(replace(result.receipt, run=replace(result.receipt.run, events=[], graph=None)))
    return receipts


def _why_not_across(old: SideResults, new: SideResults, across: bool) -> str | None:
    if not across:
        return "--no-across was given"
    if old.saved_digest or new.saved_digest:
        return "a side is a saved run; give its lock instead"
    if old.environment.error or new.environment.error:
        return "nothing runs in one of the environments"
    return "both sides have the same packages" if old.environment.pins == new.environment.pins else None


def _cross(
    cases: dict[str, list[Case]], sides: dict[str, SideResults], bench: Workbench, recorder: Recorder
) -> list[Receipt]:
    durable = [store.name for store in bench.stores.values() if "durable" in store.capabilities]
    alone = {receipt.case: receipt for side in sides.values() for receipt in side.receipts}
    chosen = {
        old: processes
        for old, new in zip(cases["old"], cases["new"], strict=True)
        if (processes := processes_to_cross(old, alone[old.id], alone[new.id], durable))
    }

    def run(more: Sequence[Case]) -> list[Receipt]:
        recorder.expect(more)
        return _record(more, bench, recorder)

    return cross(chosen, sides["old"].environment.name, sides["new"].environment.name, run)
