"""The features that a graph uses, found among the objects and the names that it can reach.

Libraries' code counts too: an agent's middleware may be what interrupts, and a tool may hold a subgraph.
"""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from langgraph.channels import Topic
from langgraph.pregel import Pregel

from replayproof.wire import usage
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session

_BY_NAME = {
    "interrupt": usage.INTERRUPT,
    "entrypoint": usage.FUNCTIONAL_API,
    "DeltaChannel": usage.DELTA_CHANNEL,
    "UntrackedValue": usage.UNTRACKED_VALUE,
    "Send": usage.SEND,
    "ToolNode": usage.TOOL_NODE,
}
# LangGraph's own code mentions every feature, and the others lead to every module.
_NOT_READ = {"langgraph", "langchain_core", "pydantic", "replayproof", *sys.stdlib_module_names}


@serves(usage.ListUsedFeatures)
def used_features(session: Session, request: usage.ListUsedFeatures) -> list[str]:
    graph, names, found = session.graph, set[str](), set[str]()
    for one in _reachable(graph, names):
        kind = one if issubclass(type(one), (type, FunctionType)) else type(one)
        if _package(kind) == "langgraph":
            names.add(kind.__name__)
            if kind.__module__ == "langgraph.func":
                found.add(usage.FUNCTIONAL_API)
        if issubclass(type(one), Pregel):
            builder = getattr(one, "builder", None)
            if builder is None:
                found.add(usage.FUNCTIONAL_API)
            elif any(getattr(node, "defer", False) for node in builder.nodes.values()):
                found.add(usage.DEFERRED_NODES)
            if one.nodes.keys() != graph.nodes.keys() or any(one.get_subgraphs()):
                found.add(usage.SUBGRAPHS)
    return sorted(found | {feature for name, feature in _BY_NAME.items() if name in names})


def _reachable(graph: Any, names: set[str]) -> Iterator[Any]:
    """Adds the names that the code mentions to `names`. Sets off no object's `__getattr__`."""
    seen: dict[int, Any] = {}
    pending = [graph]
    while pending:
        one = pending.pop()
        # Every graph has a Topic of `Send`.
        if id(one) in seen or issubclass(type(one), (ModuleType, Topic)):
            continue
        seen[id(one)] = one
        yield one
        if type(one) is FunctionType:
            pending += [one.__closure__, one.__defaults__, one.__kwdefaults__, vars(one)]
            if _package(one) not in _NOT_READ or one.__module__.startswith("langgraph.prebuilt.chat"):
                mentioned = set(_mentioned(one.__code__))
                names |= mentioned
                pending += _looked_up(mentioned, one.__globals__)
        elif not issubclass(type(one), type):
            pending += gc.get_referents(one)
        elif _package(one) not in _NOT_READ:
            pending += [*vars(one).values(), *one.__bases__]


def _mentioned(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _mentioned(constant)


def _looked_up(mentioned: set[str], namespace: dict[str, Any]) -> list[Any]:
    """Also through modules, as in `billing.review.graph`, and those that a function imports itself."""
    modules = {sys.modules[name] for name in mentioned if type(sys.modules.get(name)) is ModuleType}
    found, spaces = [], [namespace, *map(vars, modules)]
    for space in spaces:
        for value in (space[name] for name in mentioned if name in space):
            if type(value) is not ModuleType:
                found.append(value)
            elif value not in modules and value.__name__ != "sys":
                modules.add(value)
                spaces.append(vars(value))
    return found


def _package(defined: Any) -> str:
    return str(defined.__module__).partition(".")[0]
