"""What the projects tell before any thread is played: whether anything changes, and what they spell."""

import contextlib
import dataclasses
import filecmp
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

from replayproof.apps.code_versions import AuditedGraph, CodeVersion
from replayproof.apps.masks import looks_secret, masked
from replayproof.apps.project import Project
from replayproof.apps.spelling import words_of
from replayproof.confinement.project_copy import is_tool_folder
from replayproof.receipts.layout import MANIFEST
from replayproof.wire.projects import Loaded

_MOST_FILES = 20_000


@dataclasses.dataclass(frozen=True)
class SourceFacts:
    may_have_changed: bool
    """False only if the old code's files, variables and pins are known to be those of the new."""
    changed_variables: list[str]
    masked_variables: list[str]
    """Those of them that strict mode would mask although they do not look like secrets."""
    words: frozenset[str]
    """A dict's key that is none of these came from stored data."""


def facts_of(graphs: list[AuditedGraph], loaded: Mapping[tuple[str, str], Loaded]) -> SourceFacts:
    """`loaded` is by side and graph."""

    def variables(side: CodeVersion) -> dict[str, str]:
        """With those that it sets as it loads, as from a `.env`."""
        given = side.app.settings.variables | loaded[side.label, side.app.project.name].variables
        return {name: text for name, text in given.items() if not text.startswith(str(side.app.project.root))}

    changed, hidden = set(), set()
    for new, old in graphs:
        now, before = variables(new), variables(old) if old else variables(new)
        own = {
            name
            for name in {*now, *before}
            if now.get(name) != before.get(name) and not _is_a_case_path(now.get(name))
        }
        changed |= own
        given = new.app.settings.options
        unmasked = {*given.variables, *given.pass_variables} if "secrets" not in given.permit else own
        for side in (now, before):
            values = {name: side[name] for name in own - unmasked if name in side}
            hidden |= {
                name
                for name, text in masked(values).items()
                if text != values[name] and not looks_secret(name, values[name])
            }
    is_same = not changed and all(old and _is_same_code(new, old) for new, old in graphs)
    return SourceFacts(not is_same, sorted(changed), sorted(hidden), words_of(loaded.values()))


def changed_files(hashes: Mapping[str, str]) -> list[str]:
    """`hashes` are as in `Scanners`."""
    names = {name.removeprefix("old:") for name in hashes if name.endswith(".py")}
    return sorted(name for name in names if hashes.get(name) != hashes.get(f"old:{name}"))


def missing_env_file(project: Project) -> str | None:
    """The one that its langgraph.json names, if that is not there."""
    env = json.loads(project.config.read_bytes()).get("env") if project.config else None
    return env if isinstance(env, str) and not (project.root / env).is_file() else None


def _is_a_case_path(text: str | None) -> bool:
    """An app may put the path of its own folder in a variable, and each process has another copy of that."""
    return bool(text and re.search(r"/app-[0-9a-f]{8}/", text))


def _is_same_code(new: CodeVersion, old: CodeVersion) -> bool:
    """Any file counts, since a node may read its limits from one."""
    ours, theirs = new.app.project, old.app.project
    targets = [project.target.removeprefix(str(project.root)) for project in (ours, theirs)]
    if old.lock != new.lock or targets[0] != targets[1]:
        return False
    if ours.root == theirs.root:
        return True
    databases = tuple(
        str(database.path) for database in (new.database, new.store) if database and database.path
    )
    now, before = (
        _files_in(project.root, (*databases, str(other.root) + "/"))
        for project, other in ((ours, theirs), (theirs, ours))
    )
    with contextlib.suppress(OSError):
        return (
            now is not None
            and now == before
            and all(filecmp.cmp(ours.root / file, theirs.root / file, shallow=False) for file in now)
        )
    return False


def _files_in(root: Path, but: tuple[str, ...]) -> set[str] | None:
    """`None` if there are too many to compare."""
    files: set[str] = set()
    but = tuple(path for path in but if not f"{root}/".startswith(path))
    for folder, inner, names in os.walk(root):
        if MANIFEST in names and "receipts" in inner:  # A saved run.
            inner.clear()
            continue
        inner[:] = [name for name in inner if not is_tool_folder(f"{folder}/{name}")]
        paths = (f"{folder}/{name}" for name in names if name != ".git")
        files.update(os.path.relpath(path, root) for path in paths if not path.startswith(but))
        if len(files) > _MOST_FILES:
            return None
    return files
