"""Python values as JSON, with their types kept.

A store that turns a tuple into a list has changed the state, so plain JSON would hide the very
faults we look for. Whatever JSON cannot tell apart becomes a one-key object:

    (1, 2), {1, 2}, frozenset({1})       {"$tuple": [1, 2]}, {"$set": [1, 2]}, {"$frozenset": [1]}
    1.0, float("nan")                    {"$float": "1.0"}, {"$float": "nan"}
    2**53 and beyond                     {"$int": "0x20000000000000"}
    b"hi"                                {"$bytes": "aGk="}
    text with half a surrogate pair      {"$str": BASE64}
    a key that is no text, or is "$..."  {"$dict": [[KEY, VALUE], ...]}
    any other object                     {"$instance": ["module.Class", CONTENTS]}

The last is decoded as an `Instance`, so decoding never imports or runs anything.
"""

from __future__ import annotations

import base64
import collections
import dataclasses
import datetime
import enum
import json
import math
import re
from typing import Any

MAX_DEPTH = 60
LARGE = "(large)"
"""The key under which a value that is too large to compare is summed up."""
# RFC 8785 reads numbers as doubles, which hold no larger integer exactly.
_LARGEST_EXACT = 2**53 - 1
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_SURROGATE = re.compile("[\ud800-\udfff]")


class TooDeepError(ValueError):
    """A value nests further than any real state does, or contains itself."""


@dataclasses.dataclass(frozen=True, eq=False)
class Instance:
    """An object that stayed in the worker: its class as `module.Name`, and its contents."""

    type: str
    value: Any

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Instance) and same(self, other)

    def __hash__(self) -> int:
        return hash(_text(encode(self)))

    def __repr__(self) -> str:
        return f"{self.type}({self.value!r})"


def encode(value: Any, _depth: int = 0) -> Any:
    if _depth > MAX_DEPTH:
        raise TooDeepError(f"a value nests more than {MAX_DEPTH} levels deep, or contains itself")
    kind, below = type(value), _depth + 1
    if value is None or kind is bool:
        return value
    if kind is str:
        return {"$str": _base64(value.encode("utf-8", "surrogatepass"))} if _unpaired(value) else value
    if kind is int:
        return value if abs(value) <= _LARGEST_EXACT else {"$int": hex(value)}
    if kind is float:
        return value if math.isfinite(value) and not value.is_integer() else {"$float": repr(value)}
    if kind is bytes:
        return {"$bytes": _base64(value)}
    if kind is list:
        return [encode(item, below) for item in value]
    if kind is tuple:
        return {"$tuple": [encode(item, below) for item in value]}
    if kind is set or kind is frozenset:
        return {f"${kind.__name__}": sorted((encode(item, below) for item in value), key=_text)}
    if kind is dict:
        if all(type(key) is str and not key.startswith("$") and not _unpaired(key) for key in value):
            return {key: encode(item, below) for key, item in value.items()}
        pairs = ([encode(key, below), encode(item, below)] for key, item in value.items())
        return {"$dict": sorted(pairs, key=_text)}
    if kind is not Instance:
        value = Instance(f"{kind.__module__}.{kind.__qualname__}", _contents(value))
    return {"$instance": [value.type, encode(value.value, below)]}


def decode(data: Any) -> Any:
    if isinstance(data, list):
        return [decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    if len(data) == 1:
        ((tag, body),) = data.items()
        if tag in _DECODERS:
            return _DECODERS[tag](body)
    return {key: decode(item) for key, item in data.items()}


def same(left: Any, right: Any) -> bool:
    """Equal in value and in type at every level: `1` is not `True`, and NaN is NaN."""
    return same_encoded(encode(left), encode(right))


def same_encoded(left: Any, right: Any) -> bool:
    return _text(left) == _text(right)


def show(data: Any) -> str:
    """An encoded value as a Python programmer would write it, the same on every run."""
    if isinstance(data, list):
        return f"[{', '.join(map(show, data))}]"
    if not isinstance(data, dict):
        return repr(data)
    tag, body = next(iter(data.items())) if len(data) == 1 else (None, data)
    if tag == "$tuple":
        return f"({', '.join(map(show, body))}{',' if len(body) == 1 else ''})"
    if tag in ("$set", "$frozenset"):
        members = f"{{{', '.join(map(show, body))}}}" if body else ""
        return members if members and tag == "$set" else f"{tag[1:]}({members})"
    if tag == "$dict":
        return f"{{{', '.join(f'{show(key)}: {show(item)}' for key, item in body)}}}"
    if tag == "$instance":
        return f"{body[0]}({show(body[1])})"
    if tag == "$int" and len(body) > 1000:  # Python refuses to print these in decimal.
        return str(body)
    if tag in _DECODERS:
        return repr(decode(data))
    return f"{{{', '.join(f'{key!r}: {show(item)}' for key, item in data.items())}}}"


def _contents(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, datetime.datetime):
        return {"time": value.isoformat(), "zone": str(value.tzinfo)}
    if isinstance(value, collections.deque):
        return {"items": list(value), "maxlen": value.maxlen}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = (field.name for field in dataclasses.fields(value))
        return {name: getattr(value, name) for name in names if hasattr(value, name)}
    for plain in (dict, list, tuple, set, frozenset):
        if isinstance(value, plain):
            return plain(value)
    if hasattr(type(value), "model_fields"):
        return {**vars(value), **(getattr(value, "model_extra", None) or {})}
    if _ADDRESS.search(repr(value)) and not callable(value) and hasattr(value, "__dict__"):
        return dict(vars(value))
    return _ADDRESS.sub("", repr(value))


def _unpaired(text: str) -> bool:
    return not text.isascii() and _SURROGATE.search(text) is not None


def _base64(raw: bytes) -> str:
    return base64.b64encode(raw).decode()


def _text(data: Any) -> str:
    return json.dumps(data, sort_keys=True)


_DECODERS: dict[Any, Any] = {
    "$str": lambda body: base64.b64decode(body).decode("utf-8", "surrogatepass"),
    "$int": lambda body: int(body, 16),
    "$float": float,
    "$bytes": base64.b64decode,
    "$tuple": lambda body: tuple(map(decode, body)),
    "$set": lambda body: set(map(decode, body)),
    "$frozenset": lambda body: frozenset(map(decode, body)),
    "$dict": lambda body: {decode(key): decode(item) for key, item in body},
    "$instance": lambda body: Instance(body[0], decode(body[1])),
}
