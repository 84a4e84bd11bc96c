"""Files that appear whole or not at all, even if the disk fills or the process is killed."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from replayproof.errors import InputError

UNFINISHED_SUFFIX = ".unfinished"


@contextlib.contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not `tempfile`, whose files only their owner may read: evidence is for sharing.
    unfinished = path.with_name(f".{os.urandom(8).hex()}{UNFINISHED_SUFFIX}")
    try:
        with unfinished.open("x+b") as file:
            yield file
        unfinished.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(unfinished)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with contextlib.suppress(OSError):
            unfinished.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    with atomic_file(path) as file:
        file.write(content)


def write_text(path: Path, text: str) -> None:
    """Replace a file that the user named whole, or leave it as it was."""
    try:
        if path.exists() and not path.is_file():  # /dev/stdout, or a pipe
            path.write_text(text, encoding="utf-8")
        else:
            write_atomically(path.resolve(), text.encode())
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None
