"""From any form of ENV to a complete lock."""

import contextlib
import dataclasses
import functools
import os
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from replayproof import bundled, textfiles
from replayproof.environments.building import overridden
from replayproof.environments.deployment import read_deployment
from replayproof.environments.interpreters import Interpreter, choose_interpreter, find_interpreter
from replayproof.environments.locks import (
    Lock,
    Pin,
    headers,
    is_as_locked,
    lock_text,
    pins_in,
    requirement_for,
    saved_lock,
)
from replayproof.environments.project_files import (
    REQUIREMENTS,
    TOOL_LOCKS,
    declaring_file,
    lock_above,
    read_needs,
)
from replayproof.environments.releases import end_of_next_day, existed, find_release
from replayproof.errors import HarnessError, InputError, ReplayproofError, suggestion
from replayproof.model.digests import sha256

if TYPE_CHECKING:
    from replayproof.environments.needs import Need, Needs

COMPANIONS = ("langgraph", "langgraph-checkpoint-sqlite")
"""What an ENV that is not a file always includes."""
SAVERS = ("langgraph-checkpoint-sqlite", "langgraph-checkpoint-postgres")
UPGRADED = "upgraded"


@dataclasses.dataclass
class _Reading:
    """An ENV, before anything is resolved."""

    unsolved: Lock
    needs: "Needs"
    interpreter: Interpreter
    file: Path | None = None
    as_of: datetime | None = None
    added: list[str] = dataclasses.field(default_factory=list)
    """Requirements that go on top of a lock."""


def resolve_lock(
    env: str | None, *, extras: Sequence[str] = (), python: str | None = None, exact: bool = False
) -> Lock:
    """`None` and `default` are the bundled lock. `extras` go on top, and change no pin that the user wrote.

    `upgraded:ENV` is that ENV with LangGraph raised; `upgraded` is the same for the project that we stand in.
    """
    from replayproof.environments.solver import solve
    from replayproof.environments.upgrading import upgraded

    word, _, base = (env or "").strip().partition(":")
    upgrading = word.lower() == UPGRADED
    read = _read((base or _project_here()) if upgrading else env, python)
    if exact:
        if read.file:
            _refuse_ranges(read.needs, read.file)
        choose_interpreter(read.unsolved, python=str(read.interpreter.path), exact=True)
    pins = solve(read.needs, read.interpreter, read.unsolved.name, read.as_of)
    if read.added:
        pins = _with_extras(pins, read.added, read, None)
    if upgrading:
        name = f"{read.unsolved.name} {UPGRADED}"
        pins = upgraded(pins, read.needs, read.file, read.interpreter, name)
        read.unsolved, read.as_of = Lock(name, "", {}, None, read.unsolved.python), None
        read.needs.complete = True
    extras = _of_that_time(extras, read.as_of)
    try:
        pins = _with_all(pins, extras, read)
    except HarnessError:
        if read.needs.complete or (exact and read.file):
            raise
        pins = _with_all(_resolved_together(extras, read), extras, read)
    return _locked(read.unsolved, pins, read.interpreter, read.needs)


def of_project(env: str, project: str | None) -> str:
    """`env`, where a bare `upgraded` means the ENV `project` and not the folder that we stand in."""
    if env.strip().lower() != UPGRADED:
        return env
    return f"{UPGRADED}:{project or 'default'}"


def misfits(lock: Lock, project: str, *, python: str | None = None) -> list[str]:
    """Which packages of the ENV `project` the lock drops, and which of its requirements it breaks."""
    from replayproof.environments import upgrading
    from replayproof.environments.needs import need

    read = _read(project, python)
    pinned = [Pin(each.name, each.pinned) for each in read.needs.wanted if each.pinned]
    # With no solving, a file of nothing but pins counts as a lock: its packages matter, not their versions.
    own = upgrading.own_requirements(
        read.needs, pinned if len(pinned) == len(read.needs.wanted) else [], read.file
    )
    own = own or [
        need(f"{each.name} ; {each.requirement.marker}" if each.requirement.marker else each.name, project)
        for each in read.needs.wanted
    ]
    return upgrading.misfits(own, lock.pins, read.interpreter.markers())


