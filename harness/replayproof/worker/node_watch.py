"""Makes each node entry a point, through a callback, so that graphs run unedited."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler

from replayproof.worker.compat import channels
from replayproof.worker.points import announcer


class NodeWatch(BaseCallbackHandler):
    # Not `run_inline`: under asyncio the callback has to wait on a thread, not on the loop.
    raise_error = True

    def on_chain_start(
        self,
        serialized: Any,
        inputs: Any,
        *,
        tags: list[str] | None = None,
        metadata: dict[str, Any] | None = None,
        **others: Any,
    ) -> None:
        metadata = metadata or {}
        is_step = any(tag.startswith(channels.STEP_TAG) for tag in tags or ())
        if is_step and others.get("name") == metadata.get("langgraph_node"):
            place = tuple(_indexes(metadata.get("langgraph_path", ())))
            announcer().node(metadata["langgraph_checkpoint_ns"], place)


def _indexes(path: Any) -> Iterator[int]:
    for part in path:
        if isinstance(part, (tuple, list)):
            yield from _indexes(part)
        elif type(part) is int:
            yield part
