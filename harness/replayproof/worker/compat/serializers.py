"""The inside of LangGraph's serializer, and the classes that strict mode allows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.serde import jsonplus, types

from replayproof.worker.compat.missing import is_at_least, required

Hook = Callable[[int, bytes], Any]
"""Builds an object from a msgpack extension's code and bytes."""
CONSTRUCTED = range(4)
PYDANTIC = (4, 5)
DELTA_SNAPSHOT = 7
# By the saver's method that came with each.
_WRAPPERS = {"get_delta_channel_history": "_DeltaSnapshot", "get_transcript": "_TranscriptRef"}


def probe(graph: Any) -> None:
    serde = jsonplus.JsonPlusSerializer()
    required(serde, "_unpack_ext_hook")
    if hasattr(serde, "with_msgpack_allowlist"):
        required(serde, "_allowed_msgpack_modules")
    if is_at_least(1, 1):
        required(graph, "_serde_allowlist")
        required(graph, "_apply_checkpointer_allowlist")
    for method, wrapper in _WRAPPERS.items():
        if hasattr(BaseCheckpointSaver, method):
            required(types, wrapper)


def hook_of(serde: Any) -> Hook | None:
    """`None` for a serializer that is not LangGraph's own."""
    return getattr(serde, "_unpack_ext_hook", None)


def set_hook(serde: Any, hook: Hook) -> None:
    serde._unpack_ext_hook = hook


def allows(serde: Any, module: str, name: str) -> bool:
    listed: Any = getattr(serde, "_allowed_msgpack_modules", True)
    return listed is True or (module, name) in (listed or ())


def is_wrapper(value: Any) -> bool:
    """A stored form that only the channel which wrote it can open."""
    return type(value).__name__ in _WRAPPERS.values()


def delta_snapshot(value: Any) -> Any:
    """The stored form of a delta channel's whole value, which needs no earlier checkpoint."""
    return required(types, "_DeltaSnapshot")(value)


def allowed_classes(graph: Any) -> set[tuple[str, ...]] | None:
    """Those of its state. `None` outside strict mode, and for a copy of a graph, which forgets them."""
    if is_at_least(1, 1):
        required(graph, "_serde_allowlist")
    return getattr(graph, "_serde_allowlist", None)


def relist_allowed_classes(graph: Any) -> None:
    """Give a copy of a graph the list that it has forgotten."""
    if allowed_classes(graph) is None and hasattr(graph, "builder"):
        graph._serde_allowlist = allowed_classes(graph.builder.compile())


def serializer_for(graph: Any, saver: Any) -> Any:
    """In strict mode a graph adds the classes of its state to what its saver may load."""
    if allowed_classes(graph) is None:
        return saver.serde
    return required(graph, "_apply_checkpointer_allowlist")(saver).serde
