"""What a reply can depend on, whichever API the request came by."""

import ast
import dataclasses
import json
from typing import Any, Literal

from msgspec import Struct


class PromptMessage(Struct, frozen=True, omit_defaults=True):
    role: str
    text: str = ""
    calls: list[tuple[str, str]] = []
    """The id of each tool call, and its tool."""
    answers: str | None = None
    """The id of the call whose result this is."""


@dataclasses.dataclass(frozen=True)
class Prompt:
    messages: list[PromptMessage]
    tools: dict[str, Any]
    """The JSON Schema of the arguments of each tool that the app runs. The provider's own are left out."""
    choice: Literal["auto", "none", "required"] = "auto"
    named: list[str] | None = None
    """The only tools that this reply may call, if the request names any."""
    parallel: bool = True
    """Whether one reply may hold several tool calls."""
    schema: str | None = None
    """The name of the structured output that is asked for as text."""
    output: Any = None
    """Its JSON Schema."""
    is_partial: bool = False
    """The provider keeps earlier messages, which we never saw."""
    refusal: str | None = None
    """Why the provider would answer 400. That is the app's fault."""

    @property
    def callable_tools(self) -> list[str]:
        allowed = self.tools if self.named is None else self.named
        return [] if self.choice == "none" else [name for name in self.tools if name in allowed]

    @property
    def demands_a_call(self) -> bool:
        """A call of the provider's own tool, such as a web search, ends in text."""
        return self.choice == "required" and bool(self.callable_tools)

    @property
    def forced(self) -> str | None:
        """The one tool that must be called."""
        return self.callable_tools[0] if self.demands_a_call and len(self.callable_tools) == 1 else None

    @property
    def called(self) -> list[str]:
        """The tools called since the last human message."""
        called: list[str] = []
        for message in self.messages:
            called = [] if message.role == "user" else [*called, *(tool for _, tool in message.calls)]
        return called

    @property
    def results(self) -> list[tuple[str, str]]:
        """Each tool's name and what it returned."""
        tools: dict[str, str] = {}
        results = []
        for message in self.messages:
            tools.update(message.calls)
            if message.answers is not None:
                results.append((tools.get(message.answers, ""), message.text))
        return results

    @property
    def step(self) -> int | None:
        """How often the model has spoken. The Responses API spreads one reply over several items."""
        roles = [message.role for message in self.messages]
        turns = zip(["", *roles], roles, strict=False)
        return None if self.is_partial else sum(role == "assistant" != before for before, role in turns)

    def describe(self) -> str:
        """Leaves the messages' text out, since that may come from a user's database."""
        role = self.messages[-1].role if self.messages else "none"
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
