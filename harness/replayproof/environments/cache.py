"""The user's cache: downloads, bytecode and resolved locks. Never an environment, never a result.

Every entry appears by an atomic rename, so two runs can share it and a kill leaves nothing half written.
"""

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args

from msgspec import Struct

from replayproof.errors import HarnessError

Part = Literal["downloads", "bytecode", "locks"]
PARTS: tuple[Part, ...] = get_args(Part)


class Usage(Struct, frozen=True):
    name: Part
    files: int
    bytes: int


def root() -> Path:
    import platformdirs

    chosen = os.environ.get("REPLAYPROOF_CACHE")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_cache_path("replayproof")


def folder(part: Part) -> Path:
    # One level down, so that clearing cannot take a folder of the user's that happens to be named `locks`.
    path = root() / "replayproof-1" / part
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HarnessError(
            f"The cache folder cannot be made: {error.strerror}.\nSet REPLAYPROOF_CACHE to a writable folder."
        ) from None
    return path


@contextlib.contextmanager
def in_use(*, alone: bool = False) -> Iterator[None]:
    """Runs share the cache; clearing waits until it is alone."""
    with open(folder("locks").parent / "in-use", "a") as guard:
        fcntl.flock(guard, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield


def recall(question: Any) -> Any:
    """The answer kept for a JSON-like `question`, or `None`."""
    try:
        return json.loads(_entry(question).read_bytes())
    except (OSError, ValueError):
        return None


def remember(question: Any, answer: Any) -> None:
    with in_use():
        entry = _entry(question)
        with tempfile.NamedTemporaryFile("w", dir=entry.parent, delete=False) as draft:
            json.dump(answer, draft)
        os.replace(draft.name, entry)


def _entry(question: Any) -> Path:
    return folder("locks") / f"{hashlib.sha256(json.dumps(question).encode()).hexdigest()}.json"


def usage() -> list[Usage]:
    found = []
    with in_use():
        for part in PARTS:
            sizes = []
            for parent, _, names in os.walk(folder(part)):
                for name in names:
                    with contextlib.suppress(FileNotFoundError):  # another run's draft
                        sizes.append(os.lstat(os.path.join(parent, name)).st_size)
            found.append(Usage(part, len(sizes), sum(sizes)))
    return found


def clear() -> None:
    with in_use(alone=True):
        # Moved aside first: uv would trust a package that a kill had left half deleted.
        discarded = folder("locks").parent / "discarded"
        discarded.mkdir(exist_ok=True)
        for part in PARTS:
            folder(part).rename(Path(tempfile.mkdtemp(dir=discarded)) / part)
        shutil.rmtree(discarded)
