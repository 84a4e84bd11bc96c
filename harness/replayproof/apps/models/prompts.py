"""What a reply can depend on, whichever API the request came by."""

import ast
import json
from typing import Any, Literal

from msgspec import Struct


class Prompt(Struct, frozen=True):
    messages: list[tuple[str, str]]
    """Role and text."""
    tools: dict[str, Any]
    """The JSON Schema of each tool's arguments."""
    choice: Literal["auto", "none", "required"] = "auto"
    forced: str | None = None
    """The one tool that must be called."""
    schema: str | None = None
    """The name of the structured output that is asked for as text."""
    output: Any = None
    """Its JSON Schema."""
    called: list[str] = []
    """The tools called since the last human message."""
    results: list[tuple[str, str]] = []
    """Each tool's name and what it returned."""
    without_result: list[str] = []
    """The tools whose call got no result, for which a provider refuses the request."""

    @property
    def step(self) -> int:
        """How often the model has spoken. The Responses API spreads one reply over several items."""
        roles = [role for role, _ in self.messages]
        return sum(role == "assistant" != before for before, role in zip(["", *roles], roles, strict=False))

    def describe(self) -> str:
        """Leaves the messages' text out, since that may come from a user's database."""
        role = self.messages[-1][0] if self.messages else "none"
        asked = f', schema "{self.schema or self.forced}"' if self.schema or self.forced else ""
        choice = f', tool_choice "{self.choice}"' if self.choice != "auto" and not self.forced else ""
        return f'last_role "{role}", tools [{", ".join(self.tools)}]{asked}{choice}'


def as_value(result: str) -> Any:
    """A tool's result reaches a model as JSON, as Python's `str` of it, or as plain text."""
    for parse in (json.loads, ast.literal_eval):
        try:
            return json.loads(json.dumps(parse(result)))
        except (ValueError, SyntaxError, TypeError, RecursionError):
            continue
    return result
