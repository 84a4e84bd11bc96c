"""Keeping a user's app from doing harm."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from replayproof.wire.project_copy import ProjectCopy
from replayproof.wire.records import Operation, Record


@dataclass(frozen=True)
class Denials(Record):
    """What strict mode takes from an app."""

    subprocesses: bool = False
    writes: bool = False
    """Outside the case's folder."""
    secret_paths: list[str] | None = None


@dataclass(frozen=True)
class Confine(Operation[None]):
    """Before any of the user's code runs."""

    served_by = "apps.confinement"
    copy: ProjectCopy
    cwd: str
    allowed: list[tuple[str, int | None]]
    store_dials: bool
    denials: Denials
    landlock: int
    """The version to use; 0 for none."""
    mounts: bool
    mark: int | None
    """By which the controller knows the processes that descend from this one."""


@dataclass(frozen=True)
class HoldNetwork(Operation[None]):
    """Have the kernel refuse what the guard refuses. That is final, so a store that dials goes first."""

    served_by = "apps.confinement"


@dataclass(frozen=True)
class ListRefusals(Operation[list[Any]]):
    """Each `Refusal` of this process and its children. An app may have caught the error."""

    served_by = "apps.confinement"
    forgets: bool = False
    """The next list starts empty."""
