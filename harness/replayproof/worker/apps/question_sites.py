"""Where a graph can ask, found without running it: by following what each node's code refers to.

A project may hold several graphs, so a search of its files would credit each with the others' questions.
"""

from __future__ import annotations

import contextlib
import dis
import functools
import inspect
import linecache
import re
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from langgraph import errors
from langgraph.pregel import Pregel

from replayproof.wire.watching import QuestionSite
from replayproof.worker.apps.code_lines import defined_at
from replayproof.worker.apps.confinement import project_file
from replayproof.worker.apps.structure import runnables_of
from replayproof.worker.compat import channels, resuming

_ASKERS = list(filter(None, [resuming.interrupt, vars(errors).get("NodeInterrupt")]))
# Their objects wrap the app's functions. Those of other libraries, such as clients, lead nowhere.
_WRAPPING_PACKAGES = ("langgraph", "langchain", "deepagents")
_CATCHES = re.compile(r"^\s*except\b|isinstance\(.*NodeInterrupt")
_MOST_OBJECTS = 5000


def question_sites(graphs: list[tuple[str, Any]]) -> list[QuestionSite]:
    """`graphs` are the graph and its subgraphs, each with the prefix of its nodes."""
    sites = []
    for prefix, graph in graphs:
        nodes = [name for name in graph.nodes if not channels.is_reserved(name)]
        for stops in (graph.interrupt_before_nodes, graph.interrupt_after_nodes):
            sites += [
                QuestionSite(prefix + name, is_breakpoint=True) for name in (nodes if stops == "*" else stops)
            ]
        nearest: dict[str | None, tuple[int, str]] = {}
        for name in nodes:
            roots = runnables_of(graph, name)
            for line, distance in _lines_that_ask(roots, {id(listed) for _, listed in graphs}):
                if defined_at(graph.nodes[name].bound):
                    sites.append(QuestionSite(prefix + name, line))
                else:
                    # Each node of a library's agent refers to all its middleware, though one runs it.
                    nearest[line] = min(nearest.get(line, (distance, name)), (distance, name))
        sites += [
            QuestionSite(prefix + name, line, is_in_library_node=True) for line, (_, name) in nearest.items()
        ]
    return list(dict.fromkeys(sites))


def _lines_that_ask(roots: list[Any], left_out: set[int]) -> Iterator[tuple[str | None, int]]:
    """`None` for one in a library. Each comes with how many objects lie nearer to the roots."""
    found, seen = list(roots), set(left_out)
    for thing in found:
        if id(thing) in seen or len(seen) > _MOST_OBJECTS:
            continue
        seen.add(id(thing))
        function, owner = (thing.__func__, thing.__self__) if type(thing) is MethodType else (thing, None)
        if type(function) is not FunctionType:
            found += _parts(thing)
            continue
        if _attributes(owner).get("interrupt_on") == {}:
            continue  # LangChain's approval middleware, with no tool on its list.
        file = project_file(function.__code__.co_filename)
        found += [*_cells(function).values(), *(function.__defaults__ or ()), *vars(function).values(), owner]
        for referred, number in _references(function.__code__, function, owner):
            if any(referred is asker for asker in _ASKERS):
                if not _CATCHES.search(linecache.getline(function.__code__.co_filename, number)):
                    yield file and f"{file}:{number}", len(seen)
            elif file or type(referred) is MethodType:
                found.append(referred)


def _references(code: CodeType, function: FunctionType, owner: Any) -> Iterator[tuple[Any, int]]:
    """Each object that the code names, as far as that is known before it runs, with its line."""
    known = _cells(function) | (
        {} if owner is None else dict.fromkeys(function.__code__.co_varnames[:1], owner)
    )
    starts, number = dict(dis.findlinestarts(code)), code.co_firstlineno
    latest = module = None
    for step in dis.get_instructions(code):
        number, name, kind = starts.get(step.offset) or number, step.argval, step.opname
        if kind in ("LOAD_ATTR", "LOAD_METHOD"):
            latest = _attribute(latest, name)
        elif kind == "LOAD_GLOBAL":
            latest = function.__globals__.get(name)
        elif kind.startswith(("LOAD_FAST", "LOAD_DEREF")):
            latest = known.get(name[-1] if isinstance(name, tuple) else name)
        elif kind in ("IMPORT_NAME", "IMPORT_FROM"):
            module = sys.modules.get(name) if kind == "IMPORT_NAME" else module
            latest = module if kind == "IMPORT_NAME" else _attribute(module, name)
            continue
        else:
            if kind == "STORE_FAST" and latest is not None:
                known[name] = latest
            latest = latest if kind == "EXTENDED_ARG" else None
        if latest is not None:
            yield latest, number
    for inner in (constant for constant in code.co_consts if isinstance(constant, CodeType)):
        yield from _references(inner, function, owner)


def _attribute(owner: Any, name: str) -> Any:
    """Statically, because an app's own `__getattr__` can do anything."""
    found = None if owner is None else inspect.getattr_static(owner, name, None)
    if type(found) in (staticmethod, classmethod):
        return found.__func__  # type: ignore[union-attr]
    is_method = type(found) is FunctionType and not issubclass(type(owner), ModuleType | type)
    return MethodType(found, owner) if is_method and name not in _attributes(owner) else found  # type: ignore[arg-type]


def _parts(thing: Any) -> list[Any]:
    kind = type(thing)
    if kind in (dict, list, tuple):
        return [part for part in (thing.values() if kind is dict else thing) if not isinstance(part, str)][
            :200
        ]
    if kind is functools.partial:
        return [thing.func, *thing.args, *thing.keywords.values()]
    if issubclass(kind, Pregel):
        return [node.bound for node in thing.nodes.values()]
    if issubclass(kind, ModuleType | type):
        return []
    home = _attributes(sys.modules.get(kind.__module__)).get("__file__")
    if isinstance(home, str) and project_file(home):
        return [_attribute(thing, name) for name in ("__call__", "_run", "_arun", "invoke", "ainvoke")]
    return list(_attributes(thing).values()) if kind.__module__.startswith(_WRAPPING_PACKAGES) else []


def _attributes(thing: Any) -> dict[str, Any]:
    try:
        return dict(object.__getattribute__(thing, "__dict__"))
    except AttributeError:
        return {}


def _cells(function: FunctionType) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # Not assigned yet.
            found[name] = cell.cell_contents
    return found