def _project_here() -> str:
    here = Path.cwd()
    if (here / "langgraph.json").is_file():
        return str(here / "langgraph.json")
    if declaring_file(here):
        return str(here)
    if above := lock_above(here):
        return str(above)
    raise InputError(
        "upgraded starts from a project's lock or requirements, and this folder has none.\n"
        "Name them, as in upgraded:path/to/uv.lock"
    )


def _read(env: str | None, python: str | None) -> _Reading:
    from replayproof.environments.virtualenvs import is_virtualenv, read_virtualenv

    path = _path_of(env)
    if path is None:
        name, needs, as_of = _named_releases(str(env).strip())
        return _Reading(Lock(name, "", {}, None, None), needs, find_interpreter(python), as_of=as_of)
    if is_virtualenv(path):
        needs, version = read_virtualenv(path)
        unsolved = Lock(path.resolve().name, "", {}, None, version)
        return _Reading(unsolved, needs, find_interpreter(python, near=version))
    if path.name == "langgraph.json" or re.fullmatch(r"langgraph\..+\.json", path.name):
        return _read_deployment(path, python)
    if not path.is_dir():
        return _read_file(path, None, python)
    file = declaring_file(path) or path / "pyproject.toml"
    if not file.is_file():
        raise InputError(f"{env} has no {', '.join(TOOL_LOCKS + REQUIREMENTS)}.\nName the file itself.")
    return _read_file(file, path, python)


def _read_file(path: Path, member: Path | None, python: str | None, near: str | None = None) -> _Reading:
    content = textfiles.read_bytes(path)
    text = textfiles.decode(content, path)
    stated = headers(text)
    near = stated.get("python") or stated.get("resolved-for") or near
    python_for: Callable[[str], Interpreter] = functools.cache(
        lambda allowed: find_interpreter(python, near=near, allowed=allowed)
    )
    needs = read_needs(text, path, python_for, member)
    interpreter = python_for(needs.requires_python)
    if is_as_locked(text) and stated.get("resolved-for") == interpreter.minor:
        needs.complete = all(each.hashes or each.requirement.url for each in needs.wanted)
    name = "default" if path == bundled.DEFAULT_LOCK else path.name
    return _Reading(Lock(name, "", {}, sha256(content), stated.get("python")), needs, interpreter, path)


def _read_deployment(path: Path, python: str | None) -> _Reading:
    from replayproof.environments.needs import Needs
    from replayproof.environments.requirements_file import add_project, add_requirement, add_requirements

    deployed = read_deployment(path)
    for file in deployed.files:
        if file.name in TOOL_LOCKS or file == deployed.only_file:
            member = next((each for each in deployed.folders if declaring_file(each) == file), None)
            read = _read_file(file, member, python, deployed.python)
            # A lock is installed as it is, and whatever else is listed goes on top.
            read.added = list(deployed.packages)
            for other in (each for each in deployed.files if each != file):
                its_own = read_needs(textfiles.read_text(other), other, lambda _: read.interpreter)  # noqa: B023
                read.added += [str(each.requirement) for each in its_own.wanted]
            return read
    needs = Needs()
    # The server's image brings LangGraph, so a project need not ask for it.
    for line in (*deployed.packages, "langgraph"):
        add_requirement(line, f"{path}, dependencies", path.parent, needs)
    for file in deployed.files:
        if file.name == "pyproject.toml":
            add_project(file, [], str(file), needs)
        else:
            add_requirements(textfiles.read_text(file), file, needs)
    content = b"".join(map(textfiles.read_bytes, (path, *deployed.files)))
    interpreter = find_interpreter(python, near=deployed.python, allowed=needs.requires_python)
    return _Reading(Lock(path.name, "", {}, sha256(content), None), needs, interpreter, path)


def repinned(lock: Lock, changes: Mapping[str, str], name: str, *, python: str | None = None) -> Lock:
    """`lock` with some packages at other versions and the rest held. A conflict is a `HarnessError`.

    A package that only the new versions need is resolved as of the day after the newest of them.
    """
    from replayproof.environments.needs import Needs, need

    held = [pin for pin in pins_in(lock.text, lock.name) if pin.name not in changes]
    needs = Needs(index_options=list(lock.index_options))
    needs.wanted += [need(pin.requirement, lock.name, pin.hashes) for pin in held]
    needs.wanted += [need(f"{package}=={version}", name) for package, version in changes.items()]
    interpreter = choose_interpreter(lock, python=python)
    pins = _solve_around(lock, needs, interpreter, name, _day_after_newest(changes))
    needs.complete = lock.as_locked
    return _locked(Lock(name, "", {}, None, None), pins, interpreter, needs)


