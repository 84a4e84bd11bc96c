"""Keeps the app's connections and new files away from the user's world."""

from __future__ import annotations

import os
from pathlib import Path

from replayproof.wire.confinement import Confine, ListRefusals
from replayproof.worker.apps.guard import Guard
from replayproof.worker.handlers import serves
from replayproof.worker.points import inside_saver
from replayproof.worker.session import Session

_guard: Guard


@serves(Confine)
def confine(session: Session, request: Confine) -> None:
    global _guard
    _guard = Guard(
        request.allowed, lambda: request.store_dials and (session.opening_store or inside_saver.get())
    )
    _guard.install()
    _work_in_a_mirror(Path(request.cwd), session.dir / "app")


@serves(ListRefusals)
def refusals(session: Session, request: ListRefusals) -> list[str]:
    return list(_guard.refused)


def _work_in_a_mirror(root: Path, mirror: Path) -> None:
    """Relative paths find the project's files, while new ones stay with the case that made them."""
    if not mirror.exists():
        mirror.mkdir()
        for entry in root.iterdir():
            (mirror / entry.name).symlink_to(entry)
    os.chdir(mirror)
