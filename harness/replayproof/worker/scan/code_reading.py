"""Reads a node's syntax tree, and those of the user's functions that it calls, into `CodeFacts`."""

from __future__ import annotations

import ast
import dataclasses
import hashlib
import inspect
import types
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.pregel import Pregel
from langgraph.types import Command, Send, interrupt

from replayproof.worker.scan import callees, functions
from replayproof.worker.scan.code_facts import CodeFacts, TaskCall
from replayproof.worker.scan.tools import tool_of

_MAX_HELPERS = 40
# Whatever is inside or after one of these may not run on every call.
_BRANCHING = (ast.If, ast.IfExp, ast.BoolOp, ast.For, ast.AsyncFor, ast.While, ast.Match, ast.Try)
_DEFERRED = (ast.Lambda, ast.FunctionDef, ast.AsyncFunctionDef, ast.GeneratorExp)
_REPEATED = (ast.ListComp, ast.SetComp, ast.DictComp)


def read_code(runnable: Any) -> tuple[CodeFacts, list[Pregel[Any]]]:
    """The facts of a node or routing function, and the graphs that its code names."""
    reader = _Reader()
    runnable = functions.unwrapped(runnable)
    tools = runnable.tools_by_name if inspect.getattr_static(runnable, "tools_by_name", None) else None
    if isinstance(tools, dict):
        reader.give_up()
        for name, tool in tools.items():
            reader.facts.tools[name] = tool_of(tool)
            reader.trail.clear()
            reader.read(tool, None, always=False)
    else:
        reader.facts.returns_unseen = not reader.read(runnable, 0, always=True)
    facts = reader.facts
    facts.indexes -= reader.tested
    facts.needs &= facts.indexes
    facts.fingerprint = _fingerprint(reader.bodies) if reader.bodies else ""
    return facts, reader.graphs


class _Reader:
    """Collects facts from a function and from the user's functions that it calls."""

    def __init__(self) -> None:
        self.facts = CodeFacts()
        self.graphs: list[Pregel[Any]] = []
        self.tested: set[str] = set()
        self.bodies: list[str] = []
        self.open: list[types.FunctionType] = []
        self.trail: list[str] = []
        """The operations and constants passed so far, without the names of variables."""

    def give_up(self) -> None:
        self.facts.reads_unseen = self.facts.returns_unseen = self.facts.calls_unseen = True

    def read(self, target: Any, state_at: int | str | None, *, always: bool) -> bool:
        """Read `target`, which gets the state as that argument. True if all it can return was seen."""
        function, owner = functions.function_of(target) or (None, None)
        definition = function and functions.definition_of(function)
        if not function or not definition or function in self.open or len(self.bodies) > _MAX_HELPERS:
            self.facts.calls_unseen = True
            self.facts.reads_unseen |= state_at is not None
            return False
        names = functions.outer_names(function)
        parameters = [each.arg for each in (*definition.args.posonlyargs, *definition.args.args)]
        if owner is not None and parameters:
            names[parameters.pop(0)] = owner
        state = dict(enumerate(parameters)).get(state_at) if isinstance(state_at, int) else state_at
        self.facts.reads_unseen |= state_at is not None and state is None
        statements = definition.body if isinstance(definition.body, list) else [ast.Return(definition.body)]
        self.bodies.append("".join(map(ast.dump, statements)))
        if any(isinstance(node, ast.Name) and node.id == state for node in _assigned(statements)):
            self.facts.reads_unseen, state = True, None
        body = _Body(self, names, state)
        self.open.append(function)
        body.visit_all(statements, always)
        self.open.pop()
        return body.returns_seen


