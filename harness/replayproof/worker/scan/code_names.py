"""The names that a node's compiled code spells, and the graphs, tasks and tools that they stand for.

This follows no control flow and no dynamic call, so a rule that rests on it makes a guess, which a
rehearsal can overrule.
"""

from __future__ import annotations

import contextlib
import dataclasses
import dis
import functools
import inspect
import itertools
import sysconfig
import types
from typing import Any, cast

from langchain_core.tools import BaseTool
from langgraph.func import task
from langgraph.pregel import Pregel
from langgraph.types import interrupt

from replayproof.worker.scan.tools import Tool, tool_of

_LIBRARIES = (*{sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")}, "<frozen")
_TASK = type(task(lambda: None))
# Where decorators, LangChain's runnables and tools, and a `ToolNode` keep what they run.
_WRAPPED = (
    "__wrapped__",
    "func",
    "afunc",
    "coroutine",
    "bound",
    "runnable",
    "_tools_by_name",
    "tools_by_name",
)
_MOST_FUNCTIONS, _MOST_MEMBERS = 40, 200


@dataclasses.dataclass
class CodeNames:
    indexes: set[str] = dataclasses.field(default_factory=set)
    """Used as `value[name]`, which raises if there is none."""
    gets: set[str] = dataclasses.field(default_factory=set)
    """Used as `value.get(name)`."""
    attributes: set[str] = dataclasses.field(default_factory=set)
    texts: set[str] = dataclasses.field(default_factory=set)
    """All other strings and keywords, such as the keys that it writes and the nodes that it goes to."""
    tasks: list[str] = dataclasses.field(default_factory=list)
    """The `@task` functions, in the order of their mentions."""
    tools: dict[str, Tool] = dataclasses.field(default_factory=dict)
    asks: bool = False
    bytecode: bytes = b""

    @property
    def lookups(self) -> set[str]:
        return self.indexes | self.gets

    @property
    def reads(self) -> set[str]:
        return self.lookups | self.attributes

    def include(self, other: CodeNames) -> None:
        self.indexes |= other.indexes
        self.gets |= other.gets
        self.attributes |= other.attributes
        self.texts |= other.texts
        self.tools |= other.tools


def names_in(runnable: Any) -> tuple[CodeNames, list[Pregel[Any]]]:
    """Of a node or a routing function and the app's functions that it names, with the graphs among them."""
    walk = _Walk()
    walk.visit(runnable)
    return walk.names, walk.graphs


class _Walk:
    def __init__(self) -> None:
        self.names = CodeNames()
        self.graphs: list[Pregel[Any]] = []
        self._seen: dict[int, Any] = {}
        self._functions = 0

    def visit(self, value: Any, owner: Any = None) -> None:
        """`owner` is the object on which `value` was found. No property of either is run."""
        kind = type(value)
        if kind is _TASK:
            self.names.tasks.append(getattr(value.func, "__name__", ""))
        if id(value) in self._seen or issubclass(kind, (type, types.ModuleType)):
            return
        self._seen[id(value)] = value
        self.names.asks |= value is interrupt
        if issubclass(kind, Pregel):
            self.graphs.append(value)
        elif issubclass(kind, str):
            self.names.texts.add(str.__str__(value))
        elif kind in (dict, list, tuple, frozenset):
            for member in list(value.values() if kind is dict else value)[:_MOST_MEMBERS]:
                self.visit(member)
        elif kind is functools.partial:
            self.visit(value.func)
        elif kind in (types.MethodType, staticmethod):
            self.visit(value.__func__, getattr(value, "__self__", None))
        else:
            if issubclass(kind, BaseTool):
                self.names.tools.setdefault(value.name, tool_of(value))
            if kind is types.FunctionType:
                self._read_function(value, owner)
            elif callable(value):
                self.visit(inspect.getattr_static(kind, "__call__", None), value)
            for name in _WRAPPED:
                self.visit(inspect.getattr_static(value, name, None))

    def _read_function(self, function: types.FunctionType, owner: Any) -> None:
        code = function.__code__
        if code.co_filename.startswith(_LIBRARIES) or self._functions >= _MOST_FUNCTIONS:
            return
        self._functions += 1
        known = {name: owner for name in code.co_varnames[:1] if name == "self"}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # The cell is empty.
                known[name] = cell.cell_contents
        self._read_code(code, function.__globals__, known)

    def _read_code(self, code: types.CodeType, outer: dict[str, Any], known: dict[str, Any]) -> None:
        names, value, is_in_get = self.names, None, False
        names.bytecode += code.co_code
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for step, following in itertools.pairwise(steps):
            owner, name = value, step.argval
            if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                value = inspect.getattr_static(owner, name, None)
                is_in_get |= name in ("get", "pop", "setdefault")
                names.attributes.add(name)
            elif step.opname in ("LOAD_CONST", "KW_NAMES"):
                value = code.co_consts[step.arg or 0]
            elif step.opname == "STORE_ATTR":
                value = name
            elif step.opname.startswith("LOAD_"):
                # One instruction can load two locals.
                last = name[-1] if isinstance(name, tuple) else name
                value = (outer if step.opname == "LOAD_GLOBAL" else known).get(last)
            else:
                value, is_in_get = None, False
            text = str.__str__(cast(str, value)) if issubclass(type(value), str) else None
            if text and (following.opname == "BINARY_SUBSCR" or following.argrepr == "[]"):
                names.indexes.add(text)
            elif text and is_in_get:
                names.gets.add(text)
                is_in_get = False
            elif type(value) is types.CodeType:
                self._read_code(value, outer, known)
            else:
                self.visit(value, owner)
