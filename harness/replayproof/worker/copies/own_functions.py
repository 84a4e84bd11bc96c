"""Which of the project's functions a play runs. With no effect named, one of them may be the payment.

Each is given a call that notes it as its file is imported, which costs the libraries nothing.
"""

from __future__ import annotations

import ast
import builtins
from importlib.machinery import SourceFileLoader
from types import CodeType

from replayproof.plays.copy_requests import WatchFunctions
from replayproof.worker.apps.confinement import project_file
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session

_NOTE = "__replayproof_entered__"
entered: set[str] = set()


@serves(WatchFunctions)
def install(session: Session, request: WatchFunctions) -> None:
    plain = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        path = loader.get_filename(fullname)
        if not (file := project_file(path)):
            return plain(loader, fullname)
        tree = ast.parse(loader.get_data(path), path)
        _add_notes(tree, file)
        code: CodeType = compile(tree, path, "exec", dont_inherit=True)
        return code

    setattr(builtins, _NOTE, entered.add)
    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]


def _add_notes(tree: ast.AST, file: str) -> None:
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            if any("jit" in ast.unparse(decorator) for decorator in node.decorator_list):
                continue  # What Numba or JAX compiles cannot call back into Python.
            name = ast.Constant(f"{node.name}() of {file}")
            note = ast.copy_location(
                ast.Expr(ast.Call(ast.Name(_NOTE, ast.Load()), [name], [])), node.body[0]
            )
            node.body.insert(ast.get_docstring(node) is not None, ast.fix_missing_locations(note))
        if not isinstance(node, ast.expr):
            _add_notes(node, file)