def lock_file_text(
    env: str | None, *, extras: Sequence[str] = (), python: str | None = None, exact: bool = False
) -> str:
    """A lock to commit. With `python`, it names that interpreter as the one it was published on."""
    lock = resolve_lock(env, extras=extras, python=python, exact=exact)
    published = choose_interpreter(lock, python=python).version if python else lock.python
    pins = pins_in(lock.text, lock.name)
    return lock_text(
        pins,
        python=published,
        resolved_for=lock.resolved_for,
        requirements_sha256=None,
        as_locked=lock.as_locked,
    )


def _locked(unsolved: Lock, pins: list[Pin], interpreter: Interpreter, needs: "Needs") -> Lock:
    text = lock_text(
        pins,
        python=unsolved.python,
        resolved_for=interpreter.minor,
        requirements_sha256=unsolved.requirements_sha256,
        as_locked=needs.complete,
    )
    return msgspec.structs.replace(saved_lock(text, unsolved.name), index_options=tuple(needs.index_options))


def _path_of(env: str | None) -> Path | None:
    if env is None or env == "default":
        return bundled.DEFAULT_LOCK
    path = Path(os.path.expanduser(env))
    if not env.strip():
        raise InputError("The ENV is empty.\nGive a lock file, a langgraph version, latest, or pins.")
    # A folder of results that is called `latest` or `1.2.16` must not take those names over.
    return None if _is_release(env.strip()) or not os.path.exists(path) else path


def _is_release(env: str) -> bool:
    return bool(re.fullmatch(r"latest|v?\d+(\.\d+)+((a|b|rc|\.post|\.dev)\d+)?", env, re.I))


def _named_releases(env: str) -> tuple[str, "Needs", datetime | None]:
    from replayproof.environments.needs import Needs, need

    if env.lower() == "latest":
        return "latest", Needs(wanted=[need(package, env) for package in COMPANIONS]), None
    if _is_release(env):
        name = find_release("langgraph", env).version
        given = [need(f"langgraph=={name}", env)]
    elif re.search(r"[=<>]", env) and "/" not in env:
        parts = re.split(r",(?![^\[]*\])\s*(?=[A-Za-z])", env.strip(", "))
        given = [need(part, f'ENV "{env}"') for part in parts]
        name = ",".join(str(one.requirement) for one in given)
    else:
        folder = Path(env).parent
        beside = [str(folder / entry) for entry in os.listdir(folder)] if os.path.isdir(folder) else []
        hint = suggestion(env, ["latest", "default", UPGRADED, *beside])
        raise InputError(
            f'There is no file or folder "{env}".{hint}\n'
            "An ENV is a requirements or lock file, a virtual environment, a langgraph version, latest, "
            "upgraded, or pins (langgraph==1.2.12)."
        )
    for one in given:
        if not one.pinned:
            raise InputError(
                f'{one.where}: "{one.requirement}" is a range.\nPin it with ==, or put it in a file.'
            )
    as_of = _day_after_newest({one.name: str(one.pinned) for one in given})
    companions = [need(package, env) for package in _of_that_time(COMPANIONS, as_of)]
    return name, Needs(wanted=companions + given), as_of


def _of_that_time(packages: Sequence[str], as_of: datetime | None) -> list[str]:
    """Before langgraph 0.2, the savers were no packages of their own."""
    return [name for name in packages if name not in SAVERS or as_of is None or existed(name, as_of)]


def _day_after_newest(pins: Mapping[str, str]) -> datetime:
    days = []
    for package, version in pins.items():
        day = find_release(package, version).day
        if day is None:
            raise HarnessError(
                f"The index does not say when {package} {version} was released.\nGive a lock file."
            )
        days.append(day)
    return end_of_next_day(max(days))


def _refuse_ranges(needs: "Needs", path: Path) -> None:
    pinned = {need.name for need in (*needs.wanted, *needs.constraints) if need.pinned}
    for need in needs.wanted:
        if need.name not in pinned:
            raise InputError(
                f'{need.where}: "{need.requirement}" is a range, and --exact needs pins.\n'
                f"Pin it with: replayproof lock {path} -o requirements.lock"
            )


