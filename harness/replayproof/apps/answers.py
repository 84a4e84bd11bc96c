"""Answers as the user writes them: JSON, `edit:JSON`, `leave` or `call:module.function`."""

import contextlib
from typing import Any

from replayproof.errors import InputError
from replayproof.plays.conversation import Answer
from replayproof.textfiles import read_json
from replayproof.wire.values import encode


def from_flag(text: str, flag: str) -> Any:
    """An `Answer` where a plain value would not say the same."""
    text = text.strip()
    if text == "leave":
        return Answer("leave")
    if text.startswith(("edit:", "call:")):
        return _move(text, flag)
    value = read_json(text, flag)
    return value if as_answer(value).kind == "value" else Answer("value", encode(value))


def as_answer(written: Any) -> Answer:
    """In a file or from Python, a string is a plain value unless it is wholly one of the other forms."""
    if isinstance(written, Answer):
        return written
    if isinstance(written, str) and written == "leave":
        return Answer("leave", written)
    if isinstance(written, str) and written.startswith(("edit:", "call:")):
        with contextlib.suppress(InputError):
            return _move(written, "answer")
    return Answer("value", encode(written))


def _move(text: str, where: str) -> Answer:
    kind, _, rest = (part.strip() for part in text.partition(":"))
    if kind == "call":
        if "." not in rest or not all(map(str.isidentifier, rest.split("."))):
            raise InputError(
                f'{where}: "{text}" must name a module and a function, as in call:review.approve.'
            )
        return Answer("call", rest)
    update = read_json(rest, f"{where} edit:")
    if not isinstance(update, dict):
        raise InputError(f'{where}: edit: takes the state\'s keys to change, as in edit:{{"amount": 9}}.')
    return Answer("edit", encode(update))
