"""The files that a case depends on."""

import ast
import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from replayproof.errors import InputError
from replayproof.stores import Store
from replayproof.story import Scenario

STORE_PREFIX = "store:"


class Sources:
    """Reads each file once, so that all the receipts of a run speak of the same bytes."""

    def __init__(self) -> None:
        self._files: dict[Path, tuple[bytes, list[str]]] = {}
        self._closures: dict[Path, list[Path]] = {}

    def of(self, scenario: Scenario, store: Store | None, used: Iterable[Path] = ()) -> dict[str, bytes]:
        """Content by path relative to the story. `used` are the graphs and scripts that it ran."""
        named = {}
        if scenario.hashes is None:
            named = self._named([*_declared(scenario), *sorted(used)], scenario.folder, "")
        return dict(sorted((named | self.of_store(store)).items()))

    def of_store(self, store: Store | None) -> dict[str, bytes]:
        file = store.factory_file if store else None
        return self._named([file], file.parent, STORE_PREFIX) if file else {}

    def changed(self, paths: Iterable[Path]) -> list[Path]:
        """Those that were edited after they were first read."""
        files = {file for path in paths for file in self._closure(path)}
        return sorted(
            file for file in files if not file.is_file() or file.read_bytes() != self._read(file)[0]
        )

    def _named(self, roots: Iterable[Path], folder: Path, prefix: str) -> dict[str, bytes]:
        files = (file for root in roots for file in self._closure(Path(os.path.normpath(root))))
        return {prefix + relative_name(file, folder): self._read(file)[0] for file in files}

    def _closure(self, root: Path) -> list[Path]:
        """The file, and the modules beside it that it imports, directly or not."""
        if root not in self._closures:
            found = [root]
            for file in found:
                for module in self._read(file)[1]:
                    found += [each for each in _files_of(module, file, root.parent) if each not in found]
            self._closures[root] = found
        return self._closures[root]

    def _read(self, file: Path) -> tuple[bytes, list[str]]:
        if file not in self._files:
            content = file.read_bytes()
            self._files[file] = content, list(_imports(content)) if file.suffix == ".py" else []
        return self._files[file]


def relative_name(file: Path, folder: Path) -> str:
    name = os.path.relpath(file, folder)
    # A file far from the story would spell out this machine's folders.
    return f"elsewhere/{file.name}" if name.startswith("../../../") else name


def _declared(scenario: Scenario) -> Iterator[Path]:
    if scenario.file:
        yield scenario.file
    module = (scenario.graph or "").rpartition(":")[0]
    for name in (*scenario.files, *([module] if module.endswith(".py") else [])):
        file = Path(os.path.normpath(scenario.folder / name))
        if not file.is_file():
            raise InputError(f"{scenario.name} names {name}, which is not in {scenario.folder}.")
        yield file


def _imports(content: bytes) -> Iterator[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(content)
    except (SyntaxError, ValueError):
        return  # The process that runs it will say what is wrong.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = "." * node.level + (f"{node.module}." if node.module else "")
            yield from (package + alias.name for alias in node.names)


def _files_of(module: str, importer: Path, root: Path) -> Iterator[Path]:
    level = len(module) - len(module.lstrip("."))
    place = importer.parents[min(level, len(importer.parents)) - 1] if level else root
    for part in module.lstrip(".").split("."):
        place = place / part
        yield from (file for file in (place / "__init__.py", place.parent / f"{part}.py") if file.is_file())
        if not place.is_dir():
            return