def _with_all(pins: list[Pin], extras: Sequence[str], read: _Reading) -> list[Pin]:
    """An old saver with today's driver installs and then fails, so a file gets the savers of its time."""
    versions = {pin.name: pin.version for pin in pins}
    savers = [extra for extra in extras if extra in SAVERS and extra not in versions]
    dated: dict[str, str] = {
        name: versions[name] for name in ("langgraph", "langgraph-checkpoint") if name in versions
    }
    if savers and dated and read.as_of is None and read.unsolved.name != "latest":
        with contextlib.suppress(ReplayproofError):  # With no dates, or nothing that old, today's are next.
            pins = _with_extras(pins, savers, read, _day_after_newest(dated))
    return _with_extras(pins, extras, read, read.as_of)


def _extra_needs(extras: Sequence[str], base: "Needs") -> "Needs":
    from replayproof.environments.needs import Needs
    from replayproof.environments.requirements_file import add_requirement

    needs = Needs(constraints=base.constraints, index_options=base.index_options)
    for extra in extras:
        add_requirement(extra.strip(), "--with", Path(), needs)
    return needs


def _with_extras(pins: list[Pin], extras: Sequence[str], read: _Reading, as_of: datetime | None) -> list[Pin]:
    from replayproof.environments.needs import need

    needs, name = _extra_needs(extras, read.needs), read.unsolved.name
    versions = {pin.name: pin.version for pin in pins}
    if not needs.projects and all(_satisfied(wanted, versions) for wanted in needs.wanted):
        return pins
    added = ", ".join(wanted.name for wanted in needs.wanted)
    held = [need(pin.requirement, name, pin.hashes) for pin in pins]
    needs.wanted += held
    lock = _locked(read.unsolved, pins, read.interpreter, read.needs)
    return _solve_around(lock, needs, read.interpreter, f"{name} with {added}", as_of)


def _solve_around(
    lock: Lock, needs: "Needs", interpreter: Interpreter, name: str, as_of: datetime | None
) -> list[Pin]:
    """Solve `needs`, which hold the pins of `lock`. What its tool overrode stays overridden."""
    from replayproof.environments.needs import need
    from replayproof.environments.solver import solve

    try:
        return solve(needs, interpreter, name, as_of)
    except HarnessError:
        names = (
            [each for each in overridden(lock, interpreter) if each in lock.pins] if lock.as_locked else []
        )
        asked = [each for each in needs.wanted if each.name in names and not each.requirement.url]
        if not names or not all(
            each.requirement.specifier.contains(lock.pins[each.name], prereleases=True) for each in asked
        ):
            raise
    needs.overrides = [need(requirement_for(each, lock.pins[each]), name) for each in names]
    return solve(needs, interpreter, name, as_of)


def _resolved_together(extras: Sequence[str], read: _Reading) -> list[Pin]:
    """For extras that conflict with a version that we chose, and not the user."""
    from replayproof.environments.solver import solve
    from replayproof.environments.upgrading import is_langgraphs

    needs = _extra_needs([extra for extra in extras if extra not in SAVERS], read.needs)
    named = [wanted.name for wanted in needs.wanted]
    name, wanted = f"{read.unsolved.name} with {', '.join(named or extras)}", read.needs.wanted
    if read.file == bundled.DEFAULT_LOCK:
        needs.preferred = [Pin(each.name, str(each.pinned)) for each in wanted]
        wanted = [each for each in wanted if is_langgraphs(each.name)]
        read.unsolved = Lock(name, "", {}, None, read.unsolved.python)
    needs.wanted += wanted
    needs.projects += read.needs.projects
    return solve(needs, read.interpreter, name, read.as_of)


def _satisfied(wanted: "Need", versions: Mapping[str, str]) -> bool:
    version, requirement = versions.get(wanted.name), wanted.requirement
    if version is None or requirement.url or wanted.hashes or "://" in version:
        return False
    # A lock does not list extras; by custom `psycopg[binary]` is the package `psycopg-binary`.
    has_extras = all(f"{wanted.name}-{extra}" in versions for extra in requirement.extras)
    return has_extras and requirement.specifier.contains(version, prereleases=True)
