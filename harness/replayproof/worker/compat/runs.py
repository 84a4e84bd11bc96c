"""Which saver a run uses."""

from __future__ import annotations

from typing import Any

# LangGraph's own server hands its saver to a run under this key. If that changes, no run of it is seen.
_SAVER = "__pregel_checkpointer"


def saver_of_a_run(graph: Any, configurable: dict[str, Any]) -> Any:
    saver = configurable.get(_SAVER) or graph.checkpointer
    return None if isinstance(saver, bool) else saver
