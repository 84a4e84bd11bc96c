"""From any form of ENV to a complete lock."""

import contextlib
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

import msgspec

from replayproof import bundled
from replayproof.environments import upgrading
from replayproof.environments.building import overridden
from replayproof.environments.env_forms import (
    SAVERS,
    UPGRADED,
    EnvReading,
    day_after_newest,
    of_that_time,
    project_here,
    read_env,
)
from replayproof.environments.interpreters import Interpreter, choose_interpreter
from replayproof.environments.locks import (
    Lock,
    Pin,
    lock_text,
    pins_in,
    requirement_for,
    saved_lock,
)
from replayproof.environments.needs import Need, Needs, need
from replayproof.environments.pyproject import uv_setting
from replayproof.environments.requirements_file import add_requirement
from replayproof.environments.solver import solve
from replayproof.errors import HarnessError, InputError, ReplayproofError


def resolve_lock(
    env: str | None, *, extras: Sequence[str] = (), python: str | None = None, exact: bool = False
) -> Lock:
    """`None` and `default` are the bundled lock. `extras` go on top, and change no pin that the user wrote.

    `upgraded:ENV` is that ENV with LangGraph raised; `upgraded` is the same for the project that we stand in.
    """
    word, _, base = (env or "").strip().partition(":")
    is_upgrade = word.lower() == UPGRADED
    read = read_env((base or project_here()) if is_upgrade else env, python)
    if exact:
        if read.file:
            _refuse_ranges(read.needs, read.file)
        choose_interpreter(read.unsolved, python=str(read.interpreter.path), exact=True)
    pins = solve(read.needs, read.interpreter, read.unsolved.name, read.as_of)
    if read.added:
        pins = _with_extras(pins, read.added, read, None)
    if is_upgrade:
        name = f"{read.unsolved.name} {UPGRADED}"
        pins = upgrading.upgraded(pins, read.needs, read.file, read.interpreter, name)
        read.unsolved, read.as_of = Lock(name, "", {}, None, read.unsolved.python), None
        read.needs.complete = True
    extras = of_that_time(extras, read.as_of)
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
    read = read_env(project, python)
    pinned = [Pin(each.name, each.pinned) for each in read.needs.wanted if each.pinned]
    # With no solving, a file of nothing but pins counts as a lock: its packages matter, not their versions.
    own = upgrading.own_requirements(
        read.needs, pinned if len(pinned) == len(read.needs.wanted) else [], read.file
    )
    own = own or [
        need(f"{each.name} ; {each.requirement.marker}" if each.requirement.marker else each.name, project)
        for each in read.needs.wanted
    ]
    # A project that overrides a package has set its own requirement aside.
    overrides = uv_setting(read.file and read.file.with_name("pyproject.toml"), "override-dependencies")
    own = [each for each in own if each.name not in {one.name for one in overrides}]
    return upgrading.misfits(own, lock.pins, read.interpreter.markers())


def repinned(lock: Lock, changes: Mapping[str, str], name: str, *, python: str | None = None) -> Lock:
    """`lock` with some packages at other versions and the rest held. A conflict is a `HarnessError`.

    A package that only the new versions need is resolved as of the day after the newest of them.
    """
    held = [pin for pin in pins_in(lock.text, lock.name) if pin.name not in changes]
    needs = Needs(index_options=list(lock.index_options))
    needs.wanted += [need(pin.requirement, lock.name, pin.hashes) for pin in held]
    needs.wanted += [need(f"{package}=={version}", name) for package, version in changes.items()]
    interpreter = choose_interpreter(lock, python=python)
    pins = _solve_around(lock, needs, interpreter, name, day_after_newest(changes))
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


def _locked(unsolved: Lock, pins: list[Pin], interpreter: Interpreter, needs: Needs) -> Lock:
    text = lock_text(
        pins,
        python=unsolved.python,
        resolved_for=interpreter.minor,
        requirements_sha256=unsolved.requirements_sha256,
        as_locked=needs.complete,
    )
    return msgspec.structs.replace(saved_lock(text, unsolved.name), index_options=tuple(needs.index_options))


def _refuse_ranges(needs: Needs, path: Path) -> None:
    pinned = {need.name for need in (*needs.wanted, *needs.constraints) if need.pinned}
    for wanted in needs.wanted:
        if wanted.name not in pinned:
            raise InputError(
                f'{wanted.where}: "{wanted.requirement}" is a range, and --exact needs pins.\n'
                f"Pin it with: replayproof lock {path} -o requirements.lock"
            )


def _with_all(pins: list[Pin], extras: Sequence[str], read: EnvReading) -> list[Pin]:
    """An old saver with today's driver installs and then fails, so a file gets the savers of its time."""
    versions = {pin.name: pin.version for pin in pins}
    savers = [extra for extra in extras if extra in SAVERS and extra not in versions]
    dated: dict[str, str] = {
        name: versions[name] for name in ("langgraph", "langgraph-checkpoint") if name in versions
    }
    if savers and dated and read.as_of is None and read.unsolved.name != "latest":
        with contextlib.suppress(ReplayproofError):  # With no dates, or nothing that old, today's are next.
            pins = _with_extras(pins, savers, read, day_after_newest(dated))
    return _with_extras(pins, extras, read, read.as_of)


def _extra_needs(extras: Sequence[str], base: Needs) -> Needs:
    needs = Needs(constraints=base.constraints, index_options=base.index_options)
    for extra in extras:
        add_requirement(extra.strip(), "--with", Path(), needs)
    return needs


def _with_extras(
    pins: list[Pin], extras: Sequence[str], read: EnvReading, as_of: datetime | None
) -> list[Pin]:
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
    lock: Lock, needs: Needs, interpreter: Interpreter, name: str, as_of: datetime | None
) -> list[Pin]:
    """Solve `needs`, which hold the pins of `lock`. What its tool overrode stays overridden."""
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


def _resolved_together(extras: Sequence[str], read: EnvReading) -> list[Pin]:
    """For extras that conflict with a version that we chose, and not the user."""
    needs = _extra_needs([extra for extra in extras if extra not in SAVERS], read.needs)
    named = [wanted.name for wanted in needs.wanted]
    name, wanted = f"{read.unsolved.name} with {', '.join(named or extras)}", read.needs.wanted
    if read.file == bundled.DEFAULT_LOCK:
        needs.preferred = [Pin(each.name, str(each.pinned)) for each in wanted]
        wanted = [each for each in wanted if upgrading.is_langgraphs(each.name)]
        read.unsolved = Lock(name, "", {}, None, read.unsolved.python)
    needs.wanted += wanted
    needs.projects += read.needs.projects
    return solve(needs, read.interpreter, name, read.as_of)


def _satisfied(wanted: Need, versions: Mapping[str, str]) -> bool:
    version, requirement = versions.get(wanted.name), wanted.requirement
    if version is None or requirement.url or wanted.hashes or "://" in version:
        return False
    # A lock does not list extras; by custom `psycopg[binary]` is the package `psycopg-binary`.
    has_extras = all(f"{wanted.name}-{extra}" in versions for extra in requirement.extras)
    return has_extras and requirement.specifier.contains(version, prereleases=True)
