"""Building a fresh virtual environment that holds exactly a lock."""

import contextlib
import logging
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from packaging.utils import canonicalize_name, canonicalize_version

from replayproof.environments import cache
from replayproof.environments.bytecode import add_bytecode
from replayproof.environments.interpreters import Interpreter
from replayproof.environments.locks import Lock, is_address, pins_in
from replayproof.environments.tools import (
    ToolFailed,
    run_tool,
    run_uv,
    run_uv_on,
    run_uv_without_dead_indexes,
)
from replayproof.errors import HarnessError
from replayproof.scratch import scratch_folder


class Environment(Struct, frozen=True):
    lock: Lock
    interpreter: Interpreter
    root: Path
    python: Path
    installed: dict[str, str]


@contextlib.contextmanager
def fresh_environment(lock: Lock, interpreter: Interpreter, scratch: Path) -> Iterator[Environment]:
    """Built under `scratch`, and removed on exit."""
    scratch.mkdir(parents=True, exist_ok=True)
    root = Path(tempfile.mkdtemp(prefix="env-", dir=scratch)).absolute()
    try:
        try:
            environment = _build(lock, interpreter, root)
        except ToolFailed as failure:
            raise HarnessError(
                f"{lock.name} cannot be built on Python {interpreter.version}: {failure.explanation}"
            ) from None
        yield environment
    finally:
        shutil.rmtree(root, ignore_errors=True)


def overridden(lock: Lock, interpreter: Interpreter) -> list[str]:
    """The packages that a tool's lock pins against the wishes of others. Only their metadata tells."""
    question = ["overridden", sorted(lock.pins.items()), interpreter.minor]
    names: list[str] | None = cache.recall(question)
    if names is None:
        with scratch_folder() as scratch:
            try:
                unmet = _unmet(lock, _install(lock, interpreter, scratch))
            except ToolFailed as failure:
                raise HarnessError(f"{lock.name} cannot be installed: {failure.explanation}") from None
        names = re.findall(r"requires `([\w.-]+)", "\n".join(unmet))
        cache.remember(question, names)
    return names


def _unmet(lock: Lock, python: Path) -> list[str]:
    """Requirements between packages that do not hold. That is a failure, unless a tool decided it."""
    try:
        run_uv("pip", "check", "--python", python)
    except ToolFailed as failure:
        unmet = re.findall(r"(?m)^The package (.*)", str(failure))
        if not (lock.as_locked and unmet):
            raise
        return unmet
    return []


def _build(lock: Lock, interpreter: Interpreter, root: Path) -> Environment:
    python = _install(lock, interpreter, root)
    if unmet := _unmet(lock, python):
        logging.getLogger(__name__).warning(
            "%s is installed as it is, although: %s", lock.name, "; ".join(unmet)
        )
    site_packages = next(root.glob("lib/*/site-packages"))
    installed = _installed(site_packages)
    if differences := _differences(lock.pins, installed):
        raise HarnessError(f"What was installed differs from {lock.name}: {'; '.join(differences)}.")
    cache_tag = run_tool([python, "-I", "-S", "-c", "import sys; print(sys.implementation.cache_tag)"])
    add_bytecode(site_packages, interpreter, cache_tag.strip())
    return Environment(lock, interpreter, root, python, installed)


def _install(lock: Lock, interpreter: Interpreter, root: Path) -> Path:
    python = root / "bin" / "python"
    run_uv("venv", "--quiet", "--no-project", "--python", interpreter.path, root)
    # Hashes that are there are enforced either way; a package from a repository has none.
    hashed = all(pin.hashes for pin in pins_in(lock.text, lock.name))
    arguments: list[str | Path] = ["sync", "--quiet", "--python", python]
    arguments += ["--require-hashes"] if hashed else []
    try:
        # With the downloads cached this is quicker, and needs no network.
        run_uv_on([lock.text], lock.index_options, *arguments, "--offline")
    except ToolFailed:
        if run_uv_without_dead_indexes([lock.text], lock.index_options, *arguments):
            logging.getLogger(__name__).warning("An extra index of %s could not be reached.", lock.name)
    return python


def _installed(site_packages: Path) -> dict[str, str]:
    named = (path.stem.rpartition("-") for path in site_packages.glob("*.dist-info"))
    return dict(sorted((str(canonicalize_name(name)), version) for name, _, version in named))


def _differences(pins: dict[str, str], installed: dict[str, str]) -> list[str]:
    differences = []
    for name in sorted(pins.keys() | installed.keys()):
        locked, found = pins.get(name, "absent"), installed.get(name, "absent")
        same = (
            name in installed
            if is_address(locked)
            else canonicalize_version(locked) == canonicalize_version(found)
        )
        if not same:
            differences.append(f"{name} is {found}, not {locked}")
    return differences
