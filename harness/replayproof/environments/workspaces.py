"""The local projects that a uv.lock covers."""

import os
from pathlib import Path
from typing import Any

from replayproof.textfiles import read_toml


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
    return list(local_packages(read_toml(lock), root).values()) if lock.is_file() else []


def workspace_lock(project: Path) -> Path | None:
    """The uv.lock above a project that is a member of a workspace."""
    project = project.resolve()
    if (project / "pyproject.toml").is_file():
        for folder in project.parents:
            if project in local_folders(folder):
                return folder / "uv.lock"
    return None
