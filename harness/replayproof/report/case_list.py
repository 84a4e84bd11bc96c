"""The cases' HTML, which goes into the page if there is little of it, and else into parts beside it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from replayproof.receipts.page_parts import write_part
from replayproof.report.drawing.names import printable

# The whole catalogue on the default stores stays one file, which can be mailed and read without scripts.
MOST_IN_ONE_FILE = 5_000_000
_PART_SIZE = 1_000_000


class CaseList:
    def __init__(self, spool: IO[str]) -> None:
        self._spool = spool
        self._size = 0

    def add(self, head: str, inside: str) -> None:
        """`head` opens a <details> and holds its summary."""
        self._size += len(head) + len(inside)
        self._spool.write(json.dumps([head, inside]) + "\n")

    @property
    def is_large(self) -> bool:
        return self._size > MOST_IN_ONE_FILE

    def markup(self) -> Iterator[str]:
        # With scripts on, a browser keeps the inside of <noscript> as plain text and builds nothing, which
        # keeps a long list quick: the page builds a case when it is opened.
        for head, inside in self._cases():
            yield f"{head}</details>" if self.is_large else f"{head}<noscript>{inside}</noscript></details>"

    def write_parts(self, page: Path) -> dict[str, int]:
        """The insides. Return how many cases each part has, by its name, in the order of the list."""
        return {
            write_html_part(page, insides, at): len(insides) for at, insides in enumerate(self._batches())
        }

    def _batches(self) -> Iterator[list[str]]:
        batch, size = [], 0
        for _, inside in self._cases():
            batch.append(inside)
            size += len(inside)
            if size > _PART_SIZE:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _cases(self) -> Iterator[list[str]]:
        self._spool.seek(0)
        return map(json.loads, self._spool)


def write_html_part(page: Path, pieces: list[str], number: int = 0) -> str:
    """A script, since that is all that a page opened as a file may load. The number keeps twins apart."""
    content = json.dumps([printable(piece) for piece in pieces])
    return write_part(page, f"/* {number} */ document.currentScript.pieces = {content};\n".encode())
