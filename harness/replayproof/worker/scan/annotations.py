"""An annotation as plain data, and the places where a stored value departs from it.

Classes go by name, so that the old code's annotations can be tried in the new code's process.
"""

from __future__ import annotations

import collections.abc as abc
import dataclasses
import functools
import inspect
import sys
import types
import typing
from collections.abc import Iterator
from typing import Any, NamedTuple

_MAX_DEPTH = 6
_COLLECTIONS = (abc.Sequence, abc.MutableSequence, abc.Set, abc.MutableSet, abc.Collection, abc.Iterable)
_MAPPINGS = (abc.Mapping, abc.MutableMapping)
# Tuples are stored as lists, and a whole number serves as a float.
_SERVES_AS = {"list": "tuple", "int": "float"}


class _Container(NamedTuple):
    name: str
    items: Shape | None = None
    fields: dict[str, Shape | None] | None = None
    """Of a TypedDict."""
    required: frozenset[str] = frozenset()


@dataclasses.dataclass
class Shape:
    """What an annotation allows. `None` in its place allows anything."""

    classes: set[str] = dataclasses.field(default_factory=set)
    literals: set[str] = dataclasses.field(default_factory=set)
    containers: list[_Container] = dataclasses.field(default_factory=list)

    def field(self, name: str) -> Shape | None:
        return next((each.fields.get(name) for each in self.containers if each.fields), None)


class Misfit(NamedTuple):
    kind: str
    """`type`; or, in a TypedDict, `required` or `optional` for an absent field and `unknown` for a spare."""
    path: str
    name: str
    """Of the stored type, or of the field."""


def shape_of(annotation: Any, depth: int = 0) -> Shape | None:
    shape = Shape()
    return shape if depth < _MAX_DEPTH and _allow(shape, annotation, depth + 1) else None


def _allow(shape: Shape, annotation: Any, depth: int) -> bool:
    """False if the annotation allows anything, or is beyond us."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    kind = origin or annotation
    if origin is typing.Union or origin is types.UnionType:
        return all(_allow(shape, each, depth) for each in arguments)
    if origin is typing.Annotated or getattr(origin, "_name", "") in ("Required", "NotRequired", "ReadOnly"):
        return _allow(shape, arguments[0], depth)
    if origin is typing.Literal:
        shape.literals.update(map(repr, arguments))
    elif kind is Any or not inspect.isclass(kind) or getattr(kind, "_is_protocol", False):
        return False
    elif hasattr(kind, "__required_keys__"):
        fields = {name: shape_of(each, depth) for name, each in _hints(kind).items()}
        shape.containers.append(_Container("dict", None, fields, frozenset(kind.__required_keys__)))
    elif arguments and kind in (list, set, frozenset, dict, *_COLLECTIONS, *_MAPPINGS):
        shape.containers.append(_Container(kind.__name__, shape_of(arguments[-1], depth)))
    elif kind.__module__ in ("collections.abc", "numbers", "os") and kind not in (*_COLLECTIONS, *_MAPPINGS):
        return False
    else:
        shape.classes.add(kind.__name__)
    return True


def _hints(kind: type) -> dict[str, Any]:
    try:
        return typing.get_type_hints(kind)
    except Exception:  # A name that is imported only for type checkers.
        return dict.fromkeys(_annotated(kind), Any)


def _annotated(kind: type) -> list[str]:
    """From Python 3.14 on, reading annotations evaluates them, and some name what was never imported."""
    if sys.version_info >= (3, 14):
        import annotationlib

        return list(annotationlib.get_annotations(kind, format=annotationlib.Format.FORWARDREF))
    return list(getattr(kind, "__annotations__", ()))


def fits(value: Any, shape: Shape | None) -> bool:
    """Whether the value is of a type that is allowed, whatever is inside it."""
    if shape is None or value is None:
        return True
    names = _names_of(value.__class__)
    return (
        not shape.classes.isdisjoint(names)
        or any(each.name in names for each in shape.containers)
        or (bool(shape.literals) and repr(value) in shape.literals)
    )


def misfits(value: Any, shape: Shape | None, path: str = "") -> set[Misfit]:
    if shape is None or value is None or not shape.classes.isdisjoint(names := _names_of(value.__class__)):
        return set()
    if not fits(value, shape):
        return {Misfit("type", path, type(value).__name__)}
    readings = (set(_inside(value, each, path)) for each in shape.containers if each.name in names)
    return min(readings, key=lambda found: sum(each.kind != "optional" for each in found), default=set())


def _inside(value: Any, container: _Container, path: str) -> Iterator[Misfit]:
    if container.fields is None:
        if container.items and isinstance(value, dict | list | set | frozenset):
            for item in value.values() if isinstance(value, dict) else value:
                yield from misfits(item, container.items, f"{path}.*")
        return
    for name, shape in container.fields.items():
        if name in value:
            yield from misfits(value[name], shape, f"{path}.{name}")
        else:
            yield Misfit("required" if name in container.required else "optional", path, name)
    yield from (Misfit("unknown", path, str(name)) for name in value.keys() - container.fields.keys())


@functools.cache
def _names_of(kind: type) -> frozenset[str]:
    bases = (*kind.__mro__, *(each for each in (*_COLLECTIONS, *_MAPPINGS) if issubclass(kind, each)))
    names = {each.__name__ for each in bases}
    return frozenset(names | {_SERVES_AS[name] for name in names & _SERVES_AS.keys()})
