"""The cases' HTML, which goes into the page if there is little of it, and else into parts beside it."""

import json
from collections.abc import Iterator
from typing import IO

# The whole catalogue on the default stores stays one file, which can be mailed and read without scripts.
MOST_IN_ONE_FILE = 5_000_000
_PIECE = 2**13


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
            whole = f"{head}</details>" if self.is_large else f"{head}<noscript>{inside}</noscript></details>"
            yield from (whole[at : at + _PIECE] for at in range(0, len(whole), _PIECE))

    def insides(self) -> Iterator[str]:
        return (inside for _, inside in self._cases())

    def _cases(self) -> Iterator[list[str]]:
        self._spool.seek(0)
        return map(json.loads, self._spool)
