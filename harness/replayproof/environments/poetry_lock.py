"""poetry.lock: its main group, without the project's own extras.

Poetry has no library that reads a lock. poetry-core reads the constraints in one.
"""

import logging
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from packaging.markers import Marker
from packaging.utils import canonicalize_name

from replayproof.environments.interpreters import Interpreter
from replayproof.environments.needs import Need, Needs, git_address, need
from replayproof.environments.pyproject import declared_needs, poetry_needs
from replayproof.errors import InputError

Table = dict[str, Any]


def read_poetry_lock(document: Table, path: Path, python_for: Callable[[str], Interpreter]) -> Needs:
    from poetry.core.constraints.version import parse_constraint
    from poetry.core.version.helpers import format_python_constraint

    metadata, packages = document["metadata"], document["package"]
    if str(metadata.get("lock-version", "1")).partition(".")[0] not in ("1", "2"):
        raise InputError(
            f"{path}: format {metadata['lock-version']} is newer than replayproof reads.\n"
            "Export it as requirements."
        )
    pythons = parse_constraint(metadata.get("python-versions", "*"))
    needs = Needs(
        requires_python="" if pythons.is_any() else format_python_constraint(pythons), complete=True
    )
    markers: dict[str, Any] = dict(python_for(needs.requires_python).markers())
    if all("groups" in package for package in packages):
        deployed = [package for package in packages if _is_in_main(package, markers)]
    else:
        deployed = list(_reached(packages, path, markers))
    for package in deployed:
        name, source = package["name"], package.get("source", {})
        kind, where = source.get("type"), f"{path}, package {name}"
        files = package.get("files") or metadata.get("files", {}).get(name, ())
        hashes = [file["hash"] for file in files]
        if kind == "directory":
            needs.folders[canonicalize_name(name)] = path.parent / source["url"]
        elif kind == "file":
            needs.add_file(path.parent / source["url"], where, hashes)
        elif kind == "git":
            address = git_address(source["url"], source["resolved_reference"], source.get("subdirectory"))
            needs.add_pin(name, address, where)
        else:
            if kind == "legacy":
                needs.add_index(source["url"], path.parent)
            needs.add_pin(name, source["url"] if kind == "url" else package["version"], where, hashes)
    return needs


def _is_in_main(package: Table, markers: Mapping[str, str]) -> bool:
    stated = package.get("markers")
    marker = stated.get("main") if isinstance(stated, dict) else stated
    if "main" not in package["groups"] or package.get("optional"):
        return False
    return not marker or Marker(marker).evaluate(markers)


def _reached(packages: list[Table], path: Path, markers: Mapping[str, str]) -> Iterator[Table]:
    """Before Poetry 2, a lock gives a package no group and no marker: they follow from who needs it."""
    versions: dict[str, list[Table]] = {}
    for package in packages:
        versions.setdefault(canonicalize_name(package["name"]), []).append(package)
    roots = declared_needs(path.with_name("pyproject.toml"))
    if not roots or any(root.name not in versions for root in roots):
        logging.getLogger(__name__).warning(
            "%s: no pyproject.toml beside it matches it, so its development packages may be installed too.",
            path,
        )
        needed = {
            each.name for package in packages for each in poetry_needs(package.get("dependencies", {}), path)
        }
        roots = [
            need(name, str(path))
            for name, (package, *_) in versions.items()
            if name not in needed
            and not package.get("optional")
            and package.get("category", "main") == "main"
        ]
    pending = [root for root in roots if root.applies(markers)]
    chosen: dict[str, Table] = {}
    seen: set[tuple[str, str]] = set()
    while pending:
        wanted = pending.pop(0)
        if wanted.name not in chosen:
            chosen[wanted.name] = _locked_for(wanted, versions.get(wanted.name, []), path)
            yield chosen[wanted.name]
        package = chosen[wanted.name]
        for extra in ("", *map(canonicalize_name, wanted.requirement.extras)):
            if (wanted.name, extra) not in seen:
                seen.add((wanted.name, extra))
                listed = {
                    str(canonicalize_name(key)): lines for key, lines in package.get("extras", {}).items()
                }
                its_own = poetry_needs(package.get("dependencies", {}), path, listed.get(extra, ()))
                pending += [each for each in its_own if each.applies({**markers, "extra": extra})]


def _locked_for(wanted: Need, candidates: list[Table], path: Path) -> Table:
    for package in reversed(candidates):
        if len(candidates) == 1 or wanted.requirement.specifier.contains(
            package["version"], prereleases=True
        ):
            return package
    raise InputError(f'{path} does not hold "{wanted.requirement}" ({wanted.where}).\nRun `poetry lock`.')
