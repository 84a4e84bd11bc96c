"""From `file.py:attr` or `package.module:attr` to a compiled graph that uses the case's saver."""

from __future__ import annotations

import contextlib
import copy
import difflib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from replayproof.worker.endings import Refused
from replayproof.worker.holders import graphs_held_by, is_graph, unused_builders
from replayproof.worker.session import Session


@dataclass
class FactoryCall:
    """What loading an app has learnt that its factory may ask for."""

    context: Any = None
    new_store: Callable[[], Any] | None = None
    cannot_run: str | None = None
    """What it raised when given a run's runtime. From then on it gets a reader's."""


factory_call = FactoryCall()


def import_target(target: str) -> ModuleType:
    """`app.py` becomes module `app`, because stored values name their classes by module."""
    if not target.endswith(".py"):
        return importlib.import_module(target)
    file = Path(target)
    if str(file.parent) not in sys.path:
        sys.path.insert(0, str(file.parent))
    loaded = sys.modules.get(file.stem)
    if loaded is not None and getattr(loaded, "__file__", None) == target:
        return loaded
    # A file may share its name with a module in use, such as `queue.py`.
    name = file.stem if loaded is None else f"{file.stem}_{len(sys.modules)}"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def object_named(written: str) -> Any:
    """What `file.py:name` or `module:name` stands for."""
    source, _, name = written.rpartition(":")
    return attribute(import_target(source), name)


def attribute(module: ModuleType, name: str) -> Any:
    found: Any = module
    for part in name.split("."):
        found = _member(found, part, module, name)
    return found


def _member(owner: Any, part: str, module: ModuleType, name: str) -> Any:
    if not hasattr(owner, part):
        close = difflib.get_close_matches(part, dir(owner), n=1)
        hint = f' Did you mean "{close[0]}"?' if close else ""
        raise Refused(f'{Path(module.__file__ or module.__name__).name} has no "{name}".{hint}')
    return getattr(owner, part)


def compiled(session: Session, name: str) -> Any:
    """The graph as its author compiled it: from a builder, a graph, a service, or a factory of any."""
    from langgraph.pregel import Pregel

    found: Any = session.module
    for part in name.split("."):
        if _must_be_made_for(found, part):
            found = _made_by(found, session, name)
        found = _member(found, part, session.module, name)
    found = _graph_of(found, session, name)
    if not isinstance(found, Pregel) and hasattr(found, "compile"):
        found = found.compile()
    if not isinstance(found, Pregel):
        holder = "" if session.served else ", a class or object that holds one"
        raise Refused(
            f'"{name}" is a {type(found).__name__}. Name a StateGraph, a compiled graph{holder}, '
            "or a function that returns one."
        )
    return session.served.without_its_storage(found) if session.served else found


def _must_be_made_for(owner: Any, part: str) -> bool:
    """True for `Service.graph` and `make_service.graph`, where only an instance has that member."""
    if not inspect.isclass(owner):
        return callable(owner) and not hasattr(owner, part)
    member = inspect.getattr_static(owner, part, None)
    is_bound = hasattr(type(member), "__get__") and not isinstance(member, staticmethod | classmethod)
    return member is None or is_bound


def _graph_of(found: Any, session: Session, name: str) -> Any:
    is_class = inspect.isclass(found)
    is_ready = not is_class and (is_graph(found) or hasattr(found, "compile") or graphs_held_by(found))
    if callable(found) and not is_ready:
        made = _made_by(found, session, name)
        # A method that starts a service leaves the graph in it.
        found = found.__self__ if made is None and inspect.ismethod(found) else made
    if is_graph(found) or hasattr(found, "compile") or session.served:  # A server looks into no object.
        return found
    held = graphs_held_by(found)
    # What a new instance holds may be only a part of the graph that one of its methods is yet to build.
    builders = unused_builders(found) if is_class or not held else []
    if len(names := [*held, *builders]) > 1:
        choices = ", ".join(f"{name}.{member}" for member in names)
        raise Refused(f'"{name}" holds several graphs. Name one: {choices}.')
    if builders:
        made = _made_by(getattr(found, builders[0]), session, f"{name}.{builders[0]}")
        held = {name: made} if is_graph(made) else graphs_held_by(found)
    return held.popitem()[1] if len(held) == 1 else found


