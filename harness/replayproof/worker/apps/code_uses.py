"""Reads from the project's source which keys it takes from a value, and what it compares them with.

Values are followed by name and in no order. That errs towards too many uses, which costs only plays.
"""

from __future__ import annotations

import ast
import collections
import contextlib
import dataclasses
import enum
import inspect
import math
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from replayproof.wire.uses import Use, answer_at, distinct
from replayproof.worker.apps.confinement import project_file

_Paths = list[tuple[str, ...]]
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_MOST_PATHS, _MOST_VALUES, _LONGEST_TEXT, _HOPS = 6, 12, 80, 2
_UNKNOWN = object()


def uses_in_the_project() -> list[Use]:
    modules = {}
    for module in list(sys.modules.values()):
        path = vars(module).get("__file__") if hasattr(module, "__dict__") else None
        if isinstance(path, str) and path.endswith(".py") and (file := project_file(path)):
            modules[file] = ast.parse(Path(path).read_bytes()), vars(module)
    return uses_in(modules)


def uses_in(modules: dict[str, tuple[ast.Module, dict[str, Any]]]) -> list[Use]:
    """By file, each module's source and its globals."""
    project = _ProjectNames(tree for tree, _ in modules.values())
    for file, (tree, names) in sorted(modules.items()):
        for function in (node for node in ast.walk(tree) if isinstance(node, _FUNCTIONS)):
            with contextlib.suppress(RecursionError):
                _UseReader(function, file, names, project).read()
    uses = latest = project.uses
    for _ in range(_HOPS):
        latest = [
            dataclasses.replace(use, path=[*source, *use.path[place + 1 :]])
            for use in latest
            for place, name in enumerate(use.path[:2])
            for source in project.sources.get(name, [])[:_MOST_PATHS]
            if use.kind == "compared" or (use.path[place + 1 :] and source[0].startswith(answer_at("")))
        ]
        uses = uses + latest
    return distinct(uses)


class _ProjectNames:
    def __init__(self, trees: Iterable[ast.Module]) -> None:
        self.uses: list[Use] = []
        self.sources: dict[str, _Paths] = collections.defaultdict(list)
        """By a key's or a parameter's name, the values of other names that it is given."""
        self.parameters: dict[str, list[str]] = {}
        self.defaults: dict[str, Any] = {}
        """Of the fields of classes, such as a context's."""
        for node in (node for tree in trees for node in ast.walk(tree)):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                self.parameters[node.name] = [part.arg for part in node.args.args if part.arg != "self"]
            for field in node.body if isinstance(node, ast.ClassDef) else ():
                if isinstance(field, ast.AnnAssign) and isinstance(field.value, ast.Constant):
                    self.defaults[ast.unparse(field.target)] = field.value.value


