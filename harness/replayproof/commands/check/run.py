"""A whole check: from its options to its trials, which `stages` runs."""

import contextlib
import dataclasses
import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from replayproof.apps import loading
from replayproof.apps.launch import App, running
from replayproof.apps.options import AppOptions
from replayproof.apps.project import graph_names, locate
from replayproof.apps.servers.draft import NeedsServerTable
from replayproof.apps.servers.table import server_of
from replayproof.apps.settings import load_settings
from replayproof.commands.check import guessed_options
from replayproof.commands.check.cases import verdict_case
from replayproof.commands.check.preparation import (
    chosen_paths,
    refuse_contradictions,
    refuse_unless_durable,
    trial_of,
)
from replayproof.commands.check.result import CheckRun
from replayproof.commands.check.stages import CheckStages, OnFindings
from replayproof.errors import InputError
from replayproof.runner import Options, Workbench
from replayproof.runner.meter import Meter
from replayproof.stores import Store, parse_stores


def check_app(
    graph: str,
    given: AppOptions | None = None,
    *,
    config: str | Path | None = None,
    out: str | Path | None = None,
    options: Options | None = None,
    paths: Sequence[str] = (),
    plan: str | None = None,
    write_options: bool = False,
    arguments: Sequence[str] = (),
    on_findings: OnFindings | None = None,
) -> CheckRun:
    """Runs the app's nodes, hundreds of times. `given` goes on top of the project's config file.

    `paths` picks among the file's named paths. `plan` is that of a finding, to play only that again.
    `write_options` saves what was guessed, and the paths that the search found, in the options file.
    `arguments` are those of the command line, from which the report makes its commands.
    `on_findings` hears of findings as they are found, apart from those that are the caller's.
    """
    if plan is not None and not re.fullmatch(r"[0-9a-f]{5,12}(-[0-9a-f]{4,12})?", plan):
        raise InputError(f'--plan: "{plan}" is not a plan. Copy it from the Replay line of a finding.')
    asked = options
    projects, given = list(map(locate, graph_names(graph))), given or AppOptions()
    settings = load_settings(projects[0], given, config)
    names, file = (
        chosen_paths(settings.options, given, paths),
        settings.config_file or projects[0].root / "replayproof.toml",
    )
    if write_options and not settings.options.server:
        guessed_options.refuse_to_write(
            settings.config_file,
            [project.name for project in projects],
            searches="search" not in settings.options.skip,
        )
    with contextlib.ExitStack() as stack:
        apps = [
            (stack.enter_context(running(project, load_settings(project, given, config, name))), name)
            for project in projects
            for name in names
        ]
        apps = [(with_its_server(app), name) for app, name in apps]
        for app, name in apps:
            refuse_contradictions(app.settings.options, name)
        app = apps[-1][0]
        options, chosen = loading.run_options(app, options or Options()), app.settings.options
        stores = parse_stores(chosen.stores or ["sqlite"])
        for store in stores:
            refuse_unless_durable(store.name, store.capabilities)
        packages = [package for store in stores for package in store.packages]
        packages += app.server.packages if app.server else []
        if chosen.from_thread and "://" in (chosen.db or ""):
            packages += parse_stores(["postgres"])[0].packages
        locks = loading.app_locks(
            app, chosen.envs, dataclasses.replace(options, extras=(*options.extras, *packages))
        )
        options.progress(
            f"Checking {_name_of([project.name for project in projects])}. This runs its nodes for real, "
            "many times, on a copy of the project and without the network."
        )
        with Workbench(options, locks) as bench:
            run_folder, options_file = Path(out) if out else None, file if write_options else None
            try:
                return check_on(bench, apps, stores, run_folder, plan, options_file, arguments, on_findings)
            except NeedsServerTable as needed:
                if not (write_options and needed.draft):
                    raise
                options.progress(guessed_options.write_table(needed.draft, file))
    how: Any = {"config": config, "out": out, "options": asked, "paths": paths, "plan": plan}
    return check_app(graph, given, write_options=True, arguments=arguments, on_findings=on_findings, **how)


def with_its_server(app: App) -> App:
    return dataclasses.replace(
        app, server=server_of(app.project, app.settings.options, app.settings.config_file)
    )


def _name_of(graphs: Sequence[str]) -> str:
    return graphs[0].partition("#")[0] if len(set(graphs)) > 1 else graphs[0]


def check_on(
    bench: Workbench,
    apps: Sequence[tuple[App, str | None]],
    stores: Sequence[Store],
    out: Path | None,
    plan: str | None = None,
    options_file: Path | None = None,
    arguments: Sequence[str] = (),
    on_findings: OnFindings | None = None,
) -> CheckRun:
    """In each of the bench's environments, which several checks can thus share. Each app has its path."""
    graphs = [app.project.name for app, _ in apps]
    trials, unloadable, failures, several = [], {}, [], len(set(graphs)) > 1
    setups = list(itertools.product(bench.locks, stores, apps))
    with Meter(bench.options.progress, "trial runs") as meter:
        for environment, store, (app, path) in meter.over(setups, len(setups)):
            graph = app.project.name.partition("#")[2] if several else None
            try:
                trial = trial_of(app, path, bench, environment, store)
                trials.append(dataclasses.replace(trial, graph=graph, only_plan=plan))
            except InputError as failure:
                # One graph of several that cannot be loaded must not keep the others from their verdict.
                if not several:
                    raise
                failures.append(failure)
                if failure.savable != str(failure):  # Only the terminal may hold the text of its exception.
                    bench.options.progress(str(failure).partition("\n")[0])
                told = "the_graph_loads", "The graph is imported.", [failure.savable]
                case = verdict_case(app, environment, store, {}, *told, graph=graph)
                unloadable[case.id] = case  # A graph that fails alike on each path is one case.
    if not trials:
        raise failures[0]
    check = CheckStages(bench, _name_of(graphs), trials, on_findings)
    run = check.record(out, [*unloadable.values()], arguments)
    if options_file:
        bench.options.progress(guessed_options.write(check.trials[0], run.findings, options_file))
    return run
