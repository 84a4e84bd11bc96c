"""What a confined process is handed."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from replayproof.confinement.project_copy import ProjectCopy
from replayproof.wire.records import Operation, Record

Address = tuple[str, int | None]
"""A host with a port or `None` for any, or the path of a Unix socket."""


@dataclass(frozen=True)
class KernelSupport(Record):
    landlock: bool = False
    supervision: bool = False

    @property
    def missing(self) -> list[str]:
        needs = {
            "Landlock (Linux 5.19 or later, with landlock among its security modules)": self.landlock,
            "seccomp's user notification (Linux 5.19 or later on x86-64 or Arm64, "
            "where a parent may read its children in /proc)": self.supervision,
        }
        return [need for need, is_met in needs.items() if not is_met]


@dataclass(frozen=True)
class Confine(Operation[None]):
    """Before any of the user's code runs."""

    served_by = "apps.confinement"
    copy: ProjectCopy
    cwd: str
    allowed: list[Address]
    kernel: KernelSupport
    unreadable: list[str] = field(default_factory=list)
    """Files and folders with secrets."""
    starts_programs: bool = True
    shows_values: bool = False


@dataclass(frozen=True)
class FindStore(Operation[list[Address]]):
    """Open the store, and tell what it dialled. For a confined process that never loads the app."""

    served_by = "apps.confinement"
    spec: dict[str, Any]
