"""How the scan's rules make faults. Their facts name nodes, keys and classes, and never a stored value.

A fault that rests on the names in a node's code has the fact `is_guess`.
"""

from __future__ import annotations

import dataclasses
from typing import Any

from replayproof.judging.faults import Fault


def blocked(code: str, how: str = "", subject: str = "", node: str = "", **facts: Any) -> Fault:
    """A set among the facts is sorted."""
    facts = {
        name: sorted(fact) if isinstance(fact, set | frozenset) else fact for name, fact in facts.items()
    }
    return Fault(code, "violated", subject, node, None, how, facts)


def warning(code: str, how: str = "", subject: str = "", node: str = "", **facts: Any) -> Fault:
    return as_warning(blocked(code, how, subject, node, **facts))


def as_warning(fault: Fault) -> Fault:
    return dataclasses.replace(fault, verdict="hazard")


def error_of(error: BaseException) -> tuple[str, list[tuple[str, str]]]:
    """Its type and its validation problems. Its message tends to quote the value that caused it."""
    return type(error).__name__, validation_problems(error)


def validation_problems(error: BaseException) -> list[tuple[str, str]]:
    """Pydantic's complaints as (field, kind). Deeper parts of a location can be keys of stored data."""
    if type(error).__name__ != "ValidationError" or not hasattr(error, "errors"):
        return []
    return sorted(
        {(str(item["loc"][0]) if item["loc"] else "model", item["type"]) for item in error.errors()}
    )
