"""An enum's member is stored by its value, so one that is renumbered comes back as another member."""

from __future__ import annotations

import enum
import sys
from collections.abc import Iterator
from typing import Any

from replayproof.judging.faults import Fault
from replayproof.worker.scan.reasons import blocked

Members = dict[tuple[str, str], dict[Any, str]]
"""For each enum, by module and name, the name of the member that has each value."""


def imported_members() -> Members:
    found: Members = {}
    kinds = [enum.Enum]
    while kinds:
        kinds += (kind := kinds.pop()).__subclasses__()
        if getattr(sys.modules.get(kind.__module__), "__dict__", {}).get(kind.__name__) is kind:
            plain = (member for member in kind if type(member.value) in (int, str))
            found[kind.__module__, kind.__name__] = {member.value: member.name for member in plain}
    return found


def judge_member(member: enum.Enum, old_names: dict[Any, str]) -> Iterator[Fault]:
    kind = type(member)
    was = old_names.get(member.value) if type(member.value) in (int, str) else None
    # A member that only has a new name means the same.
    if kind.__members__.get(was or "", member) is not member:
        yield blocked("value-changed", "member", f"{kind.__module__}.{kind.__name__}")
