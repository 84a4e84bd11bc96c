"""The local projects that a uv.lock covers."""

import functools
import os
from pathlib import Path
from typing import Any

from replayproof.textfiles import parse_toml, read_text


def local_packages(uv_lock: dict[str, Any], root: Path) -> dict[str, Path]:
    """By name, the folders that it installs from. An environment built from it leaves them out."""
    return {
        package["name"]: Path(os.path.normpath(root / folder))
        for package in uv_lock.get("package", [])
        for kind, folder in package.get("source", {}).items()
        if kind in ("editable", "directory", "virtual")
    }


def local_folders(root: Path) -> list[Path]:
    lock = root / "uv.lock"
    return list(_folders_in(read_text(lock), lock)) if lock.is_file() else []


@functools.lru_cache(maxsize=8)  # Locating a graph asks several times, and a lock can be megabytes of TOML.
def _folders_in(text: str, lock: Path) -> tuple[Path, ...]:
    return tuple(local_packages(parse_toml(text, lock), lock.parent).values())


def workspace_lock(project: Path) -> Path | None:
    """The uv.lock above a project that is a member of a workspace."""
    project = project.resolve()
    if (project / "pyproject.toml").is_file():
        for folder in project.parents:
            if project in local_folders(folder):
                return folder / "uv.lock"
    return None
