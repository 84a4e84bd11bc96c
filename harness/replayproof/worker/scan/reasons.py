"""What the scan says about a thread."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Objection(NamedTuple):
    """`detail` names nodes, keys and classes, never values, so threads with one cause share it."""

    status: str
    code: str
    detail: str


def blocked(code: str, detail: str) -> Objection:
    return Objection("blocked", code, detail)


def warning(code: str, detail: str) -> Objection:
    return Objection("warning", code, detail)


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in sorted(set(names)))


def error_name(error: BaseException) -> str:
    """An exception without its message, which tends to quote the value that caused it."""
    problems = validation_problems(error)
    listed = "; ".join(f"{field}: {kind}" for field, kind in problems)
    return f"{type(error).__name__} ({listed})" if problems else type(error).__name__


def validation_problems(error: BaseException) -> list[tuple[str, str]]:
    """Pydantic's complaints as (field, kind). Deeper parts of a location can be keys of stored data."""
    if type(error).__name__ != "ValidationError" or not hasattr(error, "errors"):
        return []
    return sorted(
        {(str(item["loc"][0]) if item["loc"] else "model", item["type"]) for item in error.errors()}
    )
