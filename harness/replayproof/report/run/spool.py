"""Text that waits on disk, so that a report's summary can come first without holding its cases in memory."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

_PIECE = 2**13


@contextlib.contextmanager
def spool(folder: Path) -> Iterator[IO[str]]:
    # Beside the report, since /tmp may itself be memory.
    with tempfile.TemporaryFile(
        "w+", encoding="utf-8", errors="backslashreplace", newline="", dir=folder
    ) as file:
        yield file


def replay(file: IO[str]) -> Iterator[str]:
    file.seek(0)
    while piece := file.read(_PIECE):
        yield piece
