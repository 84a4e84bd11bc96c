"""Watching a user's app in a worker."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from replayproof.wire.records import Operation


@dataclass(frozen=True)
class Watch(Operation[None]):
    """Before the app is imported."""

    served_by = "apps.watching"
    keys: dict[str, str | None]
    stubs: Any
    """Encoded."""


@dataclass(frozen=True)
class BeginWatching(Operation[None]):
    served_by = "apps.watching"


@dataclass(frozen=True)
class KeepInputs(Operation[None]):
    served_by = "apps.watching"


@dataclass(frozen=True)
class Seen(Operation[Any]):
    served_by = "apps.watching"


@dataclass(frozen=True)
class Rehearse(Operation[Any]):
    served_by = "audit.rehearsing"
    arguments: Any