@dataclasses.dataclass
class _Body:
    reader: _Reader
    names: dict[str, Any]
    state: str | None
    returns_seen: bool = True
    seen_calls: set[ast.AST] = dataclasses.field(default_factory=set)

    def visit_all(self, statements: list[Any], always: bool) -> None:
        for statement in statements:
            self.visit(statement, always)
            always = always and not any(isinstance(node, ast.Return) for node in ast.walk(statement))

    def visit(self, node: ast.AST, always: bool) -> None:
        facts = self.reader.facts
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # A docstring
            return
        value = node.value if isinstance(node, ast.Constant) else functions.resolve(node, self.names)
        self.reader.trail.append(
            type(node).__name__ + _constant(value, spelled=isinstance(node, ast.Constant))
        )
        if self._visit_read(node, always):
            return
        facts.fields.note(node, self._text)
        # Whoever is handed a function may call it.
        facts.calls_unseen |= value is interrupt or callees.is_task(value) or callees.is_own_function(value)
        facts.calls_unseen |= callees.holds_own_function(value)
        if isinstance(node, ast.Call):
            self._visit_call(node, always)
            return
        if (text := self._text(node)) is not None:
            facts.mentions.add(text)
        elif self._is_state(node):
            facts.reads_unseen = True
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            facts.mentions.add(node.attr)
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            self.reader.tested.add(self._text(node.slice) or "")
        self._note_parts(value, always)
        if isinstance(node, ast.Try):
            self.reader.tested.update(filter(None, map(self._text, ast.walk(node))))
        first = node.values[0] if isinstance(node, ast.BoolOp) else getattr(node, "test", None)
        for child in ast.iter_child_nodes(node):
            skippable = isinstance(node, (*_BRANCHING, *_DEFERRED, *_REPEATED)) and child is not first
            self.visit(child, always and not skippable)
        if isinstance(node, ast.Return | ast.Yield) and not self._is_spelled_out(node.value):
            self.returns_seen = False

    def _visit_read(self, node: ast.AST, always: bool) -> bool:
        facts = self.reader.facts
        match node:
            case ast.Subscript(value, key, ast.Load()) if self._is_state(value) and (text := self._text(key)):
                facts.indexes.add(text)
                if always:
                    facts.needs.add(text)
            case ast.Call(ast.Attribute(value, "get" | "pop" | "setdefault"), [key, *rest]) if self._is_state(
                value
            ) and (text := self._text(key)):
                self.reader.tested.add(text)
                self.visit_all(rest, always)
            case ast.Compare(key, [ast.In() | ast.NotIn()], [value]) if self._is_state(value) and (
                text := self._text(key)
            ):
                self.reader.tested.add(text)
            case ast.Attribute(value, text, ast.Load()) if self._is_state(value):
                pass
            case _:
                return False
        facts.reads.add(text)
        self.reader.trail.append(text)
        return True

    def _visit_call(self, call: ast.Call, always: bool) -> None:
        facts = self.reader.facts
        callee = functions.resolve(call.func, self.names)
        function, owner = (callee is not functions.UNKNOWN and functions.function_of(callee)) or (None, None)
        is_task = callees.is_task(callee)
        if callee is interrupt:
            facts.approaches.add(_fingerprint(self.reader.trail))
        own_method = owner is not None and any(owner is value for value in self.names.values())
        follow = function is not None and (not functions.is_library(function) or own_method)
        follow &= not callees.is_from_a_plain_module(callee)
        arguments: dict[Any, ast.expr] = dict(enumerate(call.args))
        arguments.update({keyword.arg or keyword: keyword.value for keyword in call.keywords})
        facts.mentions.update(name for name in arguments if isinstance(name, str))
        passed = (
            at for at, value in arguments.items() if self._is_state(value) and isinstance(at, int | str)
        )
        state_at = next(passed, None) if follow and not is_task else None
        for at, value in arguments.items():
            if at != state_at:
                self.visit(value, always)
        if isinstance(call.func, ast.Attribute):
            self.visit(call.func.value, always)
        elif not isinstance(call.func, ast.Name):
            self.visit(call.func, always)
        if callee is interrupt:
            asked = (self._text(node) for value in arguments.values() for node in self._wording(value))
            facts.questions.append(tuple(filter(None, asked)))
            facts.questions_vary |= not always
        elif callee is Command or callee is Send:
            facts.jumps = True
        elif is_task:
            self._note_task(callee)
            given = ", ".join(map(ast.unparse, arguments.values()))
            facts.calls.append(TaskCall(callee.func.__name__, given, always))
        elif follow:
            if self.reader.read(callee, state_at, always=always):
                self.seen_calls.add(call)
        elif not callees.is_plain(call, callee):
            facts.calls_unseen = True

    def _note_task(self, task: Any) -> None:
        inner = _Reader()
        inner.open = self.reader.open
        inner.read(task, None, always=False)
        self.reader.facts.tasks |= {task.func.__name__, *inner.facts.tasks}
        self.reader.facts.questions += inner.facts.questions
        self.reader.facts.questions_vary |= bool(inner.facts.questions)
        self.reader.facts.approaches |= inner.facts.approaches
        self._note_parts(inner.graphs, always=False)

    def _note_parts(self, value: Any, always: bool) -> None:
        """The graphs and tools that the code names, alone or in a table."""
        members = (
            value.values() if type(value) is dict else value if type(value) in (list, tuple) else [value]
        )
        for member in members:
            if isinstance(member, Pregel) and all(member is not known for known in self.reader.graphs):
                self.reader.graphs.append(member)
                self.reader.facts.subgraphs_vary |= not always or member is not value
            elif isinstance(member, BaseTool) and member.name not in self.reader.facts.tools:
                self.reader.facts.tools[member.name] = tool_of(member)

    def _wording(self, node: ast.AST) -> list[ast.AST]:
        """The parts of a question that appear in it as they are written."""
        if isinstance(node, ast.JoinedStr | ast.Dict | ast.List | ast.Tuple | ast.BinOp):
            return [part for child in ast.iter_child_nodes(node) for part in self._wording(child)]
        return [node]

    def _is_spelled_out(self, node: ast.AST | None) -> bool:
        """Whether every key or destination in this returned value is among the mentions."""
        match node:
            case None | ast.Constant():
                return True
            case ast.Dict(keys, values):
                pairs = zip(keys, values, strict=True)
                return all(self._text(key) if key else self._is_spelled_out(value) for key, value in pairs)
            case ast.IfExp(_, body, orelse):
                return self._is_spelled_out(body) and self._is_spelled_out(orelse)
            case ast.List(items) | ast.Tuple(items):
                return all(map(self._is_spelled_out, items))
            case ast.ListComp(item) | ast.Await(item):
                return self._is_spelled_out(item)
            case ast.Call(callee, positional, keywords):
                made = functions.resolve(callee, self.names)
                if made is Command or made is Send:
                    return all(map(self._is_spelled_out, [*positional, *(each.value for each in keywords)]))
                if made is dict:
                    return not positional and all(each.arg for each in keywords)
                return node in self.seen_calls
        return self._is_state(node) or self._text(node) is not None

    def _is_state(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Name) and node.id == self.state

    def _text(self, node: ast.AST) -> str | None:
        value = node.value if isinstance(node, ast.Constant) else functions.resolve(node, self.names)
        return str.__str__(value) if isinstance(value, str) else None


def _assigned(statements: list[Any]) -> list[ast.AST]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]


def _constant(value: Any, *, spelled: bool) -> str:
    """A threshold or a list of names. Text under a name is left out: it is mostly a prompt or a path."""
    if type(value) in (list, tuple, set, frozenset, dict):
        return repr(sorted(repr(item) for item in value if type(item) in (str, int)))
    return repr(value) if spelled or type(value) in (bool, int, float) else ""


def _fingerprint(parts: list[str]) -> str:
    return hashlib.sha256("".join(parts).encode(errors="replace")).hexdigest()
