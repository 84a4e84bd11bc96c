"""What LangGraph's server does for a graph of langgraph.json: its module names and its serializer.

The server imports ./app.py as `__app`, or in an image as `__deps__shop__app`, and stored classes carry that
name. Here the file keeps its plain name, which options such as `call:app.charge` use, and has those too.
"""

from __future__ import annotations

import importlib
import importlib.abc
import importlib.util
import inspect
import re
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from langgraph.checkpoint import memory  # Before langgraph 0.3, it has no InMemorySaver.
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from replayproof.wire.projects import Served, ServedModule
from replayproof.worker import loading
from replayproof.worker.compat.serializers import allowed_classes
from replayproof.worker.compat.server import allow_classes
from replayproof.worker.session import Session


class ServerNames(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, modules: list[ServedModule]) -> None:
        self._modules = modules

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        return importlib.util.spec_from_loader(name, self) if self._named(name) else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = loading.import_target(self._named(module.__name__)[0].source)

    def _named(self, name: str) -> list[ServedModule]:
        return [each for each in self._modules if name in each.names or re.fullmatch(each.in_any_image, name)]


def fit(session: Session, served: Served, *, has_own_saver: bool) -> None:
    """A saver of the app's own keeps its serializer, and so does a store that has made one."""
    graph = session.graph
    allow_classes(graph, _under_every_name(allowed_classes(graph) or (), served.modules))
    if has_own_saver:
        return
    if session.saver is not None:
        if session.saver.serde is BaseCheckpointSaver.serde:
            session.saver.serde = _serializer(served)
    elif served.serde and not hasattr(graph.checkpointer, "serde"):
        graph.checkpointer = memory.InMemorySaver(serde=_serializer(served))  # Where an audit looks for it.


def _serializer(served: Served) -> JsonPlusSerializer:
    stated = {"pickle_fallback": True, **served.serde}
    for key, value in stated.items():
        if isinstance(value, list):
            stated[key] = _under_every_name(map(tuple, value), served.modules)
    known = inspect.signature(JsonPlusSerializer).parameters  # Older releases have fewer.
    return JsonPlusSerializer(**{key: value for key, value in stated.items() if key in known})


def _under_every_name(
    classes: Iterable[tuple[str, ...]], modules: list[ServedModule]
) -> list[tuple[str, ...]]:
    found = []
    for listed in classes:
        found.append(listed)
        for module in modules:
            names = [module.plain_name, *module.names]
            if ".".join(listed[:-1]) in names:
                found += [(name, listed[-1]) for name in names]
    return found
