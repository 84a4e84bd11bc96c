"""From a GRAPH to its project: what to import, from where, with which variables and which lock."""

import dataclasses
import functools
import io
import logging
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import dotenv.parser
from msgspec import Struct

from replayproof.apps.shapes import convert
from replayproof.environments.deployment import CONFIGS, ServerInstall, read_deployment
from replayproof.environments.project_files import (
    REQUIREMENTS,
    SETUP_FILES,
    TOOL_LOCKS,
    declaring_file,
    find_lock,
    lock_above,
    names_langgraph,
    packaging_file,
)
from replayproof.environments.workspaces import local_folders, workspace_lock
from replayproof.errors import InputError, suggestion
from replayproof.model.digests import sha256
from replayproof.textfiles import parse_json, read_bytes, read_text
from replayproof.wire.projects import LoadApp, Served, ServedModule
from replayproof.wire.values import encode

_MARKERS = ("replayproof.toml", *CONFIGS, "pyproject.toml", *TOOL_LOCKS, *REQUIREMENTS)
_JAVASCRIPT = (".ts", ".mts", ".cts", ".js", ".mjs", ".cjs")
_FORMS = "Write file.py:attr, package.module:attr or langgraph.json#name."


@dataclasses.dataclass(frozen=True)
class Project:
    name: str
    """The graph's name in output: no absolute path."""
    root: Path
    target: str
    """`/absolute/file.py:attr` or `package.module:attr`, as a worker takes it."""
    paths: tuple[Path, ...]
    """What makes the project importable."""
    variables: dict[str, str] = dataclasses.field(default_factory=dict, repr=False)
    """From `langgraph.json`."""
    config: Path | None = None
    """The `langgraph.json` that names the graph."""
    deployment: ServerInstall | None = None
    served: Served | None = None
    """Its modules' files are relative to `root`."""
    javascript_graphs: tuple[str, ...] = ()
    """The names of those in `config`. They are never loaded."""
    cannot_run: str | None = None
    """Why its factory gives no graph for a run here, once loading has shown that."""

    def lock(self) -> Path | None:
        """Its own, or that of the uv workspace that it belongs to."""
        return find_lock(self.root) or workspace_lock(self.root)

    def env(self) -> str | None:
        """The ENV that it deploys; `None` if nothing says which packages it needs."""
        if self.deployment:
            file = self.deployment.only_file
            if file and file.parent == self.root and self.root in self.deployment.folders:
                return str(file)
            return str(self.config) if self.deployment.files or self.deployment.packages else None
        file = declaring_file(self.root)
        if file is None or (file.name == "pyproject.toml" and not names_langgraph(file)):
            file = lock_above(self.root)
        elif file.name in SETUP_FILES and not names_langgraph(file):
            file = lock_above(self.root) or file  # Only running it tells what it needs.
        elif file.parent != self.root:
            return str(self.root)  # Of a workspace's lock, only this member's part.
        return str(file) if file else None

    def left_out(self) -> list[str]:
        names = ", ".join(self.javascript_graphs)
        return [f"These graphs are in TypeScript or JavaScript, and were left out: {names}."] if names else []

    def load_request(self, setup: str | None, configurable: dict[str, Any], context: Any = None) -> LoadApp:
        served = self.served
        if served:
            modules = [
                dataclasses.replace(each, source=str(_below(self.root, each.source)))
                if each.source.endswith(".py")
                else each
                for each in served.modules
            ]
            served = dataclasses.replace(served, modules=modules)
        paths = [str(path) for path in self.paths]
        return LoadApp(
            self.target, paths, setup, encode(configurable), encode(context or {}), served, self.cannot_run
        )

    def working_folder(self) -> Path:
        """What the app's relative paths mean: the user's own folder, if that is within the project."""
        return Path.cwd() if Path.cwd().is_relative_to(self.root) else self.root

    def hashes(self, imported: Iterable[str]) -> dict[str, str]:
        """Of the files that the app imported and the Python files beside them, which it may import later."""
        folders = {Path(file).parent for file in imported}
        files = {file for folder in folders for file in folder.glob("*.py") if file.is_file()}
        return {os.path.relpath(file, self.root): sha256(read_bytes(file)) for file in sorted(files)}


class _Checkpointer(Struct):
    serde: dict[str, bool | list[list[str]] | None] | None = None
    durability: Literal["sync", "async", "exit"] | None = None


