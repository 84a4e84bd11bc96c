"""What a compiled graph is made of."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from langgraph.pregel import Pregel


def graphs_in(graph: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The graph and its subgraphs, each with the prefix of its nodes."""
    yield prefix, graph
    for name, inner in graph.get_subgraphs():
        if isinstance(inner, Pregel):
            yield from graphs_in(inner, f"{prefix}{name}/")


def runnables_of(graph: Any, node: str) -> list[Any]:
    """The node's own, and those of its routers."""
    routers = getattr(getattr(graph, "builder", None), "branches", {}).get(node, {})
    return [graph.nodes[node].bound, *(router.path for router in routers.values())]


def state_of(builder: Any) -> Any:
    return getattr(builder, "state_schema", None) or getattr(builder, "schema", None)  # Renamed in 0.5
