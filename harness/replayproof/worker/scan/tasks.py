"""Rules on the current step: does the new code plan the very tasks that the thread has stored?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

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
from replayproof.worker.scan.reasons import Objection, blocked, quoted, warning
from replayproof.worker.scan.task_calls import find_calls, judge_order

_HOOKS = (".before_agent", ".before_model", ".after_model", ".after_agent")


def judge_triggers(new: Outline, values: dict[str, Any], stored: Stored) -> Iterator[Objection]:
    """Work that is stored under a name or in a form that the new graph does not have."""
    due = (stored.due | stored.deferred) - {START}
    sent = {send.node for send in stored.sends if hasattr(send, "node")}
    for writes in stored.writes.values():
        for channel, value in writes:
            if channel.startswith(BRANCH):
                due.add(channel.removeprefix(BRANCH))
            elif channel == SENDS and hasattr(value, "node"):
                sent.add(value.node)
    for name in sorted(due.difference(new.nodes)):
        detail = f'the thread is due to run "{name}", which the new graph lacks'
        yield (
            blocked("node-missing/middleware", detail)
            if name.endswith(_HOOKS)
            else blocked("node-missing", detail)
        )
    for name in sorted(sent.difference(new.nodes)):
        yield blocked(
            "node-missing/send", f'a stored Send is addressed to "{name}", which the new graph lacks'
        )
    for channel, value in values.items():
        if channel.startswith((BRANCH, JOIN)) and channel in new.graph.channels:
            name = channel.rpartition(":")[2]
            released = channel.startswith(BRANCH) and is_deferred(value) and value[1]
            if is_deferred(value) != new.nodes[name].deferred and not released:
                yield blocked("channel-changed", f'"{name}" was triggered under another setting of `defer`')


def judge_tasks(
    new: Outline, old: Outline | None, saved: Any, stored: Stored, tasks: list[Any]
) -> Iterator[Objection]:
    planned = {task.name for task in tasks}
    addressed = {send.node for send in stored.sends if hasattr(send, "node")}
    if unplanned := (stored.due | addressed) - planned - {START}:
        yield blocked("task-lost", f"{quoted(unplanned)} is due, but the new graph would not start it")
        return
    if not tasks:
        yield blocked("task-lost", "the thread has stored work, but the new graph would start nothing")
        return
    strays = stored.writes.keys() - {task.id for task in tasks} - {NO_TASK}
    if strays:
        yield from _judge_strays(new, old, saved, stored, tasks, strays)
    for task in tasks:
        own_input = is_sent(task) or START not in new.nodes  # An entrypoint has no START node.
        if own_input and type(task.input) is dict and not is_done(stored.writes.get(task.id, [])):
            yield from _judge_input(new, old, task)


def _judge_input(new: Outline, old: Outline | None, task: Any) -> Iterator[Objection]:
    code = new.nodes[task.name].code
    was = old.nodes[task.name].code if old and task.name in old.nodes else None
    if lacking := code.needs - task.input.keys():
        yield blocked("key-missing", f'"{task.name}" reads {quoted(lacking)}, which its stored input lacks')
    elif was and (lacking := code.reads - was.reads - task.input.keys()):
        if dropped := (was.reads - code.reads) & task.input.keys():
            detail = (
                f'the stored input of "{task.name}" holds {quoted(dropped)}, and it reads {quoted(lacking)}'
            )
            yield blocked("key-renamed", detail)
        elif lacking := lacking & code.indexes:
            yield warning(
                "key-missing", f'"{task.name}" may read {quoted(lacking)}, which its stored input lacks'
            )


def _judge_strays(
    new: Outline, old: Outline | None, saved: Any, stored: Stored, tasks: list[Any], strays: set[str]
) -> Iterator[Objection]:
    """Stored results and questions of tasks that the plan lacks: `@task` calls, or tasks with a new id."""
    calls = find_calls(new, saved, tasks, strays)
    strays = strays - calls.keys()
    if old or not strays:  # Otherwise calls out of sight may account for the order.
        for call in sorted(calls.values(), key=str):
            yield from judge_order(new, old, call)
    writes = [stored.writes[task] for task in strays]
    results = [each for each in writes if any(channel == RETURN for channel, _ in each)]
    others = [each for each in writes if each not in results]
    unstarted = [task.name for task in tasks if task.id not in stored.writes]
    handling_error = any(c == ERROR_SOURCE for each in stored.writes.values() for c, _ in each)
    if unstarted and any(map(is_waiting, others)):
        detail = f"{quoted(unstarted)} gets a new task id, so its open question and earlier answers are lost"
        yield blocked("task-changed", detail)
    elif unstarted and any(map(is_done, others)) and not handling_error:
        yield blocked("task-changed", f"{quoted(unstarted)} gets a new task id, so finished work runs again")
    elif results or any(map(is_waiting, others)):
        callers = [task.name for task in tasks if not is_done(stored.writes.get(task.id, []))]
        unseen = any(new.nodes[name].code.calls_unseen for name in callers)
        if old and find_calls(old, saved, tasks, strays):
            unseen = False
        elif old and unseen:
            return
        detail = f"{quoted(callers)} has stored the work of a @task that its new code is not seen to call"
        if callers:
            yield (warning if unseen else blocked)("task-changed", detail)
