"""An enum's member is stored by its value, so one that is renumbered comes back as another member."""

from __future__ import annotations

import enum
import sys
from collections.abc import Iterator
from typing import Any

from replayproof.worker.scan.reasons import Objection, blocked

Members = dict[tuple[str, str], dict[Any, str]]
"""For each enum, by module and name, the name of the member that has each value."""


def imported_members() -> Members:
    found: Members = {}
    kinds = [enum.Enum]
    while kinds:
        kinds += (kind := kinds.pop()).__subclasses__()
        if getattr(sys.modules.get(kind.__module__), "__dict__", {}).get(kind.__name__) is kind:
            plain = (each for each in kind if type(each.value) in (int, str))
            found[kind.__module__, kind.__name__] = {each.value: each.name for each in plain}
    return found


def judge_member(member: enum.Enum, old_names: dict[Any, str]) -> Iterator[Objection]:
    kind = type(member)
    was = old_names.get(member.value) if type(member.value) in (int, str) else None
    # A member that only has a new name means the same.
    if kind.__members__.get(was or "", member) is not member:
        yield blocked("value-changed", f"a stored {kind.__module__}.{kind.__name__} loads as another member")
