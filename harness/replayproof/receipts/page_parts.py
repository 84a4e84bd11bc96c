"""The files that a large page loads on demand.

A part is named by its SHA-256, and its page lists it just above the seal, so the seal covers the parts too.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from replayproof.errors import InputError
from replayproof.model.digests import sha256
from replayproof.receipts.atomic import write_atomically
from replayproof.receipts.saved_run import SavedRun

_NAME = r"[0-9a-f]{64}\.js"
# The list of the parts of a page as large as an archive may be.
_LONGEST_LIST = 2**21
_PART_SIZE = 250_000


def parts_folder(page: str) -> str:
    return f"{page.removesuffix('.html')}.parts"


def write_parts(page: Path, pieces: Iterable[str]) -> list[tuple[str, int]]:
    """Returns each part's name, from the page, and how many of the pieces it holds."""
    return [(_write_part(page, batch), len(batch)) for batch in _batches(pieces)]


def _batches(pieces: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for piece in pieces:
        batch.append(piece)
        size += len(piece)
        if size > _PART_SIZE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _write_part(page: Path, pieces: list[str]) -> str:
    """As a script, which is all that a page opened as a file may load."""
    content = f"document.currentScript.pieces = {json.dumps(pieces)};\n".encode()
    name = f"{parts_folder(page.name)}/{sha256(content)}.js"
    if (folder := page.with_name(parts_folder(page.name))).is_symlink():
        raise InputError(f"{folder} is a link, and a report is not written through one. Remove it.")
    write_atomically(page.parent / name, content)
    return name


def parts_listing(parts: Collection[str]) -> bytes:
    return "".join(f"\n<!-- replayproof part {name} -->" for name in parts).encode()


def remove_other_parts(page: Path, parts: Collection[str]) -> None:
    """Those that an earlier rendering of the page left."""
    folder = page.with_name(parts_folder(page.name))
    if folder.is_symlink() or not folder.is_dir():
        return
    for file in folder.iterdir():
        if re.fullmatch(_NAME, file.name) and f"{folder.name}/{file.name}" not in parts:
            file.unlink()
    if not any(folder.iterdir()):
        folder.rmdir()


def parts_of(run: SavedRun, page: str) -> list[str]:
    with run.open(page) as (file, size):
        file.seek(max(size - _LONGEST_LIST, 0))
        end = file.read(_LONGEST_LIST).decode("latin-1")
    return re.findall(rf"\n<!-- replayproof part ({re.escape(parts_folder(page))}/{_NAME}) -->", end)


def part_is_intact(run: SavedRun, part: str) -> bool:
    return Path(part).stem == sha256(run.read(part))
