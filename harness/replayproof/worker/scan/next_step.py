"""A thread's channels and the tasks of its next step. Threads that stand alike are planned once."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from replayproof.worker.compat import planning
from replayproof.worker.scan.outline import Outline

_MOST_PLANS = 4096
_plans: dict[Hashable, list[str]] = {}
"""The nodes that LangGraph starts, by footing."""


def next_step_of(new: Outline, saved: Any, saver: Any, *, with_inputs: bool) -> tuple[Any, list[Any]]:
    """The channels are at least those of the state's keys."""
    graph, footing = new.graph, None if with_inputs else _footing(new, saved.checkpoint)
    if nodes := _plans.get(footing):
        channels, _ = planning.restore_channels(graph, saved, saver, only=new.keys)
        return channels, planning.tasks_of_nodes(graph, saved, nodes)
    channels, managed = planning.restore_channels(graph, saved, saver)
    tasks = planning.plan_tasks(graph, saved, channels, managed, with_inputs=with_inputs)
    nodes = [task.name for task in tasks]
    # Under a release that derives its task ids otherwise, every thread is planned in full.
    if footing and len(_plans) < _MOST_PLANS and planning.tasks_of_nodes(graph, saved, nodes) == tasks:
        _plans[footing] = nodes
    return channels, tasks


def _footing(new: Outline, checkpoint: Any) -> Hashable | None:
    """All that decides which nodes start. `None` unless only plain edges do, which no node has seen yet."""
    values, versions = checkpoint["channel_values"], checkpoint["channel_versions"]
    for channel, value in values.items():
        if channel in new.keys:
            continue
        if value is not None or not versions.get(channel):
            return None
        for node in new.graph.trigger_to_nodes.get(channel, ()):
            seen = checkpoint["versions_seen"].get(node, {}).get(channel)
            if seen is not None and not versions[channel] > seen:
                return None
    updated = checkpoint.get("updated_channels") or ()
    return new, checkpoint["v"], tuple(values), tuple(updated), *map(type, versions.values())
