"""Rebuilds a case from saved or sent sources, where the original files are not at hand."""

import threading
from collections.abc import Mapping
from pathlib import Path

from replayproof.catalogue import load
from replayproof.errors import InputError
from replayproof.model.digests import canonical_digest, sha256
from replayproof.runner.sources import STORE_PREFIX
from replayproof.stores import Store, parse_stores
from replayproof.story import Scenario

# Deep enough for each `../` that a source's name may have.
_STORY_FOLDER = "a/b/c"


class Unpacker:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._loaded: dict[Path, list[Scenario]] = {}
        self._lock = threading.Lock()

    def scenario(self, name: str, story: str, sources: Mapping[str, bytes]) -> Scenario:
        own = {path: content for path, content in sources.items() if not path.startswith(STORE_PREFIX)}
        with self._lock:
            file = self._written(own) / story
            if file not in self._loaded:
                self._loaded[file] = load(file)
        for scenario in self._loaded[file]:
            if scenario.name == name:
                return scenario
        raise InputError(f'The saved {story} defines no scenario "{name}".')

    def factory(self, name: str, sources: Mapping[str, bytes]) -> Store:
        """`name` is `file.py:factory`."""
        own = {
            path.removeprefix(STORE_PREFIX): content
            for path, content in sources.items()
            if path.startswith(STORE_PREFIX)
        }
        with self._lock:
            return parse_stores([f"{self._written(own)}/{name}"])[0]

    def _written(self, files: Mapping[str, bytes]) -> Path:
        root = (
            self._scratch / canonical_digest({name: sha256(content) for name, content in files.items()})[:16]
        )
        if not root.exists():
            for name, content in files.items():
                file = (root / _STORY_FOLDER / name).resolve()
                if not file.is_relative_to(root):
                    raise InputError(f'The source "{name}" would be written outside its folder.')
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
        return root / _STORY_FOLDER
