"""OpenAI's Chat Completions, which Azure and many other providers speak too."""

import json
import time
from collections.abc import Iterator
from typing import Any

from replayproof.apps.models.apis.api import (
    Json,
    ModelApi,
    ModelRequest,
    UnservedRequest,
    event,
    new_id,
    pieces,
)
from replayproof.apps.models.prompts import Prompt, PromptMessage
from replayproof.apps.models.replies import Reply, ToolCall
from replayproof.apps.models.tool_results import mismatch_in
from replayproof.wire.models import TAKES_STRAY_RESULTS, text_of

# A custom tool takes plain text, which LangChain holds under this name.
_TEXT_INPUT = {"properties": {"__arg1": {"type": "string"}}, "required": ["__arg1"]}
_ROLES = {"developer": "system", "function": "tool"}


def _read(request: ModelRequest) -> Prompt:
    body = request.body
    request.must_lack("audio", "functions")
    if (body.get("n") or 1) > 1:
        raise UnservedRequest('a request with "n"')
    messages = [
        PromptMessage(
            role_of(message),
            text_of(message.get("content")),
            [(call["id"], _spec(call)["name"]) for call in message.get("tool_calls") or []],
            message.get("tool_call_id", "") if message["role"] == "tool" else None,
        )
        for message in body["messages"]
    ]
    refusal = mismatch_in(messages, takes_strays=bool(body.get(TAKES_STRAY_RESULTS)))
    return Prompt(messages, refusal=refusal, **options_of(body, body.get("response_format")))


def options_of(body: Json, output_format: Json | None) -> Json:
    """The fields of a `Prompt` that both of OpenAI's APIs spell nearly alike."""
    choice: Any = body.get("tool_choice") or "auto"
    named = None
    if isinstance(choice, dict):
        allowed = _spec(choice) if choice["type"] == "allowed_tools" else {"tools": [choice]}
        choice, named = (
            allowed.get("mode", "required"),
            [_spec(tool).get("name") for tool in allowed["tools"]],
        )
    wanted = _spec(output_format) if output_format and output_format["type"] != "text" else None
    return {
        "tools": {
            name: _TEXT_INPUT if tool["type"] == "custom" else tool.get("parameters") or {}
            for name, tool in tools_of(body).items()
        },
        "choice": "required" if choice == "any" else choice,
        "named": named,
        "parallel": body.get("parallel_tool_calls") is not False,
        "schema": wanted and wanted.get("name", "json_object"),
        "output": wanted and wanted.get("schema"),
    }


def tools_of(body: Json) -> dict[str, Json]:
    """Those that the app runs, by name."""
    tools = []
    for tool in body.get("tools") or []:
        if tool["type"] == "namespace":
            tools += [{**member, "namespace": tool["name"]} for member in tool["tools"]]
        elif tool["type"] in ("function", "custom"):
            tools.append({**tool, **_spec(tool)})
    return {tool["name"]: tool for tool in tools}


def _spec(typed: Json) -> Json:
    """Chat Completions nests a thing's fields under the name of its type, and Responses does not."""
    spec: Json = typed.get(typed.get("type", "function"), typed)
    return spec


def role_of(message: Json) -> str:
    return str(_ROLES.get(message["role"], message["role"]))


def input_of(call: ToolCall, tool: Json) -> tuple[str, str]:
    """The field that holds the call's input, and its text."""
    if tool["type"] == "custom":
        return "input", "".join(map(str, call.args.values()))
    return "arguments", json.dumps(call.args)


def _write(request: ModelRequest, prompt: Prompt, reply: Reply) -> Json:
    tools, calls = tools_of(request.body), []
    for call in reply.tool_calls:
        kind, (field, text) = tools[call.name]["type"], input_of(call, tools[call.name])
        calls.append({"id": new_id("call_"), "type": kind, kind: {"name": call.name, field: text}})
    message: Json = {"role": "assistant", "content": reply.content}
    if calls:
        message |= {"content": reply.content or None, "tool_calls": calls}
    return {
        "id": new_id("chatcmpl-"),
        "object": "chat.completion",
        "created": int(time.time()),
        "model": request.body.get("model", ""),
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def _stream(request: ModelRequest, whole: Json) -> Iterator[str]:
    (choice,) = whole["choices"]
    head = {key: whole[key] for key in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
    deltas: list[Json] = [{"role": "assistant", "content": ""}]
    deltas += [{"content": piece} for piece in pieces(choice["message"]["content"] or "")]
    for index, call in enumerate(choice["message"].get("tool_calls", [])):
        kind = call["type"]
        field = "input" if kind == "custom" else "arguments"
        deltas.append({"tool_calls": [{**call, "index": index, kind: {**call[kind], field: ""}}]})
        deltas += [
            {"tool_calls": [{"index": index, kind: {field: text}}]} for text in pieces(call[kind][field])
        ]
    for delta in deltas:
        yield event({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]})
    yield event({**head, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]})
    if (request.body.get("stream_options") or {}).get("include_usage"):
        yield event({**head, "choices": [], "usage": whole["usage"]})
    yield "data: [DONE]\n\n"


def _error(message: str) -> Json:
    return {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": None}}


API = ModelApi("/chat/completions", _read, _write, _stream, _error)
