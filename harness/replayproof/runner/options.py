"""How to run, as opposed to what."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from replayproof.wire.records import Operation


def _quietly(_line: str) -> None:
    pass


@dataclass(frozen=True, kw_only=True)
class Options:
    extras: tuple[str, ...] = ()
    """Requirements to add on top of each lock."""
    python: str | None = None
    exact: bool = False
    jobs: int | None = None
    fork: bool = True
    timeout: float = 60.0
    """Seconds that one step may take."""
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Passed to every process, and kept out of receipts."""
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """Further text to keep out of receipts."""
    keep_output: bool = True
    """Whether a case that went wrong keeps the end of what its processes printed."""
    confine_factory: Callable[[Path], Operation[None]] | None = None
    """For an app, whose code a user's saver may import. It is not tried, for want of the app's variables."""
    progress: Callable[[str], None] = _quietly
    """Gets a line of text now and then."""

    @property
    def job_count(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.jobs or cores or 1