class _UseReader(ast.NodeVisitor):
    """Reads one function."""

    def __init__(self, function: Any, file: str, names: dict[str, Any], project: _ProjectNames) -> None:
        self._function, self._file, self._globals, self._project = function, file, names, project
        self._aliases: dict[str, _Paths] = {}
        self._constants: dict[str, Any] = {}

    def read(self) -> None:
        body = self._function.body
        for statement in body if isinstance(body, list) else [body]:
            self.visit(statement)

    def visit_FunctionDef(self, node: ast.AST) -> None:
        """It has a reader of its own."""

    visit_AsyncFunctionDef = visit_Lambda = visit_FunctionDef

    def visit_Assign(self, node: ast.Assign) -> None:
        self._assign(node.targets[0], node.value)

    def visit_AnnAssign(self, node: ast.AnnAssign | ast.NamedExpr) -> None:
        if node.value:
            self._assign(node.target, node.value)

    visit_NamedExpr = visit_AnnAssign

    def visit_For(self, node: ast.For) -> None:
        self._assign(node.target, node.iter)
        self.generic_visit(node)

    def visit_GeneratorExp(self, node: ast.GeneratorExp | ast.ListComp) -> None:
        for loop in node.generators:
            self._assign(loop.target, loop.iter)
        self.generic_visit(node)

    visit_ListComp = visit_GeneratorExp

    def visit_If(self, node: ast.If | ast.IfExp) -> None:
        tests = [node.test]
        for test in tests:
            if isinstance(test, ast.BoolOp | ast.UnaryOp):
                tests += test.values if isinstance(test, ast.BoolOp) else [test.operand]
            elif not isinstance(test, ast.Compare):
                self._note(test, "compared", [True])
        self.generic_visit(node)

    visit_IfExp = visit_If

    def visit_Compare(self, node: ast.Compare) -> None:
        sides = [node.left, *node.comparators]
        for side in sides:
            self._note(
                side,
                "compared",
                [value for other in sides if other is not side for value in self._values(other)],
            )
        self.generic_visit(node)

    def visit_Match(self, node: ast.Match) -> None:
        patterns = (part for case in node.cases for part in ast.walk(case.pattern))
        values = [
            value
            for part in patterns
            if isinstance(part, ast.MatchValue)
            for value in self._values(part.value)
        ]
        self._note(node.subject, "compared", values)
        self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> None:
        if _key(node.slice) and isinstance(node.ctx, ast.Load):
            self._note(node, "required", [])
        self._note(node.slice, "compared", self._values(node.value))
        self.generic_visit(node)

    def visit_Dict(self, node: ast.Dict) -> None:
        for key, value in zip(node.keys, node.values, strict=True):
            self._give(_key(key), value)
        self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> None:
        name, first = _called(node), node.args[0] if node.args else None
        if isinstance(node.func, ast.Attribute) and first and name in ("startswith", "endswith"):
            self._note(node.func.value, "compared", self._values(first))
        elif isinstance(node.func, ast.Attribute) and first and name == "get":
            if _key(first):
                self._note(
                    node, "optional", [value for default in node.args[1:] for value in self._values(default)]
                )
            self._note(first, "compared", self._values(node.func.value))
        elif first and _is_an_enum(self._known(node.func)):
            self._note(first, "compared", self._values(node.func))
        given = [*zip(self._project.parameters.get(name, []), node.args, strict=False)]
        for parameter, value in [*given, *((keyword.arg, keyword.value) for keyword in node.keywords)]:
            self._give(parameter, value)
        self.generic_visit(node)

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        self.visit(value)
        if isinstance(target, ast.Subscript):
            self._give(_key(target.slice), value)
        elif isinstance(target, ast.Name):
            self._aliases[target.id] = distinct([*self._paths(value), *self._aliases.get(target.id, [])])
            self._constants[target.id] = self._known(value)

    def _give(self, name: str | None, value: ast.expr) -> None:
        if name:
            sources = self._project.sources[name]
            sources += [path for path in self._paths(value) if path[-1] != name and path not in sources]

    def _note(self, node: ast.expr, kind: Any, values: list[Any]) -> None:
        decorators = getattr(self._function, "decorator_list", [])
        function = f"{self._file}:{min(part.lineno for part in (self._function, *decorators))}"
        for path in self._paths(node) if values or kind != "compared" else ():
            self._project.uses.append(Use(list(path), kind, values, f"{self._file}:{node.lineno}", function))

    def _paths(self, node: ast.AST) -> _Paths:
        """The values from which this one is made."""
        below: list[Any] = list(ast.iter_child_nodes(node))
        key = None
        if isinstance(node, ast.Name):
            return self._aliases.get(node.id, [] if node.id in self._globals else [(node.id,)])
        if isinstance(node, ast.Subscript | ast.Attribute):
            below, key = [node.value], node.attr if isinstance(node, ast.Attribute) else _key(node.slice)
        elif isinstance(node, ast.Call):
            if _called(node) == "interrupt":
                return [(answer_at(f"{self._file}:{node.lineno}"),)]
            owner = [node.func.value] if isinstance(node.func, ast.Attribute) else []
            key = _key(node.args[0]) if _called(node) == "get" and node.args else None
            below = owner if key else [*owner, *node.args]
        elif isinstance(node, ast.Dict):
            return []
        found = distinct(path for part in below for path in self._paths(part))[:_MOST_PATHS]
        return [(*path, key) for path in found] if key else found

    def _known(self, node: ast.AST) -> Any:
        """Statically, because an app's own `__getattr__` can do anything."""
        if isinstance(node, ast.Name):
            return self._constants.get(node.id, self._globals.get(node.id, _UNKNOWN))
        if isinstance(node, ast.Attribute):
            owner = self._known(node.value)
            if owner is _UNKNOWN:
                return self._project.defaults.get(node.attr, _UNKNOWN)
            members = vars(owner)["_member_map_"] if _is_an_enum(owner) else {}
            return members.get(node.attr, inspect.getattr_static(owner, node.attr, _UNKNOWN))
        if isinstance(node, ast.List | ast.Tuple | ast.Set):
            return [self._known(item) for item in node.elts]
        with contextlib.suppress(ValueError, TypeError):
            return ast.literal_eval(node)
        return _UNKNOWN

    def _values(self, node: ast.AST) -> list[Any]:
        known = self._known(node)
        is_a_set = type(known) in (set, frozenset)
        items = known if is_a_set or type(known) in (list, tuple, dict) or _is_an_enum(known) else [known]
        plain = list(filter(_is_plain, (item.value if _is_an_enum(type(item)) else item for item in items)))
        return (sorted(plain, key=repr) if is_a_set else plain)[:_MOST_VALUES]


def _is_an_enum(thing: Any) -> bool:
    return issubclass(type(thing), enum.EnumMeta)


def _is_plain(value: Any) -> bool:
    if type(value) is str:
        return len(value) <= _LONGEST_TEXT and value.isprintable()
    return type(value) in (bool, int, float) and math.isfinite(value) and abs(value) < 2**53


def _key(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _called(node: ast.Call) -> str:
    return getattr(node.func, "attr", getattr(node.func, "id", ""))
