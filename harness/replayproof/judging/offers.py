"""The answers that a question offers beside the one that it was given."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from replayproof.judging.differences import texts
from replayproof.plays.conversation import Answer
from replayproof.plays.history import Delivery

_CHOICE = r"""['"`\[(]?[\w-]+['"`\])]?"""
_CHOICES = re.compile(rf"{_CHOICE}(?:(?:\s*[/|]\s*|,?\s+or\s+|,\s*){_CHOICE})+")
_QUOTED = re.compile(r"""['"`]([\w -]+)['"`]""")


def offered_beside(delivery: Delivery) -> list[Answer]:
    """Each differs from the given answer in one word or one flag."""
    if delivery.answer.kind != "value":
        return []
    shown = [delivery.question.value, delivery.question.schema]
    found = {repr(value): value for value in _variants(delivery.answer.value, shown)}
    return [Answer("value", value) for value in found.values()]


def _variants(answer: Any, shown: Any) -> Iterator[Any]:
    if isinstance(answer, str):
        yield from (word for word in _beside(answer, shown) if word != answer)
    elif isinstance(answer, list):
        for place, item in enumerate(answer):
            yield from ([*answer[:place], other, *answer[place + 1 :]] for other in _variants(item, shown))
    elif isinstance(answer, dict):
        for name, item in answer.items():
            is_offered_flag = isinstance(item, bool) and name in repr(shown)
            yield from (
                answer | {name: other}
                for other in ([not item] if is_offered_flag else _variants(item, shown))
            )


def _beside(word: str, shown: Any) -> Iterator[str]:
    """In a list of words, of records with such a field, among a dict's keys, or in a text."""
    if isinstance(shown, str):
        listed = [re.findall(r"[\w-]+", choices) for choices in _CHOICES.findall(shown)]
        for words in (*listed, _QUOTED.findall(shown)):
            yield from (other for other in words if word in words and other != "or")
    elif isinstance(shown, dict):
        yield from shown if word in shown else _beside(word, list(shown.values()))
    elif isinstance(shown, list):
        records = [item for item in shown if isinstance(item, dict)]
        fields = {name for record in records for name, value in record.items() if value == word}
        yield from texts([record.get(name) for record in records for name in sorted(fields)])
        yield from (item for item in shown if isinstance(item, str) and word in shown)
        for item in shown:
            if not (isinstance(item, dict) and word in item.values()):  # Its other fields are labels.
                yield from _beside(word, item)
