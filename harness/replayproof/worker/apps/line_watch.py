"""Which statements of the project's functions run.

Each is given a call that notes it as its file is imported. A trace function would need no change to the
code, but before Python 3.12 it slows every library too, several times over.
"""

from __future__ import annotations

import ast
import builtins
import collections
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from replayproof.worker.apps.confinement import project_file

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_NOTE = "__replayproof_reached__"


def watch_lines() -> dict[str, set[int]]:
    """What it returns fills as the process runs."""
    lines: dict[str, set[int]] = collections.defaultdict(set)
    plain = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        path = loader.get_filename(fullname)
        if not (file := project_file(path)):
            return plain(loader, fullname)
        tree = ast.parse(loader.get_data(path), path)
        noted = _Noting(file, statements_of(tree)).visit(tree)
        code: CodeType = compile(noted, path, "exec", dont_inherit=True)
        return code

    setattr(builtins, _NOTE, lambda file, number: lines[file].add(number))
    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
    return lines


def statements_of(tree: ast.Module) -> dict[ast.AST, int]:
    """Those in functions that run code of their own, each with its line."""
    return {each: each.lineno for each in _statements(tree, in_function=False) if not _is_silent(each)}


def _statements(node: ast.AST, *, in_function: bool) -> Iterator[ast.stmt]:
    for child in (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.expr)):
        if in_function and isinstance(child, ast.stmt):
            yield child
        if not isinstance(child, FUNCTIONS):
            yield from _statements(child, in_function=in_function)
        # What Numba or JAX compiles cannot call back into Python.
        elif not any("jit" in ast.unparse(each) for each in child.decorator_list):
            yield from _statements(child, in_function=True)


def _is_silent(statement: ast.stmt) -> bool:
    return (
        isinstance(statement, (ast.Global, ast.Nonlocal, ast.Pass, ast.Try, ast.ClassDef, *FUNCTIONS))
        or (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        or (isinstance(statement, ast.AnnAssign) and statement.value is None)
    )


class _Noting(ast.NodeTransformer):
    def __init__(self, file: str, statements: dict[ast.AST, int]) -> None:
        self._file, self._statements = file, statements

    def visit(self, node: ast.AST) -> Any:
        if not isinstance(node, ast.expr):
            self.generic_visit(node)
        if node not in self._statements:
            return node
        arguments: list[ast.expr] = [ast.Constant(self._file), ast.Constant(self._statements[node])]
        note = ast.Expr(ast.Call(ast.Name(_NOTE, ast.Load()), arguments, []))
        return [ast.fix_missing_locations(ast.copy_location(note, node)), node]
