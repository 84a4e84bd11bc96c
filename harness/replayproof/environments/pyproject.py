"""What a project's pyproject.toml says that it depends on."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from replayproof.environments.needs import Need, need
from replayproof.errors import InputError, suggestion
from replayproof.textfiles import read_toml

_POETRY_FIELDS = ("version", "extras", "markers", "python", "platform")


class DeclaredProject(msgspec.Struct, frozen=True, rename="kebab"):
    name: str = "app"
    requires_python: str = ""
    dependencies: list[str] = []
    optional_dependencies: dict[str, list[str]] = {}
    dynamic: list[str] = []


def declared_project(settings: dict[str, Any], path: Path) -> DeclaredProject | None:
    """`None` if only its build backend knows its dependencies."""
    if "project" not in settings:
        return None
    try:
        project = msgspec.convert(settings["project"], DeclaredProject)
        SpecifierSet(project.requires_python)
    except (msgspec.ValidationError, ValueError) as error:
        raise InputError(
            f"{path}, [project]: {str(error).replace('`$.', '`')}.\n"
            'Write it as in requires-python = ">=3.11" and dependencies = ["langgraph"].'
        ) from None
    return None if "dependencies" in project.dynamic else project


def declared_needs(path: Path) -> list[Need]:
    """Under [project], or in Poetry's own table. Nothing if there is no such file."""
    settings = read_toml(path) if path.is_file() else {}
    if (project := declared_project(settings, path)) and project.dependencies:
        return list(needs_of(project, [], path, str(path)))
    table = _tool(settings, "poetry").get("dependencies", {})
    return poetry_needs({name: each for name, each in table.items() if name != "python"}, path)


def poetry_needs(table: dict[str, Any], path: Path, extra: Iterable[str] = ()) -> list[Need]:
    """A table of dependencies as Poetry writes it. The optional ones count if `extra` lists them."""
    chosen = {canonicalize_name(re.split(r"[^\w.-]", line)[0]) for line in extra}
    found = []
    for name, stated in table.items():
        from poetry.core.factory import Factory

        for each in stated if isinstance(stated, list) else [stated]:
            fields = each if isinstance(each, dict) else {"version": each}
            if not fields.get("optional") or canonicalize_name(name) in chosen:
                # Where a package comes from is for the lock to say.
                kept = {key: fields[key] for key in _POETRY_FIELDS if key in fields}
                try:
                    line = Factory.create_dependency(name, {"version": "*", **kept}).to_pep_508()
                except ValueError as error:
                    raise InputError(f'{path}, "{name}": {error}.') from None
                # A requirement has no "or": of "^1 || ^3", the outer bounds remain.
                found.append(
                    need(re.sub(r"\((>=?[^,)]+)[^)]*\|\|[^)]*?(,<[^,|)]+)?\)", r"(\1\2)", line), str(path))
                )
    return found


def uv_setting(path: Path | None, key: str) -> list[Need]:
    """The requirements that [tool.uv] lists under `key`."""
    lines = _tool(read_toml(path), "uv").get(key, []) if path and path.is_file() else []
    return [need(line, str(path)) for line in lines if isinstance(line, str)]


def with_own_source(settings: dict[str, Any]) -> set[str]:
    """The packages that uv takes from a folder, a repository or a named index."""
    return {canonicalize_name(name) for name in _tool(settings, "uv").get("sources", {})}


def _tool(settings: dict[str, Any], name: str) -> dict[str, Any]:
    tools = settings.get("tool")
    return tools[name] if isinstance(tools, dict) and isinstance(tools.get(name), dict) else {}


def needs_of(project: DeclaredProject, extras: Sequence[str], path: Path, asked_at: str) -> Iterator[Need]:
    """An extra may name further extras of the project itself."""
    optional = {canonicalize_name(name): lines for name, lines in project.optional_dependencies.items()}
    pending = [*project.dependencies, *([f"{project.name}[{','.join(extras)}]"] if extras else [])]
    seen: set[str] = set()
    while pending:
        wanted = need(pending.pop(0), str(path))
        if wanted.name != canonicalize_name(project.name):
            yield wanted
            continue
        for extra in sorted({canonicalize_name(extra) for extra in wanted.requirement.extras} - seen):
            if extra not in optional:
                raise InputError(
                    f'{asked_at}: the project has no extra "{extra}".{suggestion(extra, optional)}'
                )
            seen.add(extra)
            pending += optional[extra]
