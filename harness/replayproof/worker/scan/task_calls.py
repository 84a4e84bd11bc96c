"""Rules on `@task` calls, whose stored results are found by name and by the order of the calls."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from replayproof.worker.compat import planning
from replayproof.worker.scan.code_facts import TaskCall
from replayproof.worker.scan.outline import Outline
from replayproof.worker.scan.reasons import Objection, blocked, warning

_GAP = 12


class StoredCall(NamedTuple):
    node: str
    name: str
    place: int | None
    """Among the node's own calls. `None` if another task made the call."""


def find_calls(outline: Outline, saved: Any, tasks: list[Any], ids: set[str]) -> dict[str, StoredCall]:
    """Those of `ids` that belong to a `@task` which the code of one of `tasks` names."""
    found: dict[str, StoredCall] = {}
    for task in tasks:
        names = outline.nodes[task.name].code.tasks if task.name in outline.nodes else set()
        first = planning.as_caller(saved, task)
        callers = [first]
        while callers and names and len(found) < len(ids):
            caller = callers.pop(0)
            # A call that was cut off has stored nothing, so the numbers can have gaps.
            index, last = 0, _GAP
            while index <= last and len(found) < len(ids):
                for name in names:
                    call = planning.call_of(saved, caller, name, index)
                    if call.id in ids:
                        found[call.id] = StoredCall(task.name, name, index if caller is first else None)
                        last = index + _GAP
                    if call.id in ids or (caller is first and index < _GAP):
                        callers.append(call)
                index += 1
    return found


def judge_order(new: Outline, old: Outline | None, stored: StoredCall) -> Iterator[Objection]:
    node, name, place = stored
    now = new.nodes[node].code.calls
    before = old.nodes[node].code.calls if old and node in old.nodes else None
    if place is None or before == now:
        return
    fixed, was_fixed = _fixed(now), _fixed(before or [])
    if place < len(fixed) and fixed[place].name != name:
        yield blocked("task-changed", f'"{node}" calls its tasks in another order, so "{name}" runs again')
    elif place < min(len(fixed), len(was_fixed)):
        if fixed[place] != was_fixed[place] and was_fixed[place] in now:
            yield blocked("task-changed", f'in "{node}", another call of "{name}" gets the stored result')
    elif before and _names_up_to(before, name) != _names_up_to(now, name):
        yield warning("task-changed", f'"{node}" calls other tasks before "{name}", which may run again')


def _fixed(calls: list[TaskCall]) -> list[TaskCall]:
    """The first calls, whose number no condition or loop can shift."""
    return calls[: next((index for index, call in enumerate(calls) if not call.once), len(calls))]


def _names_up_to(calls: list[TaskCall], name: str) -> list[str]:
    names = [call.name for call in calls]
    return names[: names.index(name)] if name in names else names
