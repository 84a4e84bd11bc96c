"""The last line of report.html and junit.xml: a checksum of the rest, tied to its name and manifest.

The manifest cannot hash these files, since they are made from it and may be rendered again. The
seal shows a plain edit of either, or a report from another run. Like any hash, it stops no forger.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from replayproof.receipts.atomic import atomic_file
from replayproof.receipts.saved_run import SavedRun

SEALS = 2
"""What `Manifest.seals` is in a new run."""
_PIECE = 2**16


def _seal(checksum: str) -> bytes:
    return f"\n<!-- replayproof seal {checksum} -->\n".encode()


def _key(run: SavedRun, name: str) -> bytes:
    return (run.manifest.digest if run.manifest.seals < SEALS else f"{run.manifest_sha256} {name}").encode()


def write_sealed(path: Path, pieces: Iterable[bytes], runs: Iterable[SavedRun]) -> None:
    checksum = hashlib.sha256(b"".join(_key(run, path.name) for run in runs))
    with atomic_file(path) as file:
        for piece in pieces:
            checksum.update(piece)
            file.write(piece)
        file.write(_seal(checksum.hexdigest()))


def seal_is_intact(run: SavedRun, relative: str) -> bool:
    checksum = hashlib.sha256(_key(run, relative))
    seal_size = len(_seal(checksum.hexdigest()))
    with run.open(relative) as (file, size):
        left = size - seal_size
        while left > 0 and (piece := file.read(min(left, _PIECE))):
            checksum.update(piece)
            left -= len(piece)
        return file.read(seal_size) == _seal(checksum.hexdigest())
