"""Loading the user's app, fitting it to the case's storage, and telling what it consists of."""

from __future__ import annotations

import contextlib
import dataclasses
import gc
import inspect
import os
import sys
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.store.memory import InMemoryStore

from replayproof.wire.projects import AttachApp, DescribeApp, LoadApp, Loaded, Served
from replayproof.wire.values import decode
from replayproof.worker import loading
from replayproof.worker.apps import server, storage
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session

_TRACING = ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2")

_variables_given: dict[str, str]
_has_own_saver: bool
_served: Served | None


@serves(LoadApp)
def load(session: Session, request: LoadApp) -> None:
    global _variables_given, _has_own_saver, _served
    _variables_given = dict(os.environ)
    sys.path[:0] = request.paths
    session.base_config = {"configurable": decode(request.configurable)}
    _served, loading.factory_call.context = request.served, decode(request.context)
    loading.factory_call.cannot_run = request.cannot_run
    if _served:
        loading.factory_call.graph_id = _served.graph_id
        sys.meta_path.append(server.ServerNames(_served.modules))
    if request.setup:
        _run_setup(session, request.setup)
    source, _, name = request.target.rpartition(":")
    found = loading.attribute(loading.import_target(source), name)
    _has_own_saver = hasattr(getattr(found, "checkpointer", None), "serde")
    os.environ.update(dict.fromkeys(filter(os.environ.get, _TRACING), "false"))  # Whatever its .env says.
    if inspect.isfunction(found) and {"store", "runtime"} & set(loading.wanted_by(found).values()):
        session.store = _durable_store(session, None)


@serves(AttachApp)
def attach(session: Session, request: AttachApp) -> None:
    session.invoke_options.update(decode(request.invoke_options))
    storage.restore_allowed_classes(session.graph, has_own_saver=_has_own_saver)
    if _served:
        server.fit(session, _served, has_own_saver=_has_own_saver)
    if "context" not in session.invoke_options and _context_needs_nothing(session.graph):
        session.invoke_options["context"] = {}  # As the server does. LangGraph fills in the defaults.
    if _served:
        session.own_saver = None  # The server brings its own.
    session.own_store = session.graph.store
    if session.store is None:
        session.store = _durable_store(session, session.graph.store)
        session.graph.store = session.store
    if session.saver is not None and not session.is_async and storage.is_async_only(session.graph):
        storage.give_async_methods(session.saver)
        session.is_async = True


@serves(DescribeApp)
def describe(session: Session, request: DescribeApp) -> Loaded:
    files = {
        vars(module).get("__file__") for module in list(sys.modules.values()) if hasattr(module, "__dict__")
    }
    own = [
        file
        for file in files
        if isinstance(file, str)
        and Path(file).is_relative_to(request.root)
        and not file.startswith((sys.prefix, sys.base_prefix, str(Path(loading.__file__).parent.parent)))
    ]
    return Loaded(
        files=sorted(own),
        tools=sorted({each.name for each in gc.get_objects() if issubclass(type(each), BaseTool)}),
        variables=dict(os.environ.items() - _variables_given.items()),
        cannot_run=loading.factory_call.cannot_run,
        keys=list(session.graph.channels),
    )


def _context_needs_nothing(graph: Any) -> bool:
    schema = getattr(graph, "context_schema", None)
    if not isinstance(schema, type):
        return False
    if issubclass(schema, dict):
        return not getattr(schema, "__required_keys__", ())
    if not dataclasses.is_dataclass(schema) and not hasattr(schema, "model_fields"):
        return False
    try:
        schema()
    except Exception:  # A field is required, or the app's own validation wants one.
        return False
    return True


def _run_setup(session: Session, setup: str) -> None:
    source, _, name = setup.rpartition(":")
    made = session.settled(loading.attribute(loading.import_target(source), name)())
    if isinstance(made, (contextlib.AbstractContextManager, contextlib.AbstractAsyncContextManager)):
        session.enter(made)


def _durable_store(session: Session, own: Any) -> InMemoryStore:
    """A store of any other kind is the user's real one, which must not be written to."""
    store = own if isinstance(own, InMemoryStore) else InMemoryStore()
    return storage.make_durable(store, session.dir / "store", is_a_database=store is not own)
