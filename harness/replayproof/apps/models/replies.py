"""Scripted model replies, chosen by what a request contains.

Never by a counter: a killed or racing process asks the same thing again, and must get the same reply.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from replayproof.apps.models.prompts import Prompt, PromptMessage, as_value
from replayproof.apps.shapes import convert
from replayproof.errors import InputError
from replayproof.judging.differences import texts
from replayproof.plays.conversation import ModelScript
from replayproof.textfiles import parse_json, read_text

AUTOMATIC = "automatic"
"""As the last of the replies, it leaves all other requests to the automatic model."""
_RESULT = re.compile(r"\{\{result:(?P<tool>[\w-]+)(?P<path>(?:\.[\w-]+)*)(?:~(?P<pattern>.+?))?\}\}(?!\})")


class When(Struct, frozen=True, forbid_unknown_fields=True):
    contains: str | None = None
    last_contains: str | None = None
    last_role: str | None = None
    tool: str | None = None
    schema: str | None = None
    step: int | msgspec.UnsetType = msgspec.UNSET

    def misses(self, prompt: Prompt) -> list[str]:
        last = prompt.messages[-1] if prompt.messages else PromptMessage("")
        fits = {
            "contains": self.contains is None or any(self.contains in said.text for said in prompt.messages),
            "last_contains": self.last_contains is None or self.last_contains in last.text,
            "last_role": self.last_role in (None, last.role),
            "tool": self.tool is None or self.tool in prompt.tools,
            "schema": self.schema in (None, prompt.schema or prompt.forced or "", *prompt.tools),
            "step": self.step in (msgspec.UNSET, prompt.step),
        }
        return [f'its "{name}" does not fit' for name, does in fits.items() if not does]


class ToolCall(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    args: dict[str, Any] = {}


class Reply(Struct, frozen=True, forbid_unknown_fields=True):
    when: When = msgspec.field(default_factory=When)
    content: str | None = None
    tool_calls: list[ToolCall] = []
    structured: dict[str, Any] | None = None

    def put_to(self, prompt: Prompt) -> tuple["Reply", list[str]]:
        """The reply as this request would get it, and each reason why a real model could not give it."""
        misses = self.when.misses(prompt)
        said = {"content": self.content, "tool_calls": msgspec.to_builtins(self.tool_calls)}
        if self.structured is not None:
            if tool := self._output_tool(prompt):
                said = {"tool_calls": [{"name": tool, "args": self.structured}]}
            elif prompt.schema:
                said = {"content": msgspec.json.encode(_filled(self.structured, prompt, misses)).decode()}
            else:
                return self, [*misses, "no structured output is asked for"]
        said = _filled(said, prompt, misses)
        if said.get("content") is not None:
            said["content"] = _as_text(said["content"])
        reply = msgspec.convert(said, Reply)
        names = [call.name for call in reply.tool_calls]
        misses += [f'the tool "{name}" is not offered' for name in names if name not in prompt.tools]
        if prompt.forced and set(names) != {prompt.forced}:
            misses.append(f'the request demands a call of "{prompt.forced}"')
        elif prompt.demands_a_call and not names:
            misses.append("the request demands a tool call")
        elif forbidden := sorted({*names} & prompt.tools.keys() - {*prompt.callable_tools}):
            misses.append(f'the request forbids a call of "{forbidden[0]}"')
        if names[1:] and not prompt.parallel:
            misses.append("the request forbids parallel tool calls")
        return reply, misses

    def _output_tool(self, prompt: Prompt) -> str | None:
        """Structured output may be asked for as a tool, alone or among others as by `ToolStrategy`."""
        if prompt.schema and self.when.schema in (None, prompt.schema):
            return None
        if self.when.schema in prompt.tools:
            return self.when.schema
        if prompt.forced or not prompt.demands_a_call:
            return prompt.forced
        keys = set(self.structured or {})
        for name, schema in reversed(prompt.tools.items()):
            if set(schema.get("required", [])) <= keys <= set(schema.get("properties", {})):
                return name
        return None


class ModelTurn(NamedTuple):
    prompt: Prompt
    reply: Reply


def read_replies(given: str | Path | list[Any]) -> ModelScript:
    """From the file of that name, or as the options file lists them."""
    source = "replies" if isinstance(given, list) else Path(given).expanduser()
    document = parse_json(read_text(source), str(source)) if isinstance(source, Path) else given
    if not isinstance(document, list) or not document:
        raise InputError(f'{source}: expected a list of replies, such as [{{"content": "Hello"}}].')
    replies, is_automatic = [], document[-1] == AUTOMATIC
    for number, entry in enumerate(document[:-1] if is_automatic else document, 1):
        where = f"{source}, reply {number}"
        reply = convert(entry, Reply, where)
        if reply.content is None and not reply.tool_calls and reply.structured is None:
            raise InputError(f'{where} says nothing. Give it "content", "tool_calls" or "structured".')
        for text in texts(entry):
            for pattern in filter(None, (found["pattern"] for found in _RESULT.finditer(text))):
                try:
                    re.compile(pattern)
                except re.error as error:
                    raise InputError(f'{where}: "{pattern}" is no regular expression: {error}.') from None
        replies.append(reply)
    return ModelScript(tuple(replies), is_automatic)


def as_written(script: ModelScript) -> list[Any]:
    def filled(fields: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if value not in (None, [], {})}

    replies = msgspec.to_builtins(script.replies)
    written = [filled(reply | {"when": filled(reply["when"])}) for reply in replies]
    return [*written, *([AUTOMATIC] if script.automatic else [])]


def choose(replies: Sequence[Reply], prompt: Prompt) -> Reply | str:
    """The first reply that suits, or else why none does."""
    failed = []
    for number, reply in enumerate(replies, 1):
        put, misses = reply.put_to(prompt)
        if not misses:
            return put
        failed.append((len(misses), number, misses))
    why = f"No scripted reply suits the request with {prompt.describe()}."
    if not failed:
        return why
    _, number, misses = min(failed)
    return f"{why} The nearest is reply {number}, but {' and '.join(misses)}."


def with_stored_replies(own: tuple[Reply, ...], stored: Sequence[Any]) -> tuple[Reply, ...]:
    """Structured output is seldom stored as a message, so the user's own replies with it come first."""
    structured = (reply for reply in own if reply.structured is not None)
    return (*structured, *msgspec.convert(stored, list[Reply]), *own) if stored else own


def _filled(value: Any, prompt: Prompt, misses: list[str]) -> Any:
    """With each `{{result:TOOL.key}}` replaced. One that stands alone keeps its value's type."""
    if isinstance(value, dict):
        return {key: _filled(item, prompt, misses) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_filled(item, prompt, misses) for item in value]
    if not isinstance(value, str):
        return value

    def look_up(reference: re.Match[str]) -> Any:
        try:
            return _referred_to(reference, prompt)
        except (LookupError, TypeError, ValueError):
            misses.append(f"no earlier result has {reference[0]}")
            return ""

    if (first := _RESULT.match(value)) and first.end() == len(value):
        return look_up(first)
    return _RESULT.sub(lambda reference: _as_text(look_up(reference)), value)


def _referred_to(reference: re.Match[str], prompt: Prompt) -> Any:
    value = as_value(dict(prompt.results)[reference["tool"]])
    for key in reference["path"].split(".")[1:]:
        value = value[int(key) if isinstance(value, list) else key]
    if not reference["pattern"]:
        return value
    found = next(re.finditer(reference["pattern"], _as_text(value)), None)
    if found is None:
        raise LookupError
    return found[1 if found.re.groups else 0]


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