def with_storage(graph: Any, session: Session) -> Any:
    session.own_saver = None if graph.checkpointer is session.saver else graph.checkpointer
    if session.saver is not graph.checkpointer and _takes_the_graphs_serializer(session.saver, graph):
        session.saver.serde = graph.checkpointer.serde
    # Not `graph.copy()`, which forgets the classes that strict msgpack may load for this graph.
    graph = copy.copy(graph)
    graph.checkpointer = session.saver
    if session.store is not None:
        graph.store = session.store
    return graph


def _takes_the_graphs_serializer(saver: Any, graph: Any) -> bool:
    """An app's choice of serializer decides what comes back, unless the store has made its own."""
    from langgraph.checkpoint.base import BaseCheckpointSaver

    return hasattr(graph.checkpointer, "serde") and saver.serde is BaseCheckpointSaver.serde


def _signature(factory: Any) -> inspect.Signature:
    if sys.version_info >= (3, 14):
        import annotationlib

        # An annotation may name what is imported only for type checkers.
        return inspect.signature(factory, annotation_format=annotationlib.Format.STRING)
    return inspect.signature(factory)


def _wanted_by(factory: Any, session: Session) -> dict[str, str | None]:
    """For each parameter to supply, what it stands for; `None` for a required one that nothing fits."""
    named = [
        each
        for each in _signature(factory).parameters.values()
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    ]
    wanted = {each.name: _stands_for(each) for each in named}
    if inspect.isclass(factory):  # A service's optional `config`, `session` or `store` is one of its own.
        optional = {each.name for each in named if each.default is not each.empty} - {"checkpointer"}
        return {name: kind for name, kind in wanted.items() if name not in optional}
    others = [name for name, kind in wanted.items() if kind != "runtime"]
    # The server gives the config to the one parameter that is not the runtime, whatever its name.
    if len(others) == 1 and wanted[others[0]] is None and session.served:
        wanted[others[0]] = "config"
    return {each.name: wanted[each.name] for each in named if wanted[each.name] or each.default is each.empty}


def _stands_for(parameter: inspect.Parameter) -> str | None:
    annotation = str(parameter.annotation)
    if "ServerRuntime" in annotation or "ExecutionRuntime" in annotation:
        return "runtime"
    if parameter.name in ("session", "checkpointer", "store", "config"):
        return parameter.name
    if parameter.default is not parameter.empty:
        return None
    kinds = (("RunnableConfig", "config"), ("Saver", "checkpointer"), ("Store", "store"))
    return next(
        (kind for word, kind in kinds if word in annotation), "config" if parameter.name == "cfg" else None
    )


def _offer(kind: str, session: Session) -> Any:
    if kind in ("store", "runtime") and session.store is None and factory_call.new_store:
        session.store = factory_call.new_store()
    if kind == "runtime":
        from replayproof.worker.compat.server import execution_runtime, reading_runtime

        if factory_call.cannot_run:
            return reading_runtime(session.store)
        return execution_runtime(session.store, factory_call.context)
    if kind != "config":
        return {"session": session, "checkpointer": session.saver, "store": session.store}[kind]
    config = {key: value for key, value in session.config().items() if key != "callbacks"}
    if not session.served:
        return config
    added = {"__is_for_execution__": not factory_call.cannot_run}
    return {"tags": [], "metadata": {}, **config, "configurable": {**added, **config["configurable"]}}


def _made_by(factory: Any, session: Session, name: str) -> Any:
    """For a run, a factory may open a sandbox or other servers. The graph for readers needs none."""
    try:
        return _call(factory, session, name)
    except Exception as error:
        if factory_call.cannot_run or "runtime" not in _wanted_by(factory, session).values():
            raise
        factory_call.cannot_run = f"{type(error).__name__}: {error}"
        with contextlib.suppress(Exception):
            return _call(factory, session, name)
        raise


def _call(factory: Any, session: Session, name: str) -> Any:
    arguments = {}
    for parameter, kind in _wanted_by(factory, session).items():
        if kind is None:
            raise Refused(
                f'The factory "{name}" needs an argument "{parameter}". '
                "Only these can be supplied: session, checkpointer, store, config, and a ServerRuntime. "
                "Name an object that is already made, or a function that makes it."
            )
        arguments[parameter] = _offer(kind, session)
    defaults = [
        each.name for each in _signature(factory).parameters.values() if each.default is not each.empty
    ]
    arguments = {key: value for key, value in arguments.items() if value is not None or key not in defaults}
    made = session.settled(factory(**arguments))
    return session.enter(made) if hasattr(made, "__enter__") or hasattr(made, "__aenter__") else made
