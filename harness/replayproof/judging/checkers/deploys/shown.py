"""What a reviewer was shown, and which of a call's arguments were among it."""

from __future__ import annotations

import decimal
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from replayproof.judging.checkers.deploys.histories import CopyHistory
from replayproof.judging.differences import Difference, texts

_NUMBER = re.compile(r"(?<![\w.,])\d(?:[\d,.]*\d)?(?!\w)")
_CENTS = re.compile(r"[.,]\d\d$")
_SHORTEST_WORD = 3


class Shown:
    def __init__(self, questions: Iterable[Any], stored_state: Any = None) -> None:
        self._questions = list(questions)
        self._texts = set(texts(self._questions))
        self._held = set(texts(stored_state))
        self._numbers = {number for text in self._texts for number in _numbers_in(text)}

    @classmethod
    def to_the_reviewer_of(cls, history: CopyHistory) -> Shown:
        return cls((question.value for question in history.shown or ()), history.stored_state)

    @staticmethod
    def numbers_of(text: str) -> list[str]:
        return list(map(str, _numbers_in(text)))

    def holds(self, text: str) -> bool:
        """A word within a sentence counts only if it is the thread's own, and not part of the wording."""
        if (number := _as_number(text)) is not None:
            return abs(number) in self._numbers
        if text in self._texts:
            return bool(text.strip())
        if text not in self._held or len(text) < _SHORTEST_WORD:
            return False
        word = re.compile(rf"(?<!\w){re.escape(text)}(?!\w)")
        return any(map(word.search, self._texts))

    def names(self, key: str) -> bool:
        return key in set(_keys(self._questions))


def broken_promises(after: Any, changed: Sequence[Difference], shown: Shown) -> list[Difference]:
    """Those changes between two calls' arguments that take away a value which the reviewer was shown."""
    kept = set(map(_plain, texts(after)))

    def is_broken(change: Difference) -> bool:
        *_, name = change.exact.split(".")
        if change.kind == "added" or name == "(key)":
            return False
        if change.kind == "length" and all(map(shown.holds, texts(change.left))):
            return bool(change.left)  # A list that was shown whole.
        lost = {_plain(text) for text in texts(change.left) if shown.holds(text)} - set(
            map(_plain, texts(change.right))
        )
        # A value that another argument still carries has moved, or was equal to it by chance.
        has_swapped = change.kind == "value" and any(map(shown.holds, texts(change.right)))
        return bool(lost if (shown.names(name) and change.kind != "missing") or has_swapped else lost - kept)

    return list(filter(is_broken, changed))


def _keys(document: Any) -> Iterator[str]:
    if isinstance(document, dict):
        yield from document
        document = list(document.values())
    if isinstance(document, list):
        for item in document:
            yield from _keys(item)


def _plain(text: str) -> object:
    """Equal for 119, 119.0 and "119", and for a word in either case."""
    number = _as_number(text)
    return text.casefold() if number is None else number


def _as_number(text: str) -> decimal.Decimal | None:
    return decimal.Decimal(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else None


def _numbers_in(text: str) -> Iterator[decimal.Decimal]:
    """An amount such as 1,190.00 or 1.190,00 is often passed on in cents."""
    for written in _NUMBER.findall(text):
        readings = [written.replace(",", ""), written.replace(".", "").replace(",", ".")]
        readings = readings[: 1 if "," not in written else 2]
        readings += [re.sub(r"\D", "", written)] if _CENTS.search(written) else []
        yield from (number for number in map(_as_number, readings) if number is not None)
