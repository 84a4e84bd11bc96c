"""The forms that an ENV takes, each read into what it asks for."""

import dataclasses
import functools
import os
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, time, timedelta
from pathlib import Path

import msgspec

from replayproof import bundled, textfiles
from replayproof.environments.deployment import CONFIGS, ServerInstall, read_deployment
from replayproof.environments.interpreters import Interpreter, find_interpreter
from replayproof.environments.locks import (
    Lock,
    headers,
    is_as_locked,
)
from replayproof.environments.needs import Needs, need
from replayproof.environments.project_files import (
    REQUIREMENTS,
    TOOL_LOCKS,
    declaring_file,
    lock_above,
    packaging_file,
    read_needs,
)
from replayproof.environments.releases import existed, find_release
from replayproof.environments.requirements_file import add_project, add_requirement, add_requirements
from replayproof.environments.virtualenvs import is_virtualenv, read_virtualenv
from replayproof.errors import HarnessError, InputError, suggestion
from replayproof.model.digests import sha256

COMPANIONS = ("langgraph", "langgraph-checkpoint-sqlite")
"""What an ENV that is not a file always includes."""
SAVERS = ("langgraph-checkpoint-sqlite", "langgraph-checkpoint-postgres")
UPGRADED = "upgraded"
IMAGE = "image:"
"""Before a langgraph.json: what LangGraph's image would install for it."""


@dataclasses.dataclass
class EnvReading:
    """An ENV, before anything is resolved."""

    unsolved: Lock
    needs: Needs
    interpreter: Interpreter
    file: Path | None = None
    as_of: datetime | None = None
    added: list[str] = dataclasses.field(default_factory=list)
    """Requirements that go on top of a lock."""


def project_here() -> str:
    here = Path.cwd()
    if config := next((here / name for name in CONFIGS if (here / name).is_file()), None):
        return str(config)
    if declaring_file(here):
        return str(here)
    if above := lock_above(here):
        return str(above)
    raise InputError(
        "upgraded starts from a project's lock or requirements, and this folder has none.\n"
        "Name them, as in upgraded:path/to/uv.lock"
    )


def read_env(env: str | None, python: str | None) -> EnvReading:
    if env and env.startswith(IMAGE):
        return _read_image(Path(env.removeprefix(IMAGE)).expanduser(), python)
    path = _path_of(env)
    if path is None:
        name, needs, as_of = _named_releases(str(env).strip())
        return EnvReading(Lock(name, "", {}, None, None), needs, find_interpreter(python), as_of=as_of)
    if is_virtualenv(path):
        needs, version = read_virtualenv(path)
        unsolved = Lock(path.resolve().name, "", {}, None, version)
        return EnvReading(unsolved, needs, find_interpreter(python, near=version))
    if path.suffix == ".json":
        return _read_deployment(path, read_deployment(path), python)
    if not path.is_dir():
        return _read_file(path, None, python)
    file = declaring_file(path) or path / "pyproject.toml"
    if not file.is_file():
        raise InputError(f"{env} has no {', '.join(TOOL_LOCKS + REQUIREMENTS)}.\nName the file itself.")
    return _read_file(file, path, python)


def _read_file(path: Path, member: Path | None, python: str | None, near: str | None = None) -> EnvReading:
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
    return EnvReading(Lock(name, "", {}, sha256(content), stated.get("python")), needs, interpreter, path)


def _read_image(path: Path, python: str | None) -> EnvReading:
    deployed = read_deployment(path)
    if deployed.is_aegra:
        raise InputError(f"{path} is for Aegra, and {IMAGE} is for LangGraph's image.\nName the file alone.")
    in_the_image = msgspec.structs.replace(deployed, files=deployed.image_files, python=deployed.image_python)
    read = _read_deployment(path, in_the_image, python)
    read.unsolved = msgspec.structs.replace(read.unsolved, name=f"{IMAGE}{path.name}")
    return read


def _read_deployment(path: Path, deployed: ServerInstall, python: str | None) -> EnvReading:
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
        if file == packaging_file(file.parent):
            add_project(file.with_name("pyproject.toml"), [], str(file), needs)
        else:
            add_requirements(textfiles.read_text(file), file, needs)
    content = b"".join(map(textfiles.read_bytes, (path, *deployed.files)))
    interpreter = find_interpreter(python, near=deployed.python, allowed=needs.requires_python)
    return EnvReading(Lock(path.name, "", {}, sha256(content), None), needs, interpreter, path)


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


def _named_releases(env: str) -> tuple[str, Needs, datetime | None]:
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
    as_of = day_after_newest({one.name: str(one.pinned) for one in given})
    companions = [need(package, env) for package in of_that_time(COMPANIONS, as_of)]
    return name, Needs(wanted=companions + given), as_of


def of_that_time(packages: Sequence[str], as_of: datetime | None) -> list[str]:
    """Before langgraph 0.2, the savers were no packages of their own."""
    return [name for name in packages if name not in SAVERS or as_of is None or existed(name, as_of)]


def day_after_newest(pins: Mapping[str, str]) -> datetime:
    days = []
    for package, version in pins.items():
        day = find_release(package, version).day
        if day is None:
            raise HarnessError(
                f"The index does not say when {package} {version} was released.\nGive a lock file."
            )
        days.append(day)
    return datetime.combine(max(days) + timedelta(days=2), time.min, UTC)
