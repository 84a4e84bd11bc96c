"""What an app's code does with the values that it reads. Generated inputs and answers grow from that."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from replayproof.wire.records import Record


@dataclass(frozen=True)
class Use(Record):
    path: list[str]
    """From a parameter's name, or from `answer_at` a line, through each key and attribute."""
    kind: Literal["compared", "required", "optional"]
    """Its last key is read by a subscript if `required`, and by `get` if `optional`."""
    values: list[Any] = field(default_factory=list)
    """The constants that it is compared with or looked up among, or its default. In plain JSON."""
    line: str = ""
    function: str = ""
    """The line on which its function begins."""


def answer_at(line: object) -> str:
    return f"interrupt() at {line}"


def constants_for(name: object, uses: Iterable[Use]) -> list[Any]:
    return distinct(
        value for use in uses if use.kind == "compared" and use.path[-1] == name for value in use.values
    )


def keys_below(path: Sequence[str], uses: Iterable[Use]) -> dict[str, Use]:
    """The keys that are read from a value whose path ends like this."""
    read = (use for use in uses if use.kind != "compared" and use.path[-len(path) - 1 : -1] == list(path))
    return {use.path[-1]: use for use in sorted(read, key=lambda use: use.kind == "required")}


def distinct(values: Iterable[Any]) -> list[Any]:
    """`1` is not `True`."""
    return list({repr(value): value for value in values}.values())
