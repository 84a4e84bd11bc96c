"""The old code or the new: an app, its pins, and the processes that load it."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple

from replayproof.apps import loading
from replayproof.apps.database import Database
from replayproof.apps.database_reach import explaining_withheld, kept_from
from replayproof.apps.effects import watch
from replayproof.apps.launch import App
from replayproof.apps.project import graph_names, locate
from replayproof.apps.workarounds import watching_tools, with_options
from replayproof.environments import Lock
from replayproof.environments.deployment import CONFIGS
from replayproof.errors import InputError, ReplayproofError
from replayproof.processes import ProcessFailure
from replayproof.runner import Case
from replayproof.runner.machine_trouble import MachineTrouble, outage_in, said_by, shortage_in
from replayproof.story import Lab, Process, Scenario
from replayproof.wire.audits import NameAsAegra, RedirectSqlite

_AES_KEY = "LANGGRAPH_AES_KEY"
_TOO_OLD = "An audit needs 0.4.10 or later. If only the old code is on it, leave out --old and --old-env."


@dataclasses.dataclass(frozen=True)
class CodeVersion:
    label: str
    app: App
    lock: Lock
    database: Database
    store: Database | None

    def __post_init__(self) -> None:
        # From 0.3 on, the scan itself tells what it lacks.
        loading.require_langgraph(self.lock, "0.3", _TOO_OLD)

    def case(self, name: str, about: str, story: Callable[[Lab], None], hashes: dict[str, str]) -> Case:
        """With no store: the graph keeps its own saver, which is never used but names the serializer."""
        on = self.app.subject
        scenario = Scenario(
            name, story, about, on.folder, "audit", graph=on.graph, settings=on.settings, hashes=hashes
        )
        return Case(scenario, (self.lock.name,), None)

    @property
    def graph_id(self) -> str | None:
        """Its name in the project's langgraph.json, which a server stores with each thread."""
        project = self.app.project
        if "#" in project.name:
            return project.name.partition("#")[2]
        return next((name for name, target in self.siblings.items() if target == project.target), None)

    @functools.cached_property
    def siblings(self) -> dict[str, str | None]:
        """The target of each graph in that file, by name. One that was not asked for may be broken."""
        project = self.app.project
        found = dict[str, str | None].fromkeys(project.javascript_graphs)
        configs = (project.root / name for name in CONFIGS if (project.root / name).is_file())
        file = project.config or next(configs, project.root / CONFIGS[0])
        with contextlib.suppress(InputError):
            for graph in graph_names(str(file)):
                found[name := graph.removeprefix(f"{file}#")] = None
                with contextlib.suppress(InputError):
                    found[name] = locate(graph).target
        return found

    def process(self, lab: Lab, name: str, *, covers: bool = False) -> Process:
        """The app's own connections to an audited SQLite file get a private one."""
        status, settings = self.database.path and self.database.path.stat(), self.app.settings
        first = [RedirectSqlite(status.st_dev, status.st_ino)] if status else []
        watching = watch(settings.effects, settings.stubs, covers=covers)
        try:
            process = self.app.process(lab, name, first=first, watching=watching)
        except ProcessFailure as failure:
            said = said_by(failure)
            if trouble := shortage_in(said) or outage_in(said, was_cut=False, is_our_connection=False):
                raise MachineTrouble(trouble) from None
            try:
                with explaining_withheld(self.app):
                    loading.load(self.app, lab, first=first)  # Fails likewise, and says what to do about it.
            except ReplayproofError as error:
                raise error.reworded(lambda text: f"the {self.label} code: {text}") from None
            raise
        if self.graph_id:
            process.request(NameAsAegra([self.graph_id]))
        return process

    def kept_from_the_databases(self) -> "CodeVersion":
        """No variable leads to one, not even a variable in `.env`."""
        # A store in a SQLite file of its own is the app's to open, as a private copy.
        databases = [self.database, *([self.store] if self.store and not self.store.path else ())]
        return dataclasses.replace(
            self, app=with_options(kept_from(self.app, databases), db=None, store_db=None)
        )

    def for_rehearsal(self) -> "CodeVersion":
        """Every tool is watched. In strict mode its processes still need the key to the copies."""
        passed = [*self.app.settings.options.pass_variables, _AES_KEY]
        return dataclasses.replace(self, app=watching_tools(with_options(self.app, pass_variables=passed)))


class AuditedGraph(NamedTuple):
    new: CodeVersion
    old: CodeVersion | None
