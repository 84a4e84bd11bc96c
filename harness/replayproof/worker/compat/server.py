"""What LangGraph's server hands to a graph, built from names that are private to it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from replayproof.worker.compat.missing import required
from replayproof.worker.compat.serializers import allowed_classes


def execution_runtime(store: Any, context: Any) -> Any:
    """The `ServerRuntime` that a factory gets for a run, with no user signed in."""
    import langgraph_sdk.runtime

    made = required(langgraph_sdk.runtime, "_ExecutionRuntime")
    return made(access_context="threads.create_run", store=store, context=context)


def reading_runtime(store: Any) -> Any:
    """The one that it gets when the server only reads a thread."""
    import langgraph_sdk.runtime

    return required(langgraph_sdk.runtime, "_ReadRuntime")(access_context="threads.read", store=store)


def allow_classes(graph: Any, classes: Iterable[tuple[str, ...]]) -> None:
    """Add to those that strict mode lets the graph load, if it has such a list."""
    if (listed := allowed_classes(graph)) is not None:
        graph._serde_allowlist = {*listed, *classes}
