"""What LangGraph's server does for a graph of langgraph.json, and where Aegra differs.

It fills in each run's config and context, and brings its own saver, serializer and store.

The server imports ./app.py as `__app`, or in an image as `__deps__shop__app`, and stored classes carry that
name. Here the file keeps its plain name, which options such as `call:app.charge` use, and has those too.
"""

from __future__ import annotations

import copy
import importlib
import importlib.abc
import importlib.util
import inspect
import re
import sys
import uuid
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import MemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from replayproof.wire.projects import Served, ServedModule
from replayproof.worker import features, loading
from replayproof.worker.compat.serializers import allowed_classes
from replayproof.worker.compat.server import allow_classes
from replayproof.worker.session import Session

# The id of a graph's default assistant is made from this and the graph's name.
_ASSISTANTS = uuid.UUID("6ba7b821-9dad-11d1-80b4-00c04fd430c8")


class ServerStandIn:
    def __init__(self, session: Session, served: Served, context: dict[str, Any]) -> None:
        self._session, self._served, self._context = session, served, context
        self._given = session.base_config["configurable"]
        # Servers only call `astream`. None runs on Python 3.10, where `interrupt()` would then fail.
        self.is_async = features.has("async-interrupt")
        if not served.is_aegra:
            session.base_config = {"configurable": context | self._given}
        sys.meta_path.append(ServerNames(served.modules))

    def whole_context(self) -> dict[str, Any]:
        """As a factory gets it. In a rehearsal, `configurable` has what the thread's runs were given."""
        return {**self._session.base_config["configurable"], **self._context}

    def config_of_a_run(self, config: dict[str, Any]) -> dict[str, Any]:
        given, name = {**config["configurable"], "run_id": str(uuid.uuid4())}, self._served.graph_id
        if self._served.is_aegra:  # It keeps the graph's name in a table of its own.
            return {**config, "configurable": {"user_id": "anonymous", **given}}
        assistant = given.get("assistant_id") or str(uuid.uuid5(_ASSISTANTS, name))
        ids = {"graph_id": name, "assistant_id": assistant}
        return {**config, "configurable": given | ids, "metadata": ids}

    def options_of_a_run(self) -> dict[str, Any]:
        return {"context": self._declared(self.whole_context())} if features.has("context") else {}

    def without_its_storage(self, graph: Any) -> Any:
        graph = copy.copy(graph)
        graph.checkpointer = graph.store = None
        return graph

    def fit(self) -> None:
        """Once the graph has the case's saver, if there is one."""
        session, served, graph = self._session, self._served, self._session.graph
        session.invoke_options.pop("context", None)
        if served.durability:
            session.invoke_options.setdefault("durability", served.durability)
        if not served.is_aegra:
            session.base_config = {"configurable": self._declared(self._context) | self._given}
        allow_classes(graph, _under_every_name(allowed_classes(graph) or (), served.modules))
        if session.saver is None and served.serde:
            graph.checkpointer = MemorySaver(serde=_serializer(served))  # Where an audit looks for it.
        elif session.saver is not None and session.saver.serde is BaseCheckpointSaver.serde:
            session.saver.serde = _serializer(served)  # A store that has made its own keeps that.

    def _declared(self, context: dict[str, Any]) -> dict[str, Any]:
        """If the graph has a context schema, what that lacks is dropped."""
        schema = getattr(self._session.graph, "context_schema", None)
        names = getattr(schema, "__dataclass_fields__", None) or getattr(schema, "__annotations__", ())
        if hasattr(schema, "model_fields"):
            names = [field.alias or name for name, field in schema.model_fields.items()]  # type: ignore[union-attr]
        return {key: value for key, value in context.items() if key in names or schema is None}


class ServerNames(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, modules: list[ServedModule]) -> None:
        self._modules = modules

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        return importlib.util.spec_from_loader(name, self) if self._named(name) else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = loading.import_target(self._named(module.__name__)[0].source)

    def _named(self, name: str) -> list[ServedModule]:
        return [each for each in self._modules if name in each.names or re.fullmatch(each.in_any_image, name)]


def _serializer(served: Served) -> JsonPlusSerializer:
    stated = {"pickle_fallback": not served.is_aegra, **served.serde}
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
