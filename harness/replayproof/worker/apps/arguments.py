"""An effect's arguments as data that can be compared between executions.

Clients, connections and LangGraph's own runtime objects change with every call without saying
anything about what was done, so only their class is kept.
"""

from __future__ import annotations

import dataclasses
import datetime
import decimal
import enum
import fractions
import pathlib
import sys
import uuid
from collections.abc import Mapping
from typing import Any

from replayproof.wire.values import Instance
from replayproof.worker.apps.portable import abridged

_DEPTH = 12
_SCALARS = (
    *(type(None), int, float, str, bytes, bytearray, enum.Enum, uuid.UUID, pathlib.PurePath),
    *(decimal.Decimal, fractions.Fraction, datetime.date, datetime.time, datetime.timedelta),
)
_MACHINERY = ("langgraph.", "langchain.tools", "langchain_core.callbacks")


def as_data(value: Any, depth: int = 0) -> Any:
    if isinstance(value := abridged(value) if not depth else value, (*_SCALARS, Instance)):
        return value
    kind, below = type(value), depth + 1
    name = f"{kind.__module__}.{kind.__qualname__}"
    if depth > _DEPTH or name.startswith(_MACHINERY) or callable(value) or _is_run_config(value):
        return Instance(name, None)
    if isinstance(value, Mapping):
        return {key: as_data(item, below) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [as_data(item, below) for item in value]
    if isinstance(value, (set, frozenset)):
        return set(value)
    fields = getattr(value, "__dict__", {})
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    elif not hasattr(kind, "model_fields"):
        fields = {key: item for key, item in fields.items() if isinstance(item, _SCALARS) and _is_own(kind)}
    return Instance(name, {key: as_data(item, below) for key, item in fields.items() if key[0] != "_"})


def take_key(arguments: dict[str, Any], path: str) -> tuple[Any, dict[str, Any]]:
    """The idempotency key at a dotted path in `as_data` arguments, and the arguments without it."""
    first, _, rest = path.partition(".")
    if first not in arguments:
        return None, arguments
    found, others = arguments[first], {name: item for name, item in arguments.items() if name != first}
    if not rest:
        return found, others
    inner = found.value if isinstance(found, Instance) else found
    if not isinstance(inner, dict):
        return None, arguments
    key, remaining = take_key(inner, rest)
    return key, {**others, first: remaining}


def _is_run_config(value: Any) -> bool:
    return (
        isinstance(value, dict) and "configurable" in value and ("callbacks" in value or "metadata" in value)
    )


def _is_own(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return file is not None and not file.startswith((sys.prefix, sys.base_prefix))
