"""Where a case's copy of the project lies, and the project as its processes see it."""

import dataclasses
import itertools
import os
from collections.abc import Mapping
from pathlib import Path

from replayproof.apps.project import Project
from replayproof.model.digests import sha256
from replayproof.wire.project_copy import ProjectCopy

# What is copied ahead, for code that writes without Python's knowledge. Each case pays for it.
_ENTRIES_AHEAD, _BYTES_AHEAD = 60, 2 * 2**20
_LEVELS_ABOVE, _MOST_NEIGHBOURS = 3, 100


def copy_of(project: Project, case: Path, masks: Mapping[str, str]) -> ProjectCopy:
    """Made on the first call for a case. An audit has two projects in one case.

    `masks` has the text that the copy holds in place of a file.
    """
    original = project.root
    above = [folder for folder in original.parents[:_LEVELS_ABOVE] if folder != folder.parent]
    top = case / f"app-{sha256(bytes(original) + bytes(bool(masks)))[:8]}"
    root = top / original.relative_to(above[-1] if above else original.parent)
    copy = ProjectCopy(str(original), str(root), str(case))
    if not top.exists():
        root.parent.mkdir(parents=True)
        root.symlink_to(original)
        for folder, counterpart in zip(above, root.parents, strict=False):
            _link_neighbours(folder, counterpart)
        copy.fill(_ENTRIES_AHEAD, _BYTES_AHEAD)
        for file, text in masks.items():
            place = Path(os.path.normpath(root / os.path.relpath(file, original)))
            copy.own(str(place), follow=False)
            # Beyond a link to a neighbour lies the user's own file.
            if place.parent.resolve().is_relative_to(top) and os.path.lexists(place):
                place.unlink()
                place.write_text(text, "utf-8")
    return copy


def as_copied(project: Project, copy: ProjectCopy) -> Project:
    def inside(path: Path) -> Path:
        # A project that is itself a package is imported from the folder above it.
        is_the_package = path == project.root.parent and (project.root / "__init__.py").is_file()
        return Path(copy.root).parent if is_the_package else Path(copy.inside(str(path)))

    return dataclasses.replace(
        project,
        root=Path(copy.root),
        target=copy.inside(project.target),
        paths=tuple(map(inside, project.paths)),
    )


def _link_neighbours(folder: Path, counterpart: Path) -> None:
    """So that `../shared` and a `.env` further up are still found."""
    try:
        with os.scandir(folder) as listing:
            names = [each.name for each in itertools.islice(listing, _MOST_NEIGHBOURS + 1)]
    except PermissionError:
        names = []
    for name in names if len(names) <= _MOST_NEIGHBOURS else [".env"]:
        if not os.path.lexists(counterpart / name):
            os.symlink(folder / name, counterpart / name)