class _LanggraphJson(Struct):
    graphs: dict[str, str | dict[str, Any]]
    dependencies: list[str] = []
    env: str | dict[str, str | int | float | bool] | None = None
    checkpointer: _Checkpointer | None = None

    @property
    def targets(self) -> dict[str, str]:
        entries = self.graphs.items()
        return {
            name: entry if isinstance(entry, str) else str(entry.get("path", "")) for name, entry in entries
        }

    @property
    def in_python(self) -> list[str]:
        targets = self.targets.items()
        return [name for name, target in targets if not target.split(":")[0].strip().endswith(_JAVASCRIPT)]


def locate(graph: str) -> Project:
    graph = graph.strip()
    file, has_name, name = graph.rpartition("#")
    if has_name and file.lower().endswith(".json"):
        return _from_langgraph_json(Path(file).expanduser(), name)
    if graph.lower().endswith(".json"):
        return _from_langgraph_json(Path(graph).expanduser(), "")
    source, attribute = _split(graph, "GRAPH")
    if source.endswith(".py"):
        path = existing_file(Path(source).expanduser())
        root = _root_above(path.parent) or _import_root(path)
        return _of_file(path, attribute, root, _source_folders(root))
    root = _root_above(Path.cwd()) or Path.cwd()
    return Project(graph, root, graph, _unique([Path.cwd(), *_source_folders(root)]))


def graph_names(graph: str) -> list[str]:
    """The GRAPHs that an argument stands for: each Python graph of a config with no #name, else itself."""
    given = graph.strip()
    if not given.lower().endswith(".json") or given.rpartition("#")[0].lower().endswith(".json"):
        return [graph]
    names = _read_langgraph_json(Path(given).expanduser()).in_python
    if not names:
        raise InputError(
            f'{given} has no Python graph.\nAdd one under "graphs", as "name": "./file.py:attr".'
        )
    return [f"{given}#{name}" for name in names]


def existing_file(path: Path, where: str = "") -> Path:
    if not os.path.isfile(path):
        beside = os.listdir(path.parent) if os.path.isdir(path.parent) else []
        raise InputError(f'{where}There is no file "{path}".{suggestion(path.name, beside)}')
    return path.parent.resolve() / path.name


def read_env_file(path: Path) -> dict[str, str]:
    """Nothing if it is missing: such files are kept out of version control, so a checkout has none."""
    if not path.is_file():
        return {}
    values = dotenv.dotenv_values(stream=io.StringIO(_sound_entries(read_text(path), path)))
    return {name: value for name, value in values.items() if value is not None}


@functools.cache  # So that each fault is told once.
def _sound_entries(text: str, path: Path) -> str:
    """python-dotenv skips the others too, but names no file. No message quotes one: it may be a secret."""
    kept = []
    for entry in dotenv.parser.parse_stream(io.StringIO(text)):
        written = entry.original.string
        # An entry begins with the blank lines before it.
        line = entry.original.line + written.count("\n", 0, len(written) - len(written.lstrip()))
        if "\0" in f"{entry.key}{entry.value}" or "=" in (entry.key or ""):
            raise InputError(f"{path}, line {line}: no variable can hold a NUL, or have = in its name.")
        if entry.error:
            logging.getLogger(__name__).warning(
                "%s, line %d: not NAME=VALUE, so it is skipped. Is a quote left open?", path, line
            )
        else:
            kept.append(written)
    return "".join(kept)


def _read_langgraph_json(given: Path) -> _LanggraphJson:
    text = read_text(existing_file(given))
    return convert(parse_json(text, str(given)), _LanggraphJson, str(given), text)


