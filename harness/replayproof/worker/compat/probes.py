"""Looks for every private name, before anything is judged."""

from __future__ import annotations

import functools
from typing import Any, TypedDict

from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointMetadata
from langgraph.checkpoint.serde import types
from langgraph.graph import START, StateGraph

from replayproof.worker.compat import channels, planning, serializers
from replayproof.worker.compat.missing import MissingName, first_module, is_at_least


class ProbeState(TypedDict):
    count: int


@functools.cache
def probe_all() -> None:
    """Raises `MissingName` for the first one that is gone."""
    builder: Any = StateGraph(ProbeState)
    for name in "abc":
        builder.add_node(name, lambda state: None)
    graph = builder.add_edge(START, "a").add_edge(START, "b").add_edge(["a", "b"], "c").compile()
    _probe_channels(graph)
    planning.probe(graph)
    serializers.probe(graph)


def _probe_channels(graph: Any) -> None:
    constants = first_module("langgraph._internal._constants" if is_at_least(0, 6) else "langgraph.constants")
    known = {each for each in vars(constants).values() if isinstance(each, str)}
    known |= {*graph.channels, *StateGraph(list).channels, *CheckpointMetadata.__annotations__}  # type: ignore[type-var]
    known.add(getattr(types, "SCHEDULED", channels.SCHEDULED))  # Only old checkpoints have it.
    wanted = [channels.START, channels.ROOT, channels.SENDS, channels.PUSH, channels.NO_TASK]
    wanted += [channels.INTERRUPT, channels.RESUME, channels.ERROR, channels.RETURN, channels.SCHEDULED]
    wanted += [channels.PULL, f"{channels.BRANCH}a", f"{channels.JOIN}a+b:c"]
    if is_at_least(1, 2):
        wanted.append(channels.ERROR_SOURCE)
        if hasattr(BaseCheckpointSaver, "get_delta_channel_history"):
            wanted.append(channels.DELTA_COUNTERS)
    for name in wanted:
        if name not in known:
            raise MissingName(name)
