"""Imports story files in the controller."""

import re
import sys
import threading
import traceback
import types
from collections.abc import Iterable
from pathlib import Path

from replayproof.errors import InputError
from replayproof.story import Scenario

# Graph files and scripts sit in the same folders, and importing them here would run them.
_IMPORTS_STORY = re.compile(rb"^\s*(from|import) replayproof(\.story\b| import .*\bstory\b)", re.MULTILINE)
_importing = threading.Lock()


def load(path: Path) -> list[Scenario]:
    """The scenarios of a story file, or of every story file below a folder."""
    files = [path] if path.is_file() else list(_story_files(path))
    scenarios = [scenario for file in files for scenario in _load_file(file)]
    if not scenarios:
        raise InputError(f"{path} holds no scenario. `replayproof init` writes one to start from.")
    refuse_duplicates(scenarios)
    return scenarios


def refuse_duplicates(scenarios: Iterable[Scenario]) -> None:
    first: dict[str, Scenario] = {}
    for scenario in scenarios:
        if (other := first.setdefault(scenario.name, scenario)) is not scenario:
            raise InputError(
                f'Two scenarios are named "{scenario.name}": in {_place(other)} and {_place(scenario)}. '
                "Rename one; receipts are matched by name."
            )


def _place(scenario: Scenario) -> str:
    return f"{scenario.file}, line {scenario.story.__code__.co_firstlineno}"


def _story_files(folder: Path) -> Iterable[Path]:
    for entry in sorted(folder.iterdir()):
        if entry.is_dir():
            # Saved runs and environments hold copies of stories.
            foreign = any((entry / marker).exists() for marker in ("pyvenv.cfg", "manifest.json"))
            if not foreign and not entry.is_symlink() and not entry.name.startswith((".", "__")):
                yield from _story_files(entry)
        elif entry.suffix == ".py" and _IMPORTS_STORY.search(
            entry.read_bytes().removeprefix(b"\xef\xbb\xbf")
        ):
            yield entry


class _StoryNamespace(dict[str, object]):
    """Remembers every scenario bound, so that a second of the same name cannot silently replace the first."""

    def __init__(self, module: types.ModuleType) -> None:
        self.module = vars(module)
        self.scenarios: dict[int, Scenario] = {}

    def __setitem__(self, name: str, value: object) -> None:
        self.module[name] = value
        if isinstance(value, Scenario):
            self.scenarios[id(value)] = value

    def __getitem__(self, name: str) -> object:
        return self.module[name]

    def __delitem__(self, name: str) -> None:
        del self.module[name]


def _load_file(given: Path) -> list[Scenario]:
    file = given.resolve()
    if file.suffix != ".py":
        raise InputError(f"{given} is not a story: those are Python files. Give a lock with --env.")
    module = types.ModuleType(f"replayproof_story_{file.stem}")
    module.__file__ = str(file)
    namespace = _StoryNamespace(module)
    with _importing:
        known, writes_bytecode = set(sys.modules), sys.dont_write_bytecode
        sys.modules[module.__name__], sys.dont_write_bytecode = module, True
        sys.path.insert(0, str(file.parent))
        try:
            exec(compile(file.read_bytes(), file, "exec"), vars(module), namespace)
        except (Exception, SystemExit) as error:
            raise _explained(error, given, file) from None
        finally:
            sys.path.remove(str(file.parent))
            sys.dont_write_bytecode = writes_bytecode
            _forget_neighbours(set(sys.modules) - known, file.parent)
    return [scenario for scenario in namespace.scenarios.values() if scenario.file == file]


def _forget_neighbours(imported: set[str], folder: Path) -> None:
    """Another folder may have a module of the same name."""
    for name in imported:
        top = folder / name.partition(".")[0]
        origin = getattr(sys.modules[name], "__file__", None)
        if origin and (Path(origin) == top.with_suffix(".py") or Path(origin).is_relative_to(top)):
            del sys.modules[name]


def _explained(error: BaseException, given: Path, file: Path) -> InputError:
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)
    ]
    line = lines[-1] if lines else getattr(error, "lineno", None)
    where = f"{given}, line {line}" if line else str(given)
    if isinstance(error, InputError):
        return InputError(f"{where}: {error}")
    advice = ""
    if isinstance(error, ModuleNotFoundError) and (error.name or "").startswith("lang"):
        advice = "\nA story runs outside the pinned environment: keep LangGraph code in its graph file."
    return InputError(f"{where}: {type(error).__name__}: {error}{advice}")
