"""What a user's file asks for, whatever its format, before it is resolved."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename

from replayproof.environments.locks import Pin, requirement_for
from replayproof.environments.tools import without_credentials
from replayproof.errors import InputError
from replayproof.model.digests import sha256


@dataclass(frozen=True)
class Need:
    requirement: Requirement
    where: str
    """The file and line, for messages."""
    hashes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return canonicalize_name(self.requirement.name)

    @property
    def pinned(self) -> str | None:
        """The one version or address that it allows, if it is no range."""
        exact = [
            clause.version
            for clause in self.requirement.specifier
            if clause.operator in ("==", "===") and "*" not in clause.version
        ]
        return self.requirement.url or (exact[0] if exact else None)

    def applies(self, markers: Mapping[str, object]) -> bool:
        marker = self.requirement.marker
        return marker is None or marker.evaluate({name: str(value) for name, value in markers.items()})


@dataclass
class Needs:
    wanted: list[Need] = field(default_factory=list)
    constraints: list[Need] = field(default_factory=list)
    """These bind a package only if something wants it."""
    projects: list[str] = field(default_factory=list)
    """Local projects, as `path[extras]`, whose dependencies only their build backend knows."""
    index_options: list[str] = field(default_factory=list)
    requires_python: str = ""
    complete: bool = False
    """`wanted` is a lock: every package, pinned, for the chosen Python. Nothing is resolved."""
    folders: dict[str, Path] = field(default_factory=dict)
    """A lock's local projects, by name. They are imported from their folders, not installed."""
    files: set[str] = field(default_factory=set)
    """The packages that come from a local wheel or source archive."""
    overrides: list[Need] = field(default_factory=list)
    """These replace whatever any package requires of the same name."""
    preferred: list[Pin] = field(default_factory=list)
    """Kept wherever they fit."""
    first: list[str] = field(default_factory=list)
    """These packages get their newest version before the others are chosen."""

    def add_index_option(self, option: str) -> None:
        if option not in self.index_options:
            self.index_options.append(option)

    def add_index(self, index: str, folder: Path) -> None:
        if "://" in index and not index.startswith("file:"):
            self.add_index_option(f"--extra-index-url {index}")
        else:
            self.add_index_option(
                f"--find-links {index if '://' in index else (folder / index).resolve().as_uri()}"
            )

    def add_pin(self, name: str, version: str, where: str, hashes: Iterable[str] = ()) -> None:
        # Some private indexes offer only MD5, which proves nothing.
        strong = tuple(found for found in hashes if found.startswith(("sha256:", "sha384:", "sha512:")))
        self.wanted.append(need(requirement_for(name, version), where, strong))

    def add_file(self, file: Path, where: str, hashes: Iterable[str] = ()) -> None:
        """A local wheel or sdist becomes a pin with a hash, so that its path stays out of the lock."""
        try:
            name, version, *_ = (parse_wheel_filename if file.suffix == ".whl" else parse_sdist_filename)(
                file.name
            )
            content = file.read_bytes()
        except (ValueError, OSError) as error:
            raise InputError(f"{where}: {file.name} is not a package that can be read: {error}") from None
        self.add_pin(name, str(version), where, list(hashes) or [f"sha256:{sha256(content)}"])
        self.files.add(name)
        self.add_index_option(f"--find-links {file.resolve().parent.as_uri()}")


def git_address(url: str, commit: str, subdirectory: str | None) -> str:
    # Poetry keeps git's short form, git@host:path.
    url = re.sub(r"^(git@[^:/]+):", r"ssh://\1/", url)
    return f"git+{url}@{commit}" + (f"#subdirectory={subdirectory}" if subdirectory else "")


def need(text: str, where: str, hashes: tuple[str, ...] = ()) -> Need:
    try:
        return Need(Requirement(text), where, hashes)
    except InvalidRequirement as error:
        cause = str(error).splitlines()[0]
        loose = re.fullmatch(r"([\w.-]+?)\s*[=@:\s]\s*v?(\d[\w.]*)", text)
        remedy = f"Write {loose[1]}=={loose[2]}" if loose else "Write one to a line, as in langgraph==1.2.12"
        raise InputError(
            f'{where}: "{without_credentials(text)[:120]}" is not a requirement ({cause}).\n{remedy}'
        ) from None
