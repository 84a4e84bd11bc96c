"""What sort of thing a node's code calls or names."""

from __future__ import annotations

import ast
import inspect
import types
from typing import Any

from langgraph.func import task

from replayproof.worker.scan import functions

_PLAIN_METHODS = frozenset({"result", *dir(dict), *dir(list), *dir(str), *dir(set)})
_TASK = type(task(lambda: None))
_PLAIN_MODULES = frozenset({"logging", "json", "uuid", "re", "os", "copy"})


def is_plain(call: ast.Call, callee: Any) -> bool:
    """A call that cannot reach `interrupt()`, a task or a subgraph."""
    if callee is functions.UNKNOWN:
        return isinstance(call.func, ast.Attribute) and call.func.attr in _PLAIN_METHODS
    if inspect.isclass(callee):
        methods = (each for each in vars(callee).values() if isinstance(each, types.FunctionType))
        return not any("interrupt" in each.__code__.co_names for each in methods)
    kinds = (inspect.isbuiltin, inspect.ismethoddescriptor, is_from_a_plain_module)
    return any(is_kind(callee) for is_kind in kinds)


def is_from_a_plain_module(callee: Any) -> bool:
    is_function = isinstance(callee, types.FunctionType | types.MethodType)
    return is_function and str(callee.__module__).partition(".")[0] in _PLAIN_MODULES


def is_task(value: Any) -> bool:
    return type(value) is _TASK


def is_own_function(value: Any) -> bool:
    function = getattr(value, "__func__", None) if isinstance(value, types.MethodType) else value
    return isinstance(function, types.FunctionType) and not functions.is_library(function)


def holds_own_function(value: Any, depth: int = 3) -> bool:
    """Of a table of helpers, from which the code may pick one that the source does not name."""
    if type(value) is types.SimpleNamespace:
        value = vars(value)
    if not depth or type(value) not in (dict, list, tuple):
        return False
    return any(
        is_own_function(each) or inspect.ismodule(each) or holds_own_function(each, depth - 1)
        for each in (value.values() if type(value) is dict else value)
    )


def own_methods(names: set[str]) -> list[Any]:
    """The methods of the app's classes that have one of these names, if a built-in type has it too."""
    names = names & _PLAIN_METHODS
    seen: dict[int, type] = {}
    kinds: list[type] = [object] if names else []
    while kinds:
        if id(kind := kinds.pop()) not in seen:
            seen[id(kind)] = kind
            kinds += type.__subclasses__(kind)
    own = (kind for kind in seen.values() if not str(kind.__module__).startswith("replayproof."))
    found = (vars(kind).get(name) for kind in own for name in names)
    methods: list[Any] = [
        each.__func__ if isinstance(each, staticmethod | classmethod) else each for each in found
    ]
    return [each for each in methods if is_own_function(each) and functions.definition_of(each)]
