"""Loading the user's app, fitting it to the case's storage, and telling what it consists of."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import gc
import os
import sys
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.store.memory import InMemoryStore

from replayproof.wire.projects import AttachApp, DescribeApp, LoadApp, Loaded
from replayproof.wire.values import decode
from replayproof.worker import features, loading
from replayproof.worker.apps import certificates, server, storage
from replayproof.worker.endings import Lacks, Refused
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session
from replayproof.worker.steps import as_this_release_spells_them

_TRACING = ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2")

_variables_given: dict[str, str]
_has_own_saver: bool


@serves(LoadApp)
def load(session: Session, request: LoadApp) -> None:
    global _variables_given, _has_own_saver
    _variables_given = dict(os.environ)
    sys.path[:0] = request.paths
    certificates.read_on_first_use()
    session.base_config = {"configurable": decode(request.configurable)}
    call, context = loading.factory_call, decode(request.context)
    if request.served:
        session.served = server.ServerStandIn(session, request.served, context)
    call.context = session.served.whole_context() if session.served else context
    call.cannot_run, call.new_store = request.cannot_run, functools.partial(_durable_store, session, None)
    if request.setup:
        _run_setup(session, request.setup)
    source, _, name = request.target.rpartition(":")
    found: Any = None
    if request.imports:
        found = session.module = loading.import_target(source)
    for part in (*name.split("."), "checkpointer", "serde"):
        found = getattr(found, part, None)
    _has_own_saver = found is not None and not session.served
    os.environ.update(dict.fromkeys(filter(os.environ.get, _TRACING), "false"))  # Whatever its .env says.


@serves(AttachApp)
def attach(session: Session, request: AttachApp) -> None:
    options = session.invoke_options
    options.update(decode(request.invoke_options))
    if session.graph is None:  # A server runs it.
        return
    storage.restore_allowed_classes(session.graph, has_own_saver=_has_own_saver)
    if session.served:
        session.served.fit()
    elif "context" in options and not features.has("context"):
        raise Refused("--context needs LangGraph 0.6 or later. Give --configurable.")
    elif "context" not in options and _context_needs_nothing(session.graph):
        options["context"] = {}  # As a server does. LangGraph fills in the defaults.
    try:
        as_this_release_spells_them(options)
    except Lacks:
        raise Refused(f'This LangGraph has no durability="{options["durability"]}". Leave it out.') from None
    session.own_store = session.graph.store
    if session.store is None:
        session.store = _durable_store(session, session.graph.store)
    session.graph.store = session.store
    if session.saver is not None and not session.is_async and storage.is_async_only(session.graph):
        storage.drive_async(session)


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
        keys=list(session.graph.channels if session.graph else ()),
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
    made = session.settled(loading.object_named(setup)())
    if isinstance(made, (contextlib.AbstractContextManager, contextlib.AbstractAsyncContextManager)):
        session.enter(made)


def _durable_store(session: Session, own: Any) -> InMemoryStore:
    """A store of any other kind is the user's real one, which must not be written to."""
    store = own if isinstance(own, InMemoryStore) else InMemoryStore()
    return storage.make_durable(store, session.dir / "store", is_a_database=store is not own)
