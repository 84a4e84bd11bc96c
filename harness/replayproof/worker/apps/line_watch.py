"""Which statements of the project's functions run.

Each is given a call that notes it as its file is imported. A trace function would need no change to the
code, but before Python 3.12 it slows every library too, several times over.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from replayproof.worker.apps.confinement import project_file

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_NOTE = "__replayproof_reached__"

reached: set[tuple[str, int, str]] = set()
"""The file, line and function of each statement that has run since `install`."""


def install() -> None:
    plain = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        path = loader.get_filename(fullname)
        if not (file := project_file(path)):
            return plain(loader, fullname)
        return compiled_with_notes(loader.get_data(path), path, file)

    setattr(builtins, _NOTE, reached.add)
    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]


def compiled_with_notes(source: bytes, path: str, file: str) -> CodeType:
    tree = ast.parse(source, path)
    noted = _Noting(file, dict(statements_of(tree))).visit(tree)
    code: CodeType = compile(noted, path, "exec", dont_inherit=True)
    return code


def statements_of(node: ast.AST, function: str = "") -> Iterator[tuple[ast.stmt, str]]:
    """Those in functions that run code of their own, each with its function's name."""
    for child in (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)):
        if function and isinstance(child, ast.stmt) and not _is_silent(child):
            yield child, function
        if not isinstance(child, _FUNCTIONS):
            yield from statements_of(child, function)
        # What Numba or JAX compiles cannot call back into Python.
        elif not any("jit" in ast.unparse(decorator) for decorator in child.decorator_list):
            # A stub that does nothing may still stand for the payment.
            yield from list(statements_of(child, child.name)) or [(child.body[-1], child.name)]


def _is_silent(statement: ast.stmt) -> bool:
    return (
        isinstance(statement, (ast.Global, ast.Nonlocal, ast.Pass, ast.Try, ast.ClassDef, *_FUNCTIONS))
        or (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        or (isinstance(statement, ast.AnnAssign) and statement.value is None)
    )


class _Noting(ast.NodeTransformer):
    def __init__(self, file: str, statements: dict[ast.stmt, str]) -> None:
        self._file, self._statements = file, statements

    def visit(self, node: ast.AST) -> Any:
        if not isinstance(node, ast.expr):
            self.generic_visit(node)
        if not isinstance(node, ast.stmt) or node not in self._statements:
            return node
        (note,) = ast.parse(f"{_NOTE}({(self._file, node.lineno, self._statements[node])!r})").body
        for part in ast.walk(note):
            ast.copy_location(part, node)
        return [node, note] if _is_silent(node) else [note, node]  # A docstring must stay first.
