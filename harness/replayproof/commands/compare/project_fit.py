"""The side of a comparison that is the user's project, and where the other is not what it would install."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from packaging.version import InvalidVersion, Version

from replayproof.environments import Lock, misfits, of_project, resolve_lock
from replayproof.errors import ReplayproofError

# These keep their meaning beside a folder of the same name.
_NAMED = re.compile(r"latest|default|upgraded|v?\d+(\.\d+)+")


def project_among(envs: Iterable[str]) -> str | None:
    """None if both are files: those are two states of a project, each as it is meant."""
    own = [env for env in envs if os.path.exists(os.path.expanduser(env)) and not _NAMED.fullmatch(env)]
    return own[0] if len(own) == 1 else None


def is_in_a_project(env: str) -> bool:
    """A lone lock on the new side is only a candidate, and the old side need not have its packages."""
    path = Path(env).expanduser()
    return path.is_dir() or any(
        path.with_name(name).exists() for name in ("pyproject.toml", "langgraph.json")
    )


def warnings_for(other: Lock, project: str, own: Lock, python: str | None) -> Iterator[str]:
    """`own` is the lock of the ENV `project`."""
    found = misfits(other, project, python=python)
    # What the dropped packages require of LangGraph shows only by resolving.
    with contextlib.suppress(KeyError, InvalidVersion, ReplayproofError):
        if (asked := Version(other.pins["langgraph"])) > Version(own.pins["langgraph"]):
            highest = resolve_lock(of_project("upgraded", project), python=python).pins["langgraph"]
            if asked > Version(highest):
                found.append(f"has a LangGraph that the project cannot install: it allows {highest} at most")
    if found:
        yield from (f"{other.name} {misfit}." for misfit in found[:-1])
        yield f"{other.name} {found[-1]}. The ENV upgraded is what the project can install."
