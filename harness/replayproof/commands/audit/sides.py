"""The old code or the new: an app, its pins, and the processes that load it."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from replayproof.apps import loading
from replayproof.apps.effects import NamedEffect
from replayproof.apps.launch import App
from replayproof.apps.project import graph_names, locate, read_env_file
from replayproof.commands.audit.database import Database
from replayproof.environments import Lock
from replayproof.errors import InputError
from replayproof.processes import ProcessFailure
from replayproof.runner import Case
from replayproof.story import Lab, Process, Scenario
from replayproof.wire.audits import PRIVATE_DATABASE, NameAsAegra, RedirectSqlite

EVERY_TOOL = NamedEffect("tool:*")
# No server listens in a folder that cannot exist.
_NOWHERE = "postgresql:///rehearsal?host=/dev/null"
_AES_KEY = "LANGGRAPH_AES_KEY"


@dataclasses.dataclass(frozen=True)
class CodeVersion:
    label: str
    app: App
    lock: Lock
    database: Database
    store: Database | None

    def case(self, name: str, story: Callable[[Lab], None], about: str, hashes: dict[str, str]) -> Case:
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
        project, found = self.app.project, dict[str, str | None]()
        file = project.root / (project.name.partition("#")[0] if "#" in project.name else "langgraph.json")
        with contextlib.suppress(InputError):
            for graph in graph_names(str(file)):
                found[name := graph.removeprefix(f"{file}#")] = None
                with contextlib.suppress(InputError):
                    found[name] = locate(graph).target
        return found

    def process(self, lab: Lab, name: str) -> Process:
        """The app's own connections to an audited SQLite file get a private one."""
        first = []
        if self.database.path:
            status = self.database.path.stat()
            first = [RedirectSqlite(status.st_dev, status.st_ino)]
        try:
            process = self.app.process(lab, name, first=first)
        except ProcessFailure:
            try:
                loading.load(self.app, lab, first=first)  # Fails likewise, and says what to do about it.
            except InputError as error:
                raise InputError(f"the {self.label} code: {error}") from None
            raise
        if self.graph_id:
            process.request(NameAsAegra([self.graph_id]))
        return process

    def for_rehearsal(self) -> "CodeVersion":
        """Every tool is watched, and no variable leads to the audited database, not even one in `.env`."""
        settings, root = self.app.settings, self.app.project.root
        known = {**read_env_file(root / ".env"), **settings.variables}
        private = {
            name: _NOWHERE if database.path is None else _private_file(value)
            for database in (self.database, *([self.store] if self.store and not self.store.path else ()))
            for name, value in known.items()
            if database.is_named_by(value, root)
        }
        given = settings.options
        settings = dataclasses.replace(
            settings,
            # Its processes read no database, and in strict mode they still need the key to the copies.
            options=msgspec.structs.replace(given, db=None, pass_variables=[*given.pass_variables, _AES_KEY]),
            variables={**settings.variables, **private},
            effects=tuple(dict.fromkeys((EVERY_TOOL, *settings.effects))),
        )
        return dataclasses.replace(self, app=dataclasses.replace(self.app, settings=settings))


def _private_file(value: str) -> str:
    scheme, is_url, _ = value.partition(":///")
    return f"{scheme}:///" * bool(is_url) + "{case}/" + PRIVATE_DATABASE


class AuditedGraph(NamedTuple):
    new: CodeVersion
    old: CodeVersion | None
