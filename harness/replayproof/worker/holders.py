"""Where a service object keeps its graph: in an attribute, behind a property, or in a method to build it."""

from __future__ import annotations

import contextlib
import functools
import inspect
import re
from typing import Any

_BUILDERS = {"StateGraph", "create_agent", "create_react_agent", "create_deep_agent"}
# Any other property may open a connection, so it is left unread.
_MAY_GIVE_A_GRAPH = re.compile("graph|agent|workflow|compile|build|app", re.IGNORECASE)


def is_graph(value: Any) -> bool:
    from langgraph.graph import StateGraph
    from langgraph.pregel import Pregel

    return issubclass(type(value), Pregel | StateGraph)


def graphs_held_by(holder: Any) -> dict[str, Any]:
    """By attribute. A graph's builder and its subgraphs are parts of it, and are left out."""
    if type(holder).__module__.startswith(("langchain", "langgraph")):
        return {}  # A chain around a graph acts differently from that graph.
    found: dict[int, tuple[str, Any]] = {}
    for name in sorted(dir(holder), key=lambda name: name.startswith("_")):
        member = inspect.getattr_static(holder, name, None)
        is_wanted = _MAY_GIVE_A_GRAPH.search(" ".join([name, *_spelled_by(member)]))
        if inspect.ismemberdescriptor(member) or (_getter_of(member) and is_wanted):
            with contextlib.suppress(Exception):  # It may be set only once the service has started.
                member = getattr(holder, name)
        if is_graph(member):
            found.setdefault(id(member), (name, member))
    compiled = [graph for _, graph in found.values() if hasattr(graph, "get_subgraphs")]
    parts = [part for graph in compiled for _, part in graph.get_subgraphs(recurse=True)]
    parts += [getattr(graph, "builder", None) for graph in (*compiled, *parts)]
    return dict(held for key, held in found.items() if key not in map(id, parts))


def unused_builders(holder: Any) -> list[str]:
    """The methods that build a graph and that no other method names, so that only a caller can run them."""
    spelled = {name: _spelled_by(inspect.getattr_static(holder, name, None)) for name in dir(type(holder))}
    named = {name for names in spelled.values() for name in names}
    return [
        name
        for name, names in spelled.items()
        if _BUILDERS.intersection(names)
        and name not in named
        and not name.startswith("__")
        and not _getter_of(inspect.getattr_static(holder, name))
    ]


def _getter_of(member: Any) -> Any:
    if type(member) is functools.cached_property:
        return member.func
    return member.fget if type(member) is property else None


def _spelled_by(member: Any) -> tuple[str, ...]:
    function = (
        member.__func__ if type(member) in (staticmethod, classmethod) else _getter_of(member) or member
    )
    return inspect.unwrap(function).__code__.co_names if inspect.isfunction(function) else ()
