"""Keeping a user's app from doing harm."""

from __future__ import annotations

from dataclasses import dataclass

from replayproof.wire.project_copy import ProjectCopy
from replayproof.wire.records import Operation


@dataclass(frozen=True)
class Confine(Operation[None]):
    """Before any of the user's code runs."""

    served_by = "apps.confinement"
    copy: ProjectCopy
    cwd: str
    allowed: list[tuple[str, int | None]]
    store_dials: bool


@dataclass(frozen=True)
class ListRefusals(Operation[list[str]]):
    """The connections that the guard refused. An app may have caught the error."""

    served_by = "apps.confinement"