def _from_langgraph_json(given: Path, name: str) -> Project:
    path, config = existing_file(given), _read_langgraph_json(given)
    if not name and len(config.in_python) == 1:
        (name,) = config.in_python
    if name not in config.graphs:
        problem = f'has no graph "{name}".{suggestion(name, config.graphs)}' if name else "needs a #name."
        raise InputError(f"{given} {problem}\nIts graphs: {', '.join(config.graphs) or 'none'}.")
    root, where = path.parent, f'{given}, graph "{name}"'
    if name not in config.in_python:
        raise InputError(f"{where} is in TypeScript or JavaScript.\nOnly Python graphs can be tested.")
    source, attribute = _split(config.targets[name], where)
    deployment = read_deployment(path)
    paths = [folder for each in (*deployment.folders, root) for folder in _source_folders(each)]
    if source.endswith(".py"):
        project = _of_file(existing_file(_below(root, source), f"{where}: "), attribute, root, paths)
    else:
        project = Project(name, root, f"{source}:{attribute}", _unique(paths))
    if isinstance(config.env, str):
        variables = read_env_file(_below(root, config.env))
    else:
        variables = {key: as_variable(value) for key, value in (config.env or {}).items()}
    saver, modules = config.checkpointer or _Checkpointer(), _served_modules(config, root, deployment)
    if deployment.is_aegra:
        served = Served(name, modules, {}, is_aegra=True, durability=saver.durability)
    else:
        served = Served(name, modules, saver.serde or {})
    return dataclasses.replace(
        project,
        served=served,
        name=f"{path.name}#{name}",
        variables=variables,
        config=path,
        deployment=deployment,
        javascript_graphs=tuple(graph for graph in config.graphs if graph not in config.in_python),
    )


def _served_modules(config: _LanggraphJson, root: Path, deployment: ServerInstall) -> list[ServedModule]:
    """Named as langgraph-api names a path, at the places where langgraph-cli's image puts the file."""

    def module_name(path: str) -> str:
        return path.replace("/", "__").replace(".py", "").replace(" ", "_").lstrip(".")

    modules = []
    for target in config.targets.values():
        written = target.rpartition(":")[0].strip()
        if not written.endswith(".py"):
            continue
        file = _below(root, written)
        folder = next((each for each in deployment.folders if file.is_relative_to(each)), root)
        inner = os.path.relpath(file, folder)
        places = (folder.name, f"outer-{folder.name}/src", f"outer-{folder.name}/{folder.name}")
        names = [module_name(path) for path in (written, *(f"/deps/{place}/{inner}" for place in places))]
        part = "(?:(?!__).)+"
        pattern = f"__deps__(?:{part}|(?:outer-|__outer_){part}__{part})__{re.escape(module_name(inner))}"
        source = _of_file(file, "", root, []).target.rpartition(":")[0]
        if source.endswith(".py"):
            modules.append(ServedModule(os.path.relpath(file, root), file.stem, names, pattern))
        else:
            modules.append(ServedModule(source, source, names, pattern))
    return modules


def as_variable(value: str | float | bool) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _split(graph: str, where: str) -> tuple[str, str]:
    source, _, attribute = (part.strip() for part in graph.rpartition(":"))
    names = attribute.split(".") + ([] if source.endswith(".py") else source.split("."))
    if not all(map(str.isidentifier, names)):
        raise InputError(f'{where}: "{graph}" does not name a graph.\n{_FORMS}')
    return source, attribute


def _of_file(file: Path, attribute: str, root: Path, paths: list[Path]) -> Project:
    name = f"{os.path.relpath(file, root)}:{attribute}"
    base = _import_root(file)
    if base == file.parent:
        return Project(name, root, f"{file}:{attribute}", _unique([base, *paths]))
    # Inside a package it goes by its full name, as in production: relative imports need that.
    module = ".".join(file.relative_to(base).with_suffix("").parts).removesuffix(".__init__")
    return Project(name, root, f"{module}:{attribute}", _unique([base, *paths, file.parent]))


def _import_root(file: Path) -> Path:
    folder = file.parent
    while file.stem.isidentifier() and (folder / "__init__.py").is_file() and folder.name.isidentifier():
        folder = folder.parent
    return folder


def _root_above(start: Path) -> Path | None:
    for folder in (start, *start.parents):
        if any(os.path.lexists(folder / marker) for marker in (*_MARKERS, ".git")) or packaging_file(folder):
            return folder
    return None


def _source_folders(root: Path) -> list[Path]:
    projects = [root, *local_folders((workspace_lock(root) or root / "uv.lock").parent)]
    folders = [folder for project in projects for folder in (project, project / "src")]
    # A dependency may be the package's own folder.
    folders += [root.parent] if (root / "__init__.py").is_file() else []
    return [folder for folder in folders if folder.is_dir()]


def _below(root: Path, relative: str) -> Path:
    return Path(os.path.normpath(root / relative.strip().replace("\\", "/")))


def _unique(paths: list[Path]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(paths))
