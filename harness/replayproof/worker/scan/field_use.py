"""What code does with values other than the state itself. Which value it does it to is not followed."""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Callable, Iterable


@dataclasses.dataclass
class FieldUse:
    looked_up: set[str] = dataclasses.field(default_factory=set)
    tested: set[str] = dataclasses.field(default_factory=set)
    """Those of `looked_up` whose absence it is ready for."""
    written: set[str] = dataclasses.field(default_factory=set)
    attributes: set[str] = dataclasses.field(default_factory=set)
    checks_types: bool = False

    @classmethod
    def of_all(cls, uses: Iterable[FieldUse]) -> FieldUse:
        joint = cls()
        for use in uses:
            vars(joint).update({name: getattr(joint, name) | value for name, value in vars(use).items()})
        return joint

    def note(self, node: ast.AST, text_of: Callable[[ast.AST], str | None]) -> None:
        """`text_of` gives the string that an expression stands for, if it is known."""
        match node:
            case ast.Subscript(_, key, context) if text := text_of(key):
                (self.looked_up if isinstance(context, ast.Load) else self.written).add(text)
            case ast.Call(ast.Attribute(_, "get" | "pop" | "setdefault"), [key, *_]) | ast.Compare(
                key, [ast.In() | ast.NotIn()]
            ) if text := text_of(key):
                self.looked_up.add(text)
                self.tested.add(text)
            case ast.Call(ast.Name("isinstance" | "hasattr" | "type")) | ast.MatchClass():
                self.checks_types = True
            case ast.Call(callee, _, keywords):
                self.written.update(keyword.arg for keyword in keywords if keyword.arg)
                self.attributes.update([callee.attr] if isinstance(callee, ast.Attribute) else [])
            case ast.Dict(keys):
                self.written.update(filter(None, (text_of(key) for key in keys if key)))
            case ast.Attribute(_, name):
                self.attributes.add(name)
