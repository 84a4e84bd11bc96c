"""Telling that a request waits for a lock which another process holds."""

from __future__ import annotations

import contextlib
import sys
import threading
import traceback
from collections.abc import Iterator

from replayproof.wire.watching import BLOCKED
from replayproof.worker.apps.confinement import project_file
from replayproof.worker.points import announcer

_GLANCES, _GLANCE_SECONDS = 12, 0.1


@contextlib.contextmanager
def telling_when_blocked(is_contested: bool) -> Iterator[None]:
    """Such a lock gives no sign, so the only one is that nothing moves in the user's code."""
    ended = threading.Event()

    def glance() -> tuple[int, list[tuple[str, int | None]]]:
        stacks = (traceback.walk_stack(frame) for frame in sys._current_frames().values())
        places = [(frame.f_code.co_filename, line) for stack in stacks for frame, line in stack]
        return announcer().count, [place for place in places if project_file(place[0])]

    def watch() -> None:
        last, still = None, 0
        while not ended.wait(_GLANCE_SECONDS):
            now = glance()
            last, still = now, (still + 1 if now == last and not announcer().is_held else 0)
            if still == _GLANCES:
                announcer().send({"held": BLOCKED, "seen": None})
                return

    watcher = threading.Thread(target=watch, daemon=True)
    if is_contested:
        watcher.start()
    try:
        yield
    finally:
        ended.set()
        if is_contested:
            watcher.join()
