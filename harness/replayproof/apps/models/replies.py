"""Scripted model replies, chosen by what a request contains.

Never by a counter: a killed or racing process asks the same thing again, and must get the same reply.
"""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from replayproof.apps.shapes import convert
from replayproof.errors import InputError
from replayproof.textfiles import parse_json, read_text


class Prompt(Struct, frozen=True):
    """What a reply can depend on, whichever API the request came by."""

    messages: list[tuple[str, str]]
    """Role and text."""
    tools: list[str]
    schema: str | None
    """The name of the structured output asked for."""
    schema_is_tool: bool = False

    def describe(self) -> str:
        """Leaves the messages' text out, since that may come from a user's database."""
        role = self.messages[-1][0] if self.messages else "none"
        asked = f', schema "{self.schema}"' if self.schema else ""
        return f'last_role "{role}", tools [{", ".join(self.tools)}]{asked}'


class When(Struct, frozen=True, forbid_unknown_fields=True):
    contains: str | None = None
    last_contains: str | None = None
    last_role: str | None = None
    tool: str | None = None
    schema: str | None = None

    def fits(self, prompt: Prompt) -> bool:
        role, last = prompt.messages[-1] if prompt.messages else ("", "")
        return (
            (self.contains is None or any(self.contains in text for _, text in prompt.messages))
            and (self.last_contains is None or self.last_contains in last)
            and self.last_role in (None, role)
            and (self.tool is None or self.tool in prompt.tools)
            and self.schema in (None, prompt.schema)
        )


class ToolCall(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    args: dict[str, Any] = {}


class Reply(Struct, frozen=True, forbid_unknown_fields=True):
    when: When = msgspec.field(default_factory=When)
    content: str | None = None
    tool_calls: list[ToolCall] = []
    structured: dict[str, Any] | None = None

    def suits(self, prompt: Prompt) -> bool:
        """A real model calls only the tools it was offered, and gives structure only when asked."""
        if self.structured is not None and prompt.schema is None:
            return False
        return self.when.fits(prompt) and all(call.name in prompt.tools for call in self.tool_calls)


def read_replies(path: Path) -> list[Reply]:
    document = parse_json(read_text(path), str(path))
    if not isinstance(document, list) or not document:
        raise InputError(f'{path}: expected a list of replies, such as [{{"content": "Hello"}}].')
    replies = []
    for number, entry in enumerate(document, 1):
        where = f"{path}, reply {number}"
        reply = convert(entry, Reply, where)
        if reply.content is None and not reply.tool_calls and reply.structured is None:
            raise InputError(f'{where} says nothing. Give it "content", "tool_calls" or "structured".')
        replies.append(reply)
    return replies


def choose(replies: list[Reply], prompt: Prompt) -> Reply | None:
    """The first reply that suits, with structured output put the way the client asked for it."""
    reply = next((reply for reply in replies if reply.suits(prompt)), None)
    if reply is None or reply.structured is None:
        return reply
    if prompt.schema_is_tool and prompt.schema:
        return Reply(tool_calls=[ToolCall(prompt.schema, reply.structured)])
    return Reply(content=msgspec.json.encode(reply.structured).decode())
