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

    def on_chain_start(self, serialized: Any, inputs: Any, **run: Any) -> None:
        metadata = run.get("metadata") or {}
        if run.get("name") != metadata.get("langgraph_node"):
            return
        if is_step := any(tag.startswith(channels.STEP_TAG) for tag in run.get("tags") or ()):
            place = tuple(_indexes(metadata.get("langgraph_path", ())))
            announcer().node(metadata["langgraph_checkpoint_ns"], place)
        if "langgraph_checkpoint_ns" in metadata and run.get("name") != channels.START:
            self.entered(metadata, inputs, run.get("run_id"), is_step=is_step)

    def entered(self, metadata: dict[str, Any], inputs: Any, run_id: Any, *, is_step: bool) -> None:
        """A node has been admitted. Without `is_step`, a `@task` or a part that has its node's name."""


def _indexes(path: Any) -> Iterator[int]:
    for part in path:
        if isinstance(part, (tuple, list)):
            yield from _indexes(part)
        elif type(part) is int:
            yield part
