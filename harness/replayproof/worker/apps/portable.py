"""The app's values in a form that two runs can compare: without the case's folder, and never huge."""

from __future__ import annotations

import itertools
import marshal
import zlib
from typing import Any

from replayproof.wire.values import LARGE, Instance, TooDeepError, encode

_LONGEST_TEXT, _MOST_ITEMS, _DEEPEST_LOOK = 100_000, 2000, 4


def portable(value: Any, folder: str) -> Any:
    try:
        return _relocated(encode(abridged(value)), folder)
    except TooDeepError:
        return encode(Instance(type(value).__qualname__, None))


def abridged(value: Any, depth: int = 0) -> Any:
    """A large value becomes its type, length and checksum. Encoding it would cost more than the run."""
    kind = type(value)
    if kind in (str, bytes):
        return _checksum(value) if len(value) > _LONGEST_TEXT else value
    if kind not in (dict, list, tuple):
        return value
    if len(value) > _MOST_ITEMS:
        return _checksum(value)
    if depth == _DEEPEST_LOOK:
        return value
    if kind is dict:
        return {key: abridged(item, depth + 1) for key, item in value.items()}
    return kind(abridged(item, depth + 1) for item in value)


def rough_size(value: Any, depth: int = 0) -> int:
    """In bytes, from a sample of each collection."""
    if isinstance(value, (str, bytes)):
        return len(value)
    if hasattr(type(value), "model_fields"):
        value = vars(value)
    if depth == _DEEPEST_LOOK or not isinstance(value, (dict, list, tuple)) or not value:
        return 8
    sample = list(itertools.islice(value.values(), 30) if isinstance(value, dict) else value[:2])
    return sum(rough_size(item, depth + 1) for item in sample) * len(value) // len(sample)


def _checksum(value: Any) -> Instance:
    crc, starts = 0, range(0, len(value), _LONGEST_TEXT)
    # A text goes in pieces, since a whole copy of it costs more than the sum.
    is_text = isinstance(value, (str, bytes))
    for piece in (value[start : start + _LONGEST_TEXT] for start in starts) if is_text else [value]:
        try:
            crc = zlib.crc32(marshal.dumps(piece, 2), crc)  # Later versions record which objects are shared.
        except ValueError:
            crc = zlib.crc32(repr(piece).encode(errors="replace"), crc)
    return Instance(type(value).__name__, {LARGE: [len(value), f"crc {crc:,}"]})


def _relocated(encoded: Any, folder: str) -> Any:
    if isinstance(encoded, str):
        if len(encoded) > _LONGEST_TEXT:
            return encode(_checksum(encoded))
        return encoded.replace(folder, "<case>")
    if isinstance(encoded, list):
        return [_relocated(item, folder) for item in encoded]
    if isinstance(encoded, dict):
        return {key.replace(folder, "<case>"): _relocated(item, folder) for key, item in encoded.items()}
    return encoded
