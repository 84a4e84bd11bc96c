"""Warnings for a side of a comparison that is not what the user's project would install."""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from replayproof.environments import Lock, choose_interpreter, resolve_lock
from replayproof.environments.locks import is_address, requirement_for
from replayproof.environments.solver import dependencies
from replayproof.errors import HarnessError, ReplayproofError
from replayproof.report.wording import listed
from replayproof.textfiles import read_toml

_MOST_NAMED = 8


def project_side(envs: Mapping[str, str], locks: Mapping[str, Lock]) -> str | None:
    """The side that is the user's own file. Two such are two states of a project, each as it is meant."""
    own = [
        side
        for side, lock in locks.items()
        if lock.requirements_sha256 and envs[side] not in ("default", "upgraded")
    ]
    return own[0] if len(own) == 1 else None


def misfits(env: str, project: Lock, other: Lock) -> Iterator[str]:
    """`project` is the lock of `env`."""
    path = Path(os.path.expanduser(env))
    declared = _declared((path if path.is_dir() else path.parent) / "pyproject.toml", project)
    advice = "To compare what the project can install, use the ENV upgraded."
    if dropped := _dropped(project, other, declared):
        more = [f"{len(dropped) - _MOST_NAMED} more"] if len(dropped) > _MOST_NAMED else []
        yield f"{other.name} drops {listed(dropped[:_MOST_NAMED] + more)}, which {project.name} has. {advice}"
    for name, requirements in declared.items():
        for requirement in requirements:
            if name in other.pins and not _allows(requirement, other.pins[name]):
                yield (
                    f"{other.name} has {name} {other.pins[name]}, but the project requires "
                    f"{name}{requirement.specifier}. {advice}"
                )
    # A dropped package has requirements of its own. It may rise to meet them, as far as the project allows.
    wanted = [
        f"{name}{specifier}"
        for name in dropped
        if not is_address(project.pins[name])
        for specifier in [str(one.specifier) for one in declared.get(name, [])] or [f">={project.pins[name]}"]
    ]
    if wanted and not _resolves(wanted, other, project) and _resolves(wanted, project, project):
        yield (
            f"The project cannot install the LangGraph of {other.name}: no allowed release of "
            f"what that side drops works with it. {advice}"
        )


def _resolves(wanted: list[str], release: Lock, project: Lock) -> bool:
    held = [requirement_for(*pin) for pin in release.pins.items() if pin[0].startswith("langgraph")]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "requirements.txt")
        file.write_text("\n".join([*project.index_options, *wanted, *held]), encoding="utf-8")
        try:
            resolve_lock(str(file), python=str(choose_interpreter(project).path))
        except ReplayproofError:
            return False
    return True


def _declared(pyproject: Path, project: Lock) -> dict[str, list[Requirement]]:
    """Only what the lock meets: the rest is overridden, or for another platform or another lock."""
    settings = read_toml(pyproject) if pyproject.is_file() else {}
    lines = []
    for keys in (("project", "dependencies"), ("tool", "uv", "constraint-dependencies")):
        found: object = settings
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        lines += found if isinstance(found, list) else []
    declared: dict[str, list[Requirement]] = {}
    for line in lines:
        with contextlib.suppress(InvalidRequirement):
            requirement = Requirement(str(line))
            name = canonicalize_name(requirement.name)
            if name in project.pins and _allows(requirement, project.pins[name]):
                declared.setdefault(name, []).append(requirement)
    return declared


def _allows(requirement: Requirement, version: str) -> bool:
    return is_address(version) or requirement.specifier.contains(version, prereleases=True)


def _dropped(project: Lock, other: Lock, declared: Mapping[str, object]) -> list[str]:
    """What the project has for its own sake. Another LangGraph may well need other packages."""
    absent = project.pins.keys() - other.pins.keys()
    needed: set[str] = set()
    if absent - declared.keys():
        with contextlib.suppress(HarnessError):  # A lock with overrides does not resolve; all are then named.
            needs = dependencies(project.pins, choose_interpreter(project), project.index_options)
            needed = set().union(*needs.values())
    own = (name for name in absent if name in declared or name not in needed)
    return sorted(own, key=lambda name: (not name.startswith("lang"), name))
