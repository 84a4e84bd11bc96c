"""Does a stored value still suit the class that the new code gives it?"""

from __future__ import annotations

import dataclasses
import enum
import functools
from collections.abc import Iterator
from typing import Any

from replayproof.judging.faults import Fault
from replayproof.worker.scan.reasons import (
    blocked,
    error_of,
    validation_problems,
    warning,
)

_PLAIN = frozenset({str, int, float, bool, type(None)})


def judge_model(model: Any, stored: dict[str, Any]) -> Iterator[Fault]:
    """`model` is what LangGraph made of `stored`: validated if it could be, and forced together if not."""
    kind = type(model)
    if absent := [field for field in _fields(model) if field not in vars(model)]:
        yield blocked("field-missing", "", _name(model), absent=set(absent))
        return
    try:
        kind(**stored)
    except Exception as error:
        # A model with aliases is stored by field name, which it never accepted, and is whole all the same.
        if {problem for _, problem in validation_problems(error)} != {"missing"}:
            yield blocked("value-rejected", "unvalidated", _name(model), error=error_of(error))
            return
    if not _is_flat_and_as_stored(model, stored):
        yield from judge_fields(model, stored)


def _is_flat_and_as_stored(model: Any, stored: dict[str, Any]) -> bool:
    """As most are, which spares them the walk."""
    return (
        _PLAIN.issuperset(map(type, stored.values()))
        and _fields(model) == list(stored)
        and _dump(model) == stored
    )


def judge_fields(loaded: Any, stored: Any) -> Iterator[Fault]:
    """Compare models with the dicts that they were built from, at any depth."""
    if type(stored) in _PLAIN:
        return
    if isinstance(loaded, list | tuple) and isinstance(stored, list | tuple):
        for item, was in zip(loaded, stored, strict=False):
            yield from judge_fields(item, was)
    elif isinstance(loaded, dict) and isinstance(stored, dict):
        for key in loaded.keys() & stored.keys():
            yield from judge_fields(loaded[key], stored[key])
    elif isinstance(stored, dict) and (fields := _fields(loaded)):
        kept = {*fields, *(getattr(loaded, "model_extra", None) or ())}
        lost = stored.keys() - kept - set(getattr(type(loaded), "model_computed_fields", ()))
        added = set(fields) - stored.keys()
        # A validator or an alias that carries the old field over sets the new one.
        defaulted = added - set(getattr(loaded, "model_fields_set", ()))
        if lost and defaulted:
            yield blocked("field-renamed", "", _name(loaded), lost=lost, defaulted=defaulted)
        elif lost and not added:
            yield warning("field-dropped", "", _name(loaded), lost=lost)
        dumped = _dump(loaded)
        for field in sorted(stored.keys() & set(fields)):
            yield from judge_fields(getattr(loaded, field, None), stored[field])
            if field in dumped and _is_altered(stored[field], dumped[field]):
                yield blocked("value-changed", "", _name(loaded), field=field)


def _dump(loaded: Any) -> Any:
    if hasattr(loaded, "model_dump"):
        return loaded.model_dump(warnings=False)
    return {field: getattr(loaded, field) for field in _fields(loaded) if hasattr(loaded, field)}


def _is_altered(stored: Any, dumped: Any) -> bool:
    if type(stored) is type(dumped) in _PLAIN and stored == dumped:
        return False
    if isinstance(stored, list | tuple) and isinstance(dumped, list | tuple):
        return len(stored) != len(dumped) or any(map(_is_altered, stored, dumped))
    if isinstance(stored, dict) and isinstance(dumped, dict):
        return any(_is_altered(stored[key], dumped[key]) for key in stored.keys() & dumped.keys())
    if isinstance(dumped, enum.Enum):
        dumped = dumped.value
    is_number = isinstance(stored, int | float) and stored == stored  # NaN equals nothing.
    return (is_number or type(stored) is str) and bool(stored != dumped)


def _fields(value: Any) -> list[str]:
    return _fields_of(value.__class__)


@functools.cache
def _fields_of(kind: Any) -> list[str]:
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    return list(kind.model_fields if hasattr(kind, "model_fields") else getattr(kind, "__fields__", ()))


def _name(value: Any) -> str:
    return f"{type(value).__module__}.{type(value).__name__}"
