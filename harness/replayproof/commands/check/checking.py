"""A whole check: load the app, run the controls, then all the cases that follow from them."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from replayproof.apps import loading
from replayproof.apps.launch import App, running
from replayproof.apps.options import AppOptions, load_settings
from replayproof.apps.project import locate
from replayproof.commands.check.baseline import Baseline
from replayproof.commands.check.judging import Judge
from replayproof.commands.check.limits import limits_of
from replayproof.commands.check.planning import Planner
from replayproof.errors import InputError
from replayproof.plays.differences import Generated
from replayproof.receipts import RunFolder
from replayproof.runner import Case, Options, Recorder, Run, Workbench, locks_for
from replayproof.runner.scrubbing import Scrubber
from replayproof.stores import Store, parse_stores
from replayproof.wire.values import same

Subject = tuple[Planner, Baseline]


def check_app(
    graph: str,
    given: AppOptions | None = None,
    *,
    config: str | Path | None = None,
    out: str | Path | None = None,
    options: Options | None = None,
) -> Run:
    """Runs the app's nodes, hundreds of times. `given` goes on top of the project's config file."""
    project = locate(graph)
    with running(project, load_settings(project, given, config)) as app:
        options, chosen = loading.run_options(app, options or Options()), app.settings.options
        _refuse_gaps(chosen)
        stores = parse_stores(chosen.stores or ["sqlite"])
        for store in stores:
            _refuse_unless_durable(store.name, store.capabilities)
        envs: list[str | None] = [*chosen.envs] or [loading.default_env(app, options.progress)]
        options.progress(
            f"Checking {project.name}. This runs its nodes for real, many times; "
            "a guard refuses their connections, but it is no sandbox."
        )
        packages = tuple(package for store in stores for package in store.packages)
        locks = locks_for(envs, [], [], dataclasses.replace(options, extras=options.extras + packages))
        with Workbench(options, locks) as bench:
            return check_on(bench, app, stores, Path(out) if out else None)


def check_on(bench: Workbench, app: App, stores: Sequence[Store], out: Path | None) -> Run:
    """In each of the bench's environments, which several checks can thus share."""
    subjects = [_subject(app, bench, environment, store) for environment in bench.locks for store in stores]
    return _record(bench, subjects, RunFolder.create(out, "check"), app.project.name)


def _subject(app: App, bench: Workbench, environment: str, store: Store) -> Subject:
    given = app.settings.options
    with bench.lab(app.subject, environment, store) as lab:
        _refuse_unless_durable(store.name, bench.stores[store.name].capabilities)
        if given.durability == "sync" and not lab.has("durability"):
            raise InputError(
                f'The LangGraph of {environment} has no durability="sync". Leave the option out.'
            )
        app, loaded = loading.load(app, lab)
    known = [given.input, given.answers, given.rejections, given.configurable, app.settings.stubs]
    known += [given.context or None, msgspec.to_builtins(app.settings.replies)]
    judge = Judge(Generated(ignore=tuple(given.ignore)).knowing(known), given.show_values)
    return Planner(app, loading.hashes(app, loaded), environment, store), Baseline(app, judge, loaded.nodes)


def _record(bench: Workbench, subjects: Sequence[Subject], folder: RunFolder, name: str) -> Run:
    controls = [planner.case(baseline.two_control_runs_agree) for planner, baseline in subjects]
    with Recorder(folder, bench, controls, kind="check", selectors=[name]) as recorder:
        recorder.record(bench.run(controls))
        cases = list(_cases(subjects))
        limits = dict.fromkeys(line for _, baseline in subjects for line in limits_of(baseline))
        recorder.not_tested = list(map(Scrubber({}, bench.options.secrets).log, limits))
        recorder.expect(cases)
        recorder.record(bench.run(cases))
    return recorder.result


def _cases(subjects: Sequence[Subject]) -> Iterator[Case]:
    for planner, baseline in subjects:
        if baseline.control and baseline.trusted:
            yield from planner.after(baseline.control)
        if baseline.control:
            yield planner.case(baseline.uninterrupted_in_one_process)
    trusted = [(planner, each.control) for planner, each in subjects if each.control and each.trusted]
    for (planner, control), (towards, other) in itertools.permutations(trusted, 2):
        if planner.store == towards.store:
            yield from planner.towards(control, towards.environment, other)


def _refuse_gaps(given: AppOptions) -> None:
    if given.input is msgspec.UNSET or given.input is None:
        raise InputError("The graph needs an input.\nGive --input JSON, or input = ... in replayproof.toml.")
    if given.rejections and same(given.rejections, given.answers):
        raise InputError("--reject is the same as --answer.\nGive the answer with which a reviewer says no.")


def _refuse_unless_durable(name: str, capabilities: Sequence[str] | frozenset[str] | None) -> None:
    if capabilities is not None and "durable" not in capabilities:
        raise InputError(
            f'The store "{name}" is not durable, so no thread would outlive its process.\n'
            "Use sqlite, postgres, or the saver that you deploy."
        )
