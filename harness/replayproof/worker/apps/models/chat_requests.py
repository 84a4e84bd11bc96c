"""A chat model's request, from each provider's own spelling to that of OpenAI's Chat Completions."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool

from replayproof.wire.models import text_of

Json = dict[str, Any]
_ROLES = {AIMessage: "assistant", HumanMessage: "user", SystemMessage: "system", ToolMessage: "tool"}
_CHOICES = {"auto": "auto", "none": "none", "any": "required", "required": "required"}


def request_of(messages: list[Any], options: Json) -> Json:
    return {
        "messages": [each for message in messages for each in _messages(message)],
        "tools": [each for tool in options.get("tools") or [] for each in _tools(tool)],
        "tool_choice": _choice(options.get("tool_choice")),
        "parallel_tool_calls": _allows_parallel_calls(options),
        "response_format": _format(options),
    }


def _messages(message: Any) -> Iterator[Json]:
    role = next((role for kind, role in _ROLES.items() if isinstance(message, kind)), None)
    blocks = message.content if isinstance(message.content, list) else []
    results = [each for each in blocks if isinstance(each, dict) and each.get("type") == "tool_result"]
    for result in results:  # Anthropic takes these inside a human's message.
        yield {
            "role": "tool",
            "tool_call_id": result.get("tool_use_id"),
            "content": text_of(result.get("content")),
        }
    if not results or len(results) < len(blocks):
        calls = getattr(message, "tool_calls", [])
        yield {
            "role": role or getattr(message, "role", message.type),
            "content": text_of(message.content),
            "tool_call_id": getattr(message, "tool_call_id", None),
            "tool_calls": [{"id": call["id"], "function": {"name": call["name"]}} for call in calls],
        }


def _tools(tool: Any) -> Iterator[Json]:
    """The provider's own tools, such as a web search, run on its side and are left out."""
    if hasattr(tool, "function_declarations"):  # Google's.
        tool = (
            tool.model_dump(mode="json", exclude_none=True)
            if hasattr(tool, "model_dump")
            else type(tool).to_dict(tool)
        )
    if not isinstance(tool, dict):
        tool = convert_to_openai_tool(tool)
    for each in tool.get("function_declarations") or [tool.get("function") or tool.get("toolSpec") or tool]:
        schema = each.get("parameters") or each.get("input_schema") or each.get("inputSchema", {}).get("json")
        if "name" in each and (schema is not None or each.get("type") in (None, "function", "custom")):
            yield {"type": "function", "function": {"name": each["name"], "parameters": schema or {}}}


def _choice(given: Any) -> Any:
    if isinstance(given, dict):
        named = given.get("function") or given.get("tool") or given
        given = named.get("name") or given.get("type") or given.get("mode") or next(iter(given), None)
    if isinstance(given, list):
        given = given[0] if len(given) == 1 else True
    if not isinstance(given, str):
        return "required" if given else "auto"
    return _CHOICES.get(given.lower()) or {"type": "function", "function": {"name": given}}


def _allows_parallel_calls(options: Json) -> bool:
    choice = options.get("tool_choice")
    is_disabled = isinstance(choice, dict) and choice.get("disable_parallel_tool_use")
    return options.get("parallel_tool_calls") is not False and not is_disabled


def _format(options: Json) -> Json | None:
    config = options.get("output_config") or {}
    wanted = (
        options.get("response_format")
        or options.get("response_json_schema")  # Google
        or options.get("response_schema")
        or config.get("format")  # Anthropic
        or options.get("output_format")
        or config.get("textFormat", {}).get("structure", {}).get("jsonSchema")  # Bedrock
        or options.get("format")  # Ollama
    )
    if wanted == "json" or (not wanted and options.get("response_mime_type") == "application/json"):
        return {"type": "json_object"}
    if not wanted or isinstance(wanted, str):
        return None
    if not isinstance(wanted, dict):
        function = convert_to_openai_tool(wanted)["function"]
        wanted = {"name": function["name"], "schema": function["parameters"]}
    if wanted.get("type") in ("json_object", "text"):
        return dict(wanted)
    wanted = wanted.get("json_schema", wanted)
    schema = wanted.get("schema", wanted)
    schema = json.loads(schema) if isinstance(schema, str) else schema
    name = wanted.get("name") or schema.get("title") or "json_object"
    return {"type": "json_schema", "json_schema": {"name": name, "schema": schema}}
