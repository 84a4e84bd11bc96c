"""From the user's options to the deploy that is audited. What cannot work is refused here."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from replayproof.apps import loading
from replayproof.apps.code_versions import AuditedGraph, CodeVersion
from replayproof.apps.database import Database, locate_database
from replayproof.apps.launch import App, running
from replayproof.apps.options import AppOptions
from replayproof.apps.project import Project, as_variable, graph_names, locate
from replayproof.apps.settings import AppSettings, load_settings
from replayproof.commands.audit.changes import missing_env_file
from replayproof.commands.audit.plans import refuse_contradictions
from replayproof.environments import Lock, of_project, resolve_lock
from replayproof.environments.env_forms import UPGRADED
from replayproof.errors import InputError
from replayproof.runner import Options
from replayproof.wire.messages import PRELOAD

_OF_A_SCAN = (
    "replayproof.worker.scan.scanning",
    "replayproof.worker.copies.exports",
)
_OF_A_REHEARSAL = ("replayproof.worker.copies.rehearsing", "replayproof.worker.copies.forks")


@dataclasses.dataclass(frozen=True)
class Deploy:
    graphs: list[AuditedGraph]
    is_whole: bool
    """It has every graph of a langgraph.json."""
    store: Database | None
    """Of the cross-thread store, if the user names one."""
    options: Options
    settings: AppSettings
    """As the user gave them, for the process that reads the databases."""

    @property
    def first_pair(self) -> AuditedGraph:
        """All graphs of a side share their pins and options."""
        return next((graph for graph in self.graphs if graph.old), self.graphs[0])


@contextlib.contextmanager
def deploy_of(
    graph: str, given: AppOptions, config: str | Path | None, rehearse: bool, options: Options
) -> Iterator[Deploy]:
    projects = list(map(locate, graph_names(graph)))
    settings = load_settings(projects[0], given, config)
    chosen = settings.options
    if not chosen.db:
        raise InputError("Name the database with --db: a SQLite file or a postgresql:// URL.")
    if len(given.envs) > 1:
        raise InputError("audit takes one --env, that of the new code. Give the old code's as --old-env.")
    is_upgrade = bool(chosen.envs) and chosen.envs[-1].strip().lower() == UPGRADED
    old_env = chosen.old_env or ((projects[0].env() or "default") if is_upgrade and not chosen.old else None)
    if rehearse:
        refuse_contradictions(chosen)
    database = locate_database(chosen.db)
    store = locate_database(chosen.store_db, "--store-db") if chosen.store_db else None
    earlier = _old_projects(projects, chosen.old) if chosen.old else projects if old_env else []
    doing = (
        "a rehearsal runs your nodes on a copy" if rehearse else "the scan runs no node, but imports your app"
    )
    options.progress(f"note: {doing}. Connections are refused unless you --allow them.")
    with running(projects[0], settings) as app:
        # With --allow or --setup, the user may have seen to the model in a way of their own.
        app = dataclasses.replace(app, automatic_model=not (settings.replies or chosen.allow or chosen.setup))
        options = loading.run_options(app, options)
        databases = [database, *filter(None, [store])]
        lock = _new_lock(
            app, {name: text for source in databases for name, text in source.packages.items()}, options
        )
        loading.tell_of_the_image(app, lock, options, is_the_projects=not chosen.envs)
        new, old = CodeVersion("new", app, lock, database, store), None
        if old_project := next(filter(None, earlier), None):
            own = _old_settings(old_project, projects[0], settings, given, config, options)
            old_app = dataclasses.replace(app, project=old_project, settings=own)
            old = _old_side(dataclasses.replace(new, label="old", app=old_app), old_env, options)
        secrets = [*options.secrets, *(old.app.secrets() if old else ())]
        secrets += (secret for source in databases for secret in source.secrets)
        graphs = [
            AuditedGraph(_serving(new, project), _serving(old, was) if old and was else None)
            for project, was in zip(projects, earlier or [None] * len(projects), strict=True)
        ]
        preloaded = [options.variables[PRELOAD], *_OF_A_SCAN, *(_OF_A_REHEARSAL if rehearse else ())]
        variables = {**options.variables, PRELOAD: ",".join(preloaded)}
        options = dataclasses.replace(options, variables=variables, secrets=tuple(secrets), keep_output=False)
        yield Deploy(graphs, graph_names(graph) != [graph], store, options, settings)


def _old_settings(
    old: Project, new: Project, settings: AppSettings, given: AppOptions, config: object, options: Options
) -> AppSettings:
    """The new code's options, with the old code's own variables under those that the user gives to both."""
    chosen, own = settings.options, dict(old.variables)
    if new.variables and (missing := missing_env_file(old)):
        # Such a file is kept out of version control, so a checkout of the old code has none.
        options.progress(f"note: the old code has no {missing}, so it gets the new code's variables.")
        own = dict(new.variables)
    written = dict(chosen.variables)
    with contextlib.suppress(InputError):  # Its options may name files that only the new code has.
        written |= {} if config else load_settings(old).options.variables
    written |= given.variables
    variables = own | {name: as_variable(value) for name, value in written.items()}
    variables |= {name: settings.variables[name] for name in chosen.pass_variables}
    return dataclasses.replace(
        settings, options=dataclasses.replace(chosen, variables=written), variables=variables
    )


def _new_lock(app: App, packages: dict[str, str], options: Options) -> Lock:
    if not (envs := app.settings.options.envs):
        return _lock_for(loading.default_env(app, options.progress), packages, options)
    lock = _lock_for(_of_its_project(app, envs[-1]), packages, options)
    loading.warn_of_misfits(app, lock, options)
    return lock


def _of_its_project(app: App, env: str) -> str:
    # The user may give an ENV because the project's own file cannot be read.
    return of_project(env, app.project.env()) if env.strip().lower() == UPGRADED else env


def _old_side(side: CodeVersion, env: str | None, options: Options) -> CodeVersion:
    """`side` has the new pins, and keeps them unless the old code has others of its own."""
    chosen = _of_its_project(side.app, env) if env else side.app.project.env()
    if chosen is None:
        return side
    lock = _lock_for(chosen, {}, options)
    if env is None and lock.pins.items() <= side.lock.pins.items():
        return side
    return dataclasses.replace(side, lock=msgspec.structs.replace(lock, name=f"{lock.name} (old)"))


def _lock_for(env: str | None, packages: dict[str, str], options: Options) -> Lock:
    """`packages` are added only if the lock lacks them, so that most locks need no resolving."""

    def resolved(extras: list[str]) -> Lock:
        return resolve_lock(
            env, extras=[*options.extras, *extras], python=options.python, exact=options.exact
        )

    lock = resolved([])
    lacking = [requirement for name, requirement in packages.items() if name not in lock.pins]
    return resolved(lacking) if lacking else lock


def _old_projects(projects: list[Project], old: str) -> Sequence[Project | None]:
    """For each graph, the old one of the same name. A graph that is new has none."""
    found = list(map(locate, graph_names(old)))
    if len(found) == len(projects) == 1:
        return found
    by_name = {project.name.partition("#")[2]: project for project in found if "#" in project.name}
    paired = [by_name.get(project.name.partition("#")[2]) for project in projects]
    if not any(paired):
        raise InputError("--old has no graph of the same name as GRAPH.\nName one graph in each, with #name.")
    return paired


def _serving(side: CodeVersion, project: Project) -> CodeVersion:
    return dataclasses.replace(
        side, app=dataclasses.replace(side.app, project=project)
    ).kept_from_the_databases()
