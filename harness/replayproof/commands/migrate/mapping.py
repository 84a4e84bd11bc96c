"""The user's mapping: read, and held against the names of both versions. An error gives its line."""

import contextlib
import dataclasses
import pickle
import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from replayproof.errors import InputError, suggestion
from replayproof.model.digests import canonical_digest, sha256
from replayproof.model.migration import SavedMapping
from replayproof.textfiles import parse_toml, read_bytes, read_text
from replayproof.wire.migrations import CodeNaming, Renames

_TABLES = ("nodes", "keys", "values", "defaults")


@dataclasses.dataclass(frozen=True)
class MappingFile:
    path: Path = Path()
    text: str = ""
    nodes: dict[str, str] = dataclasses.field(default_factory=dict)
    keys: dict[str, str] = dataclasses.field(default_factory=dict)
    values: dict[str, str] = dataclasses.field(default_factory=dict)
    defaults: dict[str, Any] = dataclasses.field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "MappingFile":
        blank = cls(path, read_text(path))
        tables = parse_toml(blank.text, path)
        for table, entries in tables.items():
            if table not in _TABLES or not isinstance(entries, dict):
                known = "A mapping has the tables [nodes], [keys], [values] and [defaults]."
                raise blank.error(
                    table,
                    None,
                    f'"{table}" is no table of a mapping.{suggestion(table, {*_TABLES} - {table})}\n{known}',
                )
            for name, entry in entries.items() if table != "defaults" else ():
                if not isinstance(entry, str):
                    inner = ' A node inside a subgraph is "desk/review".' if table == "nodes" else ""
                    raise blank.error(table, name, f'"{name}" must be set to a text in quotes.{inner}')
        return dataclasses.replace(blank, **tables)

    def error(self, table: str, name: str | None, problem: str) -> InputError:
        """The entry's line ends the shortest start of the file that has it."""
        lines = self.text.split("\n")
        for number in range(1, len(lines) + 1):
            with contextlib.suppress(tomllib.TOMLDecodeError):
                found = tomllib.loads("\n".join(lines[:number]))
                if table in found and (name is None or name in found[table]):
                    break
        return InputError(f"{self.path}, line {number}: {problem}")

    def saved(self) -> SavedMapping:
        functions = {key: written.rpartition("/")[2] for key, written in self.values.items()}
        return SavedMapping(self.nodes, self.keys, functions, list(self.defaults))

    def pickled_defaults(self) -> str:
        return pickle.dumps(self.defaults, protocol=4).hex()

    def converters(self, project: Path) -> dict[str, str]:
        """By the old key. A file is looked for beside the mapping, and then in the new code's project."""
        found = {}
        for key, written in self.values.items():
            source, _, function = written.rpartition(":")
            if not (source and re.fullmatch(r"[\w.]+", function)):
                raise self.error("values", key, f'"{written}" is no function. Write FILE.py:FUNCTION.')
            if source.endswith(".py"):
                files = (folder / source for folder in (self.path.parent, project))
                if not (file := next(filter(Path.is_file, files), None)):
                    raise self.error(
                        "values", key, f"there is no {source} beside the mapping or in the project."
                    )
                source = str(file.resolve())
            if self.old_key(key) in found:
                raise self.error(
                    "values", key, f'"{key}" has a converter under its other name too. Keep one.'
                )
            found[self.old_key(key)] = f"{source}:{function}"
        return found

    def old_key(self, key: str) -> str:
        """A converter may go by either name of its key."""
        return key if key in self.keys else next((was for was, now in self.keys.items() if now == key), key)

    def digest(self, project: Path) -> str:
        """Of the entries and the converters' files. Nothing if there is no entry."""
        sources = (written.rpartition(":")[0] for written in self.converters(project).values())
        files = [sha256(read_bytes(source)) for source in sources if source.endswith(".py")]
        entries = [
            self.nodes,
            self.keys,
            self.saved().values,
            {key: repr(value) for key, value in self.defaults.items()},
        ]
        return canonical_digest([entries, files]) if any(entries) else ""

    def fitted(self, namings: list[CodeNaming]) -> list[Renames]:
        """What applies to each graph. Every entry must apply to one at least."""
        fitted = [Renames() for _ in namings]
        for path in sorted(self.nodes, key=lambda path: path.count("/")):
            self._fit_node(path, namings, fitted)
        before, now = ({key for naming in namings for key in naming.keys(side)} for side in ("old", "new"))
        for key in self.keys:
            self._require("keys", key, key, before, "old code has no key")
            self._require("keys", key, self.keys[key], now, "new code has no key")
            for naming, renames in zip(namings, fitted, strict=True):
                if key in naming.keys("old") and self.keys[key] in naming.keys("new"):
                    renames.keys[key] = self.keys[key]
                for parts in naming.old.values() if key in renames.keys else ():
                    self._refuse_merging("keys", key, parts.keys, renames.keys)
        for key in self.values:
            self._require("values", key, was := self.old_key(key), before, "old code has no key")
            self._require("values", key, self.keys.get(was, was), now, "new code has no key")
        for key in self.defaults:
            self._require("defaults", key, key, now, "new code has no key")
        return fitted

    def _fit_node(self, path: str, namings: list[CodeNaming], fitted: list[Renames]) -> None:
        above, target = path[: path.rfind("/") + 1], self.nodes[path]
        known = [
            [level + node for level, parts in naming.old.items() for node in parts.nodes]
            for naming in namings
        ]
        self._require(
            "nodes", path, path, [node for nodes in known for node in nodes], "old code has no node"
        )
        offered = []
        for naming, renames, own in zip(namings, fitted, known, strict=True):
            if path in own and (level := naming.new.get(renames.path(above))):
                offered += level.nodes
                if target in level.nodes:
                    renames.nodes[path] = target
                    self._refuse_merging(
                        "nodes", path, [above + node for node in naming.old[above].nodes], renames.nodes
                    )
        inside = f', inside "{above[:-1]}" or what that is mapped to,' if above else ""
        self._require("nodes", path, target, offered, f"new code has{inside} no node")

    def _require(self, table: str, entry: str, name: str, known: Collection[str], lack: str) -> None:
        if name not in known:
            inside = [other for other in known if other.endswith(f"/{name}")]
            hint = f' Did you mean "{inside[0]}"?' if inside else suggestion(name, known)
            raise self.error(table, entry, f'the {lack} "{name}".{hint}')

    def _refuse_merging(self, table: str, entry: str, beside: list[str], earlier: dict[str, str]) -> None:
        """`beside` are the old names at the entry's level. One without an entry keeps its name."""
        entries = getattr(self, table)
        for other in beside if entry in beside else ():
            target = earlier.get(other) if other in entries else other.rpartition("/")[2]
            if other != entry and target == entries[entry]:
                raise self.error(table, entry, f'"{other}" and "{entry}" would both become "{target}".')
