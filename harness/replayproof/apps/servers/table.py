"""From `--server` and the `[server]` table to what a worker needs."""

import dataclasses
import re
import shlex
from pathlib import Path
from typing import Any

from msgspec import Struct

from replayproof.apps.options import AppOptions, ServerKind
from replayproof.apps.project import Project, existing_file
from replayproof.apps.servers.known import KNOWN_SERVERS, KnownServer
from replayproof.apps.shapes import convert
from replayproof.errors import InputError, suggestion
from replayproof.textfiles import read_text
from replayproof.wire.servers import Route, ServerSpec

_METHODS = ("get", "post", "put", "patch", "delete")
_PLACEHOLDERS = {
    "start": ("thread", "input"),
    "answer": ("thread", "input", "id", "answer"),
    "questions": ("thread", "input"),
    "recover": ("thread", "input"),
}


class _WrittenRoute(Struct, forbid_unknown_fields=True):
    get: str | None = None
    post: str | None = None
    put: str | None = None
    patch: str | None = None
    delete: str | None = None
    json: Any = None
    thread: str | None = None
    list: str | None = None
    id: str | None = None


class _WrittenServer(Struct, forbid_unknown_fields=True, rename="kebab"):
    kind: ServerKind | None = None
    start: _WrittenRoute | list[_WrittenRoute] | None = None
    answer: _WrittenRoute | list[_WrittenRoute] | None = None
    questions: _WrittenRoute | None = None
    recover: _WrittenRoute | list[_WrittenRoute] | None = None
    headers: dict[str, str] = {}
    command: str | None = None
    client: str | None = None
    path: str | None = None
    run: dict[str, Any] = {}
    by_id: bool = False


@dataclasses.dataclass(frozen=True)
class AppServer:
    spec: ServerSpec
    known: KnownServer | None = None
    """If it loads the graph from langgraph.json. Otherwise it is the user's own code."""

    @property
    def packages(self) -> list[str]:
        return [self.known.package if self.known else "uvicorn"]

    @property
    def orders_its_saves(self) -> bool:
        """Only a loop of ours can tell when the server is idle."""
        return self.spec.command is None


def server_of(project: Project, options: AppOptions, file: Path | None) -> AppServer | None:
    """`file` has the table. A table of routes is for an ASGI app, so a graph beside it does without."""
    where = f"{file}, [server]" if file else "[server]"
    written = {key.lower().replace("_", "-"): value for key, value in options.server.items()}
    table = convert(written, _WrittenServer, where, read_text(file) if file else "")
    kind = options.server_kind or table.kind
    if kind and options.through:
        raise InputError("--through and --server both say how the graph is called.\nKeep one.")
    shared: dict[str, Any] = {"headers": table.headers, "by_id": table.by_id}
    if known := KNOWN_SERVERS.get(kind or ""):
        if not (project.served and project.config):
            raise InputError(
                f"--server {kind} loads a graph of langgraph.json.\nName it as langgraph.json#NAME."
            )
        command = shlex.split(known.command)
        graph, patience = project.served.graph_id, known.recovers_within
        return AppServer(
            ServerSpec("agent", command, graph=graph, run=table.run, recovers_within=patience, **shared),
            known,
        )
    if project.served and kind:
        raise InputError(f"--server {kind} is for an ASGI app.\nName it as service.py:app.")
    if project.served or options.through or not (kind or written):
        return None
    shared["command"] = table.command and _words_of(table.command, where)
    if kind == "ag-ui":
        if table.path is None:
            raise InputError(
                "--server ag-ui needs the endpoint's path.\n"
                f'Write [server] and path = "/agent" in {file or "replayproof.toml"}.'
            )
        return AppServer(ServerSpec("ag-ui", path=table.path, **shared))
    if table.client:
        source, _, name = table.client.rpartition(":")
        if not source.endswith(".py"):
            raise InputError(f'{where}: client = "{table.client}" names no class.\nWrite "file.py:Class".')
        source = str(existing_file((file.parent if file else Path()) / source, f"{where}: "))
        return AppServer(ServerSpec("class", client=f"{source}:{name}", **shared))
    if missing := [name for name in ("start", "answer") if not getattr(table, name)]:
        hint = " For an AG-UI endpoint, give --server ag-ui." if table.path else ""
        raise InputError(
            f'{where} has no "{missing[0]}".{hint}\nWrite: {missing[0]} = {{ post = "/PATH", json = ... }}'
        )
    routes = {
        name: _routes(getattr(table, name), name, where) for name in _PLACEHOLDERS if getattr(table, name)
    }
    return AppServer(ServerSpec("routes", routes=routes, **shared))


def _routes(written: _WrittenRoute | list[_WrittenRoute], name: str, where: str) -> list[Route]:
    routes = []
    for route in written if isinstance(written, list) else [written]:
        paths = {method.upper(): path for method in _METHODS if (path := getattr(route, method))}
        if len(paths) != 1 or not next(iter(paths.values())).startswith("/"):
            raise InputError(f'{where}: "{name}" needs one method with its path, as in post = "/orders".')
        for used in re.findall(r"\{(\w+)[\w.-]*\}", f"{paths} {route.json!r}"):
            if used not in _PLACEHOLDERS[name]:
                known = ", ".join(f"{{{word}}}" for word in _PLACEHOLDERS[name])
                hint = suggestion(used, _PLACEHOLDERS[name]) or f" It has {known}."
                raise InputError(f'{where}: "{name}" has no placeholder {{{used}}}.{hint}')
        routes.append(Route(*paths.popitem(), route.json, route.thread, route.list, route.id))
    return routes


def _words_of(command: str, where: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"{where}: command cannot be split into words: {error}.") from None
    if "{port}" not in command or not words[1:]:
        raise InputError(f'{where}: command needs {{port}}, as in "python server.py --port {{port}}".')
    return words
