"""Typed messages. A record is a frozen dataclass whose fields are plain JSON or further records.

A value of the code under test is no plain JSON: it goes into a field through `wire.values.encode`.
"""

from __future__ import annotations

import importlib
from typing import Any, ClassVar, Generic, TypeVar

Reply = TypeVar("Reply")
# No encoded value has this key, since `wire.values` escapes every key that starts with "$".
_TAG = "$record"
_PACKAGES = ("replayproof.wire.", "replayproof.confinement.", "replayproof.plays.", "replayproof.judging.")
_CLASSES: dict[str, type[Record]] = {}


class Record:
    _name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._name = f"{cls.__module__}:{cls.__name__}"
        _CLASSES[cls._name] = cls


class Operation(Record, Generic[Reply]):
    """Something that a worker can do, with the type of what it replies."""

    served_by: ClassVar[str]
    """The module of `replayproof.worker` that has its handler. It is imported on first use."""


def flattened(record: object) -> dict[str, Any]:
    if not isinstance(record, Record):
        raise TypeError(f"a {type(record).__name__} is neither JSON nor a record")
    return {_TAG: record._name, **vars(record)}


def revived(fields: dict[str, Any]) -> Any:
    if _TAG not in fields:
        return fields
    name = str(fields.pop(_TAG))
    try:
        if name not in _CLASSES and name.startswith(_PACKAGES):
            importlib.import_module(name.partition(":")[0])
        return _CLASSES[name](**fields)
    except (ImportError, KeyError, TypeError) as error:
        raise ValueError(f"not a record: {name}") from error
