"""Rules on the current step: does the new code plan the very tasks that the thread has stored?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from replayproof.judging.faults import Fault
from replayproof.worker.compat import planning
from replayproof.worker.compat.channels import (
    BRANCH,
    ERROR_SOURCE,
    JOIN,
    NO_TASK,
    RETURN,
    SENDS,
    START,
)
from replayproof.worker.scan.outline import Outline
from replayproof.worker.scan.position import Stored, is_deferred, is_done, is_sent, is_waiting
from replayproof.worker.scan.reasons import blocked, warning

_HOOKS = (".before_agent", ".before_model", ".after_model", ".after_agent")
# A call that was cut off has stored nothing, so the numbers of the stored ones can have gaps.
_LONGEST_GAP = 12


class StoredCall(NamedTuple):
    node: str
    way: tuple[tuple[int, str], ...]
    """The number and name of each call that leads to it from the node's task, and last its own."""
    task: str


def judge_triggers(new: Outline, values: dict[str, Any], stored: Stored) -> Iterator[Fault]:
    """Work that is stored under a name or in a form that the new graph does not have."""
    due = (stored.due | stored.deferred) - {START}
    sent = stored.addressed
    for writes in stored.writes.values():
        for channel, value in writes:
            if channel.startswith(BRANCH):
                due.add(channel.removeprefix(BRANCH))
            elif channel == SENDS and hasattr(value, "node"):
                sent.add(value.node)
    for name in sorted(due.difference(new.nodes)):
        yield blocked("node-missing", "middleware" if name.endswith(_HOOKS) else "", node=name)
    for name in sorted(sent.difference(new.nodes)):
        yield blocked("node-missing", "send", node=name)
    for channel, value in values.items():
        if channel.startswith((BRANCH, JOIN)) and channel in new.graph.channels:
            name = channel.rpartition(":")[2]
            released = channel.startswith(BRANCH) and is_deferred(value) and value[1]
            if is_deferred(value) != new.nodes[name].deferred and not released:
                yield blocked("channel-changed", "defer", node=name)


def judge_tasks(
    new: Outline, old: Outline | None, saved: Any, stored: Stored, tasks: list[Any]
) -> Iterator[Fault]:
    planned = {task.name for task in tasks}
    if unplanned := (stored.due | stored.addressed) - planned - {START}:
        yield blocked("task-lost", nodes=unplanned)
        return
    if not tasks:
        yield blocked("task-lost", "nothing")
        return
    strays = stored.writes.keys() - {task.id for task in tasks} - {NO_TASK}
    if strays:
        yield from _judge_strays(new, old, saved, stored, tasks, strays)
    for task in tasks:
        own_input = is_sent(task) or START not in new.nodes  # An entrypoint has no START node.
        is_due = not is_done(stored.writes.get(task.id, []))
        if own_input and is_due and type(task.input) is dict and old and task.name in old.nodes:
            before, now = (outline.nodes[task.name].code.lookups for outline in (old, new))
            held, lacking = (before - now) & task.input.keys(), now - before - task.input.keys()
            if held and lacking:
                yield blocked("key-renamed", "input", min(lacking), task.name, held=held, is_guess=True)


def _judge_strays(
    new: Outline, old: Outline | None, saved: Any, stored: Stored, tasks: list[Any], strays: set[str]
) -> Iterator[Fault]:
    """Stored results and questions of tasks that the plan lacks: `@task` calls, or tasks with a new id."""
    calls = stored_calls(new, saved, tasks, strays)
    for node in sorted({call.node for call in calls.values()}):
        order = [call.way[0][1] for call in sorted(calls.values()) if call.node == node and not call.way[1:]]
        was = old.nodes[node].code.tasks if old and node in old.nodes else None
        yield from _judge_order(node, order, was, new.nodes[node].code.tasks)
    strays = strays - calls.keys()
    writes = [stored.writes[task] for task in strays]
    others = [own for own in writes if RETURN not in dict(own)]
    unstarted = {task.name for task in tasks if task.id not in stored.writes}
    callers = {task.name for task in tasks if not is_done(stored.writes.get(task.id, []))}
    handles_an_error = any(ERROR_SOURCE in dict(own) for own in stored.writes.values())
    if unstarted and any(map(is_waiting, others)):
        yield blocked("task-changed", "question", nodes=unstarted)
    elif unstarted and any(map(is_done, others)) and not handles_an_error:
        yield blocked("task-changed", "finished", nodes=unstarted)
    elif callers and (len(others) < len(writes) or any(map(is_waiting, others))):
        if old and not stored_calls(old, saved, tasks, strays):
            return  # The old code calls it out of sight too.
        is_in_sight = old or any(new.nodes[name].code.tasks for name in callers)
        yield (blocked if is_in_sight else warning)("task-changed", "uncalled", nodes=callers, is_guess=True)


def _judge_order(node: str, stored: list[str], before: list[str] | None, now: list[str]) -> Iterator[Fault]:
    """A stored result is found by the task's name and by how many calls came before it."""
    for name in dict.fromkeys(stored):
        earlier = now[: now.index(name)]
        if before is None:
            if set(earlier) - set(stored[: stored.index(name)]):
                yield warning("task-changed", "order", name, node, is_guess=True)
        elif name in before and before[: before.index(name)] != earlier:
            yield blocked("task-changed", "order", name, node, is_guess=True)
        elif 0 < before.count(name) < now.count(name):
            yield warning("task-changed", "again", name, node, is_guess=True)


def stored_calls(outline: Outline, saved: Any, tasks: list[Any], ids: set[str]) -> dict[str, StoredCall]:
    """Those of `ids` that belong to a `@task` which the code of one of `tasks` names."""
    found: dict[str, StoredCall] = {}
    for task in tasks:
        names = set(outline.nodes[task.name].code.tasks if task.name in outline.nodes else ())
        callers = [(planning.as_caller(saved, task), StoredCall(task.name, (), task.id))]
        while callers and names and len(found) < len(ids):
            (caller, above), index, last = callers.pop(0), 0, _LONGEST_GAP
            while index <= last and len(found) < len(ids):
                for name in names:
                    call = planning.call_of(saved, caller, name, index)
                    stored = above._replace(way=(*above.way, (index, name)))
                    if call.id in ids:
                        found[call.id] = stored
                        last = index + _LONGEST_GAP
                    if call.id in ids or (not above.way and index < _LONGEST_GAP):
                        callers.append((call, stored))
                index += 1
    return found
