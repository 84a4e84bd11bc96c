"""A progress bar on the terminal's last line, which leaves nothing behind."""

import contextlib
import os
import sys
import threading
import time
from typing import Any

from tqdm import tqdm

_LAYOUT = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
_LAYOUT_WITHOUT_AN_END = "{desc}, {elapsed}"
_USUAL_COLUMNS, _SECONDS_PER_TICK = 80, 0.5
_LOCK = threading.RLock()

tqdm.monitor_interval = 0  # Each bar has a clock of its own.
tqdm.set_lock(_LOCK)  # Its default would take a semaphore, for child processes that we lack.


class TerminalBar:
    """With `seconds`, it fills with time and not with work."""

    def __init__(self, seconds: float | None) -> None:
        self._seconds, self._began = seconds, time.monotonic()
        self._drawn: tqdm[Any] | None = None
        self._closed = threading.Event()

    def show(self, text: str, done: int, total: int | None) -> None:
        total = None if self._seconds else total
        layout = _LAYOUT if total or self._seconds else _LAYOUT_WITHOUT_AN_END
        with _LOCK:
            if self._drawn is None:
                self._drawn = tqdm(
                    desc=text,
                    initial=0 if self._seconds else done,
                    total=self._seconds or total,
                    bar_format=layout,
                    smoothing=0,  # Cases differ too much for the last few to tell the time left.
                    leave=False,
                    ncols=_width(),
                    nrows=2,
                )
                threading.Thread(target=self._tick, args=[self._drawn], daemon=True).start()
            self._drawn.desc, self._drawn.bar_format = text, layout
            if not self._seconds:
                self._drawn.n, self._drawn.total = done, total

    def close(self) -> None:
        with _LOCK:
            self._closed.set()
            if self._drawn is not None:
                self._drawn.close()

    def _tick(self, drawn: "tqdm[Any]") -> None:
        """Also while one case takes long, so that a run that works is told from one that hangs."""
        while not self._closed.wait(_SECONDS_PER_TICK):
            with _LOCK:
                if self._seconds:
                    drawn.n = min(time.monotonic() - self._began, self._seconds)
                drawn.ncols = _width()
                drawn.refresh()


def hidden() -> contextlib.AbstractContextManager[None]:
    """What is printed within comes above the bar."""
    return tqdm.external_write_mode(sys.stderr)


def _width() -> int:
    """A container's terminal may have no size. The last column stays free, or the line would wrap."""
    try:
        return (os.get_terminal_size(sys.stderr.fileno()).columns or _USUAL_COLUMNS) - 1
    except OSError:
        return _USUAL_COLUMNS - 1
