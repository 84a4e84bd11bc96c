"""Which file of a project says what to install, and in which format."""

import os
import re
import stat
from collections.abc import Callable
from pathlib import Path

from replayproof.environments.interpreters import Interpreter
from replayproof.environments.needs import Needs
from replayproof.environments.requirements_file import add_project, read_requirements, warn_not_installed
from replayproof.environments.workspaces import workspace_lock
from replayproof.errors import InputError
from replayproof.textfiles import parse_toml, read_text

TOOL_LOCKS = ("uv.lock", "pylock.toml", "poetry.lock")
REQUIREMENTS = ("requirements.lock", "requirements.txt")
SETUP_FILES = ("setup.py", "setup.cfg")
_DYNAMIC = r"^\s*dynamic\s*=[^]]*[\"']dependencies"
_SIGNS_OF_DEPENDENCIES = {
    "pyproject.toml": rf"(?m)^\s*(\[tool.poetry.)?dependencies\b|{_DYNAMIC}",
    "setup.cfg": r"install_requires",
    "setup.py": r"\b(setuptools|distutils)\b",
}
_UNREAD_FORMATS = {
    "Pipfile.lock": "Export it: pipenv requirements --hash > requirements.txt",
    "environment.yml": "Export the environment: pip list --format=freeze > requirements.txt",
}


def find_lock(folder: Path) -> Path | None:
    """A tool's lock comes first, since a requirements file beside it is usually an export."""
    locks = [name for name in TOOL_LOCKS if (folder / name).is_file()]
    if "uv.lock" in locks and "poetry.lock" in locks:
        raise InputError(f"{folder} holds both uv.lock and poetry.lock.\nName the one that you deploy from.")
    return next((folder / name for name in (*locks, *REQUIREMENTS) if (folder / name).is_file()), None)


def declaring_file(folder: Path) -> Path | None:
    """Its lock, that of its workspace, or else the file from which pip would take its dependencies."""
    return find_lock(folder) or workspace_lock(folder) or packaging_file(folder)


def packaging_file(folder: Path) -> Path | None:
    """A setup.py that does not use setuptools is some other script."""
    files = ((folder / name, sign) for name, sign in _SIGNS_OF_DEPENDENCIES.items())
    return next((file for file, sign in files if file.is_file() and re.search(sign, read_text(file))), None)


def lock_above(folder: Path) -> Path | None:
    """The nearest that installs LangGraph, within the repository. Never one in a home or a shared folder."""
    for below, above in zip((folder, *folder.parents), folder.parents, strict=False):
        if os.path.lexists(below / ".git") or above == Path.home() or above.stat().st_mode & stat.S_ISVTX:
            break
        if (found := find_lock(above)) and names_langgraph(found):
            return found
    return None


def names_langgraph(file: Path) -> bool:
    """Itself, or through a package or a file that brings it."""
    sign = rf"(?im)langgraph|langchain(?![-_\w])|deepagents|^\s*(-[re]|\.)|{_DYNAMIC}"
    return bool(re.search(sign, read_text(file)))


def read_needs(
    text: str, path: Path, python_for: Callable[[str], Interpreter], member: Path | None = None
) -> Needs:
    """The format is told by content, so that `git show HEAD:uv.lock > old.lock` works.

    `python_for` chooses within a range of versions. `member` is the folder to install for, in a workspace.
    """
    if re.search(r"^\s*\[\[packages?\]\]", text, re.M) or path.name in TOOL_LOCKS:
        needs = _read_tool_lock(text, path, python_for, member or path.parent)
    elif re.search(r"^\s*\[(project|build-system)\]", text, re.M) or path.name == "pyproject.toml":
        needs = Needs()
        add_project(path, [], str(path), needs)
    elif path.name in SETUP_FILES:
        needs = Needs()
        add_project(path.with_name("pyproject.toml"), [], str(path), needs)
    elif remedy := _UNREAD_FORMATS.get(path.name):
        raise InputError(f"{path}: replayproof does not take packages from this format.\n{remedy}")
    else:
        needs = read_requirements(text, path)
    if not needs.wanted and not needs.projects:
        raise InputError(f"{path}: names no package to install.\nAdd a line such as langgraph==1.2.12")
    return needs


def _read_tool_lock(text: str, path: Path, python_for: Callable[[str], Interpreter], member: Path) -> Needs:
    from replayproof.environments.poetry_lock import read_poetry_lock
    from replayproof.environments.pylock import read_pylock, read_uv_lock

    document = parse_toml(text, path)
    try:
        if "lock-version" in document:
            needs = read_pylock(document, path, python_for)
        elif "metadata" in document:
            needs = read_poetry_lock(document, path, python_for)
        else:
            needs = read_uv_lock(text, path, member, python_for)
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"{path}: not a whole uv.lock, pylock.toml or poetry.lock: {cause}.\nHave its tool rewrite it."
        ) from None
    for name, folder in needs.folders.items():
        if folder.resolve() != member.resolve():
            warn_not_installed(name, str(path))
    return needs
