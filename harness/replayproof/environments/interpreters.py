"""Finding the Python that an environment is built on: on the PATH, through uv and pyenv, or by name."""

import contextlib
import functools
import os
import platform
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from packaging.markers import Environment, default_environment
from packaging.specifiers import SpecifierSet

from replayproof.environments import cache
from replayproof.environments.locks import Lock
from replayproof.environments.tools import ToolFailed, run_tool, run_uv
from replayproof.errors import InputError

OLDEST = (3, 10)
_ASK_VERSION = "import sys; print('%d.%d.%d' % sys.version_info[:3])"
_REMEDY = "Install it (uv python install {0}), or give its path with --python."


class Interpreter(Struct, frozen=True):
    path: Path
    version: str
    note: str | None = None
    """States a difference from the Python that the lock was published on."""

    @property
    def minor(self) -> str:
        return self.version.rpartition(".")[0]

    def markers(self) -> Environment:
        """What a requirement's marker is judged by."""
        found = default_environment().copy()
        found["python_version"] = self.minor
        found["python_full_version"] = found["implementation_version"] = self.version
        return found


def choose_interpreter(lock: Lock, *, python: str | None = None, exact: bool = False) -> Interpreter:
    chosen = find_interpreter(python, near=lock.python or lock.resolved_for)
    if lock.python is None or _matches(chosen.version, lock.python):
        return chosen
    difference = f"{lock.name} was published on Python {lock.python}"
    if exact:
        raise InputError(
            f"{difference}, and --exact refuses Python {chosen.version}.\n{_REMEDY.format(lock.python)}"
        )
    return Interpreter(chosen.path, chosen.version, f"{difference}; this run uses {chosen.version}.")


def find_interpreter(python: str | None, *, near: str | None = None, allowed: str = "") -> Interpreter:
    """The one that `python` names; else the nearest to `near` within the range `allowed`; else our own."""
    if python is not None:
        return _named(python.strip(), near)
    ours = Interpreter(Path(os.path.realpath(sys.executable)), platform.python_version().rstrip("+"))
    fits = SpecifierSet(allowed, prereleases=True)
    if ours.version in fits and (near is None or _matches(ours.version, near)):
        return ours
    fitting = [found for found in _present() if found.version in fits]
    if not fitting:
        raise InputError(
            f"The project needs Python {allowed}, and none was found.\n{_REMEDY.format('VERSION')}"
        )
    return _nearest(fitting, near or ours.version)


def _named(python: str, near: str | None) -> Interpreter:
    if re.fullmatch(r"\d+(\.\d+){0,2}", python):
        matching = [found for found in _present() if _matches(found.version, python)]
        if not matching:
            present = ", ".join(sorted({found.version for found in _present()}, key=_numbers))
            raise InputError(
                f"--python {python}: not found among the usable ones ({present}).\n{_REMEDY.format(python)}"
            )
        return _nearest(matching, near or python)
    given = Path(python).expanduser()
    path = shutil.which(given / "bin/python3" if given.is_dir() else given)
    version = _version_of(os.path.abspath(path)) if path else None
    if path is None or version is None:
        raise InputError(f"--python {python}: not a Python that runs.\nGive a version (3.13) or a path.")
    if _numbers(version) < OLDEST:
        raise InputError(f"--python {python}: that is Python {version}, and 3.10 or later is needed.")
    return Interpreter(Path(os.path.abspath(path)), version)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version)[:3])


def _matches(version: str, wanted: str) -> bool:
    return _numbers(version)[: len(_numbers(wanted))] == _numbers(wanted)


def _nearest(candidates: list[Interpreter], wanted: str) -> Interpreter:
    def distance(found: Interpreter) -> tuple[list[int], list[int]]:
        has = _numbers(found.version)
        apart = [abs(one - other) for one, other in zip(has, _numbers(wanted), strict=False)]
        return apart, [-number for number in has]

    return min(candidates, key=distance)


def _present() -> list[Interpreter]:
    paths = dict.fromkeys(os.path.realpath(path) for path in _candidates())
    versions = {path: _version_of(path) for path in paths}
    return [
        Interpreter(Path(path), version)
        for path, version in versions.items()
        if version and _numbers(version) >= OLDEST
    ]


def _candidates() -> Iterator[Path]:
    yield Path(sys.executable)
    # A shim is slow, and what it runs depends on the working directory; pyenv's own folder is read below.
    for folder in (Path(entry) for entry in os.get_exec_path() if not entry.rstrip("/").endswith("shims")):
        with contextlib.suppress(OSError):
            yield from (
                folder / name for name in os.listdir(folder) if re.fullmatch(r"python3(\.\d\d)?", name)
            )
    pyenv = Path(os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv"))
    for installs in (pyenv / "versions", _uv_installs()):
        with contextlib.suppress(OSError):
            yield from sorted(installs.glob("*3.[1-9][0-9]*/bin/python3"))


@functools.cache
def _uv_installs() -> Path:
    try:
        return Path(run_uv("python", "dir").strip())
    except ToolFailed as failure:
        raise InputError(f"uv does not start: {failure.explanation}") from None


def _version_of(path: str) -> str | None:
    try:
        status = os.stat(path)
        question = ["python", path, status.st_mtime_ns, status.st_size]
        version: str | None = cache.recall(question)
        if version is None:
            version = run_tool([path, "-I", "-S", "-c", _ASK_VERSION]).strip()
            if "shims" not in Path(path).parts:
                cache.remember(question, version)
    except (OSError, ToolFailed):
        return None
    return version if re.fullmatch(r"\d+\.\d+\.\d+", version) else None
