"""The line of a project that stands for a whole graph, found without running anything."""

import ast
import os
from pathlib import Path

from replayproof.apps.project import Project


def graph_line(project: Project) -> str:
    """`file:line` from the project's root, where the graph's name is last bound. Failing that, a file."""
    source, _, attribute = project.target.rpartition(":")
    module = source.replace(".", "/")
    inside = (folder / name for folder in project.paths for name in (f"{module}.py", f"{module}/__init__.py"))
    file = Path(source) if source.endswith(".py") else next(filter(Path.is_file, inside), None)
    if file is None:  # It comes from an installed package.
        return os.path.relpath(project.config or project.lock() or project.root, project.root)
    return f"{os.path.relpath(file, project.root)}:{_last_binding(file, attribute.partition('.')[0])}"


def _last_binding(file: Path, name: str) -> int:
    try:
        statements = ast.parse(file.read_bytes()).body
    except SyntaxError:  # The app's Python may be newer than ours.
        return 1
    return max((each.lineno for each in statements if name in _bound_by(each)), default=1)


def _bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {statement.name}
    parts = list(ast.walk(statement))
    stored = {each.id for each in parts if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
    return stored | {each.asname or each.name for each in parts if isinstance(each, ast.alias)}
