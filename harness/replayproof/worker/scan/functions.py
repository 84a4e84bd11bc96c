"""From what a graph holds as a node to the Python functions behind it, and their syntax trees."""

from __future__ import annotations

import ast
import builtins
import functools
import inspect
import linecache
import sysconfig
import types
from typing import Any

from langchain_core.runnables import RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
UNKNOWN = object()
_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


def unwrapped(runnable: Any) -> Any:
    """What is inside `with_fallbacks`, `with_retry` or `with_config`, whose `__getattr__` can raise."""
    if isinstance(runnable, RunnableWithFallbacks):
        return unwrapped(runnable.runnable)
    return unwrapped(runnable.bound) if isinstance(runnable, RunnableBindingBase) else runnable


def function_of(target: Any) -> tuple[types.FunctionType, Any] | None:
    """The function that calling `target` runs, and the object it is bound to, if any."""
    if inspect.ismethod(target):
        found = function_of(target.__func__)
        return found and (found[0], target.__self__)
    if isinstance(target, types.FunctionType):
        # A decorator of the user's own with named parameters may change the state on its way in.
        passes_through = is_library(target) or target.__code__.co_flags & inspect.CO_VARARGS
        inner = getattr(target, "__wrapped__", None)
        return function_of(inner) if inner and passes_through else (target, None)
    if isinstance(target, functools.partial):
        return None if target.args else function_of(target.func)
    if inspect.isclass(target) or inspect.ismodule(target):
        return None
    for name in ("func", "afunc", "coroutine"):  # LangChain's runnables and tools
        if callable(inner := inspect.getattr_static(target, name, None)):
            return function_of(inner)
    call = inspect.getattr_static(type(target), "__call__", None)
    return (call, target) if isinstance(call, types.FunctionType) else None


def is_library(function: types.FunctionType) -> bool:
    return function.__code__.co_filename.startswith((*_LIBRARIES, "<frozen"))


def definition_of(function: types.FunctionType) -> Definition | None:
    """`None` if there is no source, or if it cannot be told from another lambda on its line."""
    code = function.__code__
    found = _definitions(code.co_filename).get((code.co_firstlineno, code.co_name), [])
    if len(found) > 1:
        found = [each for each in found if _strings_of_tree(each) == _strings_of_constant(code)]
    return found[0] if len({ast.dump(each) for each in found}) == 1 else None


def outer_names(function: types.FunctionType) -> dict[str, Any]:
    """What the names that are not local to `function` stand for now."""
    names = {**vars(builtins), **function.__globals__}
    code = function.__code__
    for local in (*code.co_varnames, *code.co_cellvars):
        names.pop(local, None)
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            names[name] = cell.cell_contents
        except ValueError:
            names.pop(name, None)
    return names


def resolve(expression: ast.AST, names: dict[str, Any]) -> Any:
    """The object that a dotted name stands for, found without running a property."""
    if isinstance(expression, ast.Name):
        return names.get(expression.id, UNKNOWN)
    if not isinstance(expression, ast.Attribute):
        return UNKNOWN
    owner = resolve(expression.value, names)
    if owner is UNKNOWN:
        return UNKNOWN
    found = inspect.getattr_static(owner, expression.attr, UNKNOWN)
    if isinstance(found, staticmethod):
        return found.__func__
    on_class = inspect.getattr_static(type(owner), expression.attr, None) is found
    return types.MethodType(found, owner) if on_class and isinstance(found, types.FunctionType) else found


@functools.cache
def _definitions(filename: str) -> dict[tuple[int, str], list[Definition]]:
    by_start: dict[tuple[int, str], list[Definition]] = {}
    try:
        tree = ast.parse("".join(linecache.getlines(filename)))
    except SyntaxError:
        return by_start
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            by_start.setdefault((node.lineno, "<lambda>"), []).append(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            first = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
            by_start.setdefault((first, node.name), []).append(node)
    return by_start


def _strings_of_tree(tree: ast.AST) -> set[str]:
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return {value for value in constants if isinstance(value, str)}


def _strings_of_constant(constant: Any) -> set[str]:
    if isinstance(constant, types.CodeType):
        constant = constant.co_consts
    if isinstance(constant, tuple | frozenset):
        return {text for item in constant for text in _strings_of_constant(item)}
    return {constant} if isinstance(constant, str) else set()
