"""OpenAI's two wire formats, Chat Completions and Responses: requests in, whole or streamed replies out.

Ids are new on every call, as a real model's are. Fixed ones would make an idempotency key built
from a tool call's id look stable when the model is asked again after a crash.
"""

import json
import secrets
import time
from collections.abc import Iterator
from typing import Any

from replayproof.apps.models.prompts import Prompt
from replayproof.apps.models.replies import Reply

Json = dict[str, Any]


def read_prompt(request: Json) -> Prompt:
    items = request.get("messages") or request.get("input") or []
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    if request.get("instructions"):
        items = [{"role": "system", "content": request["instructions"]}, *items]
    messages = [(_role(item), _text(item.get("content") or item.get("output"))) for item in items]
    tools = {
        _name(tool): tool.get("function", tool).get("parameters") or {} for tool in request.get("tools") or []
    }
    wanted: Any = request.get("response_format") or (request.get("text") or {}).get("format") or {}
    is_structured = wanted.get("type") in ("json_schema", "json_object")
    wanted = wanted.get("json_schema", wanted)
    choice: Any = request.get("tool_choice") or "auto"
    forced = None
    if isinstance(choice, dict) and choice.get("type") == "allowed_tools":
        allowed = choice.get("allowed_tools", choice)
        choice, tools = allowed["mode"], {name: tools[name] for name in map(_name, allowed["tools"])}
    if isinstance(choice, dict):
        choice, forced = "required", _name(choice)
    elif choice == "required" and len(tools) == 1:
        (forced,) = tools
    called, results, without_result = _tool_history(items, in_order="messages" in request)
    schema = wanted.get("name", "json_object") if is_structured else None
    return Prompt(
        messages, tools, choice, forced, schema, wanted.get("schema"), called, results, without_result
    )


def _tool_history(items: list[Json], *, in_order: bool) -> tuple[list[str], list[tuple[str, str]], list[str]]:
    """Chat Completions wants the results right after the calls, Responses only somewhere."""
    called: list[str] = []
    results = []
    without_result: list[str] = []
    waiting: dict[Any, str] = {}
    for item in items:
        if _role(item) == "tool":
            name = waiting.pop(item.get("tool_call_id") or item.get("call_id"), "")
            results.append((name, _text(item.get("content") or item.get("output"))))
        elif item.get("type") == "function_call":
            waiting[item["call_id"]] = item["name"]
            called.append(item["name"])
        elif "role" in item:
            if in_order:
                without_result += waiting.values()
                waiting = {}
            calls = {call.get("id"): _name(call) for call in item.get("tool_calls") or []}
            waiting |= calls
            called = [] if item["role"] == "user" else [*called, *calls.values()]
    return called, results, [*without_result, *waiting.values()]


def completion(request: Json, reply: Reply) -> Json:
    message: Json = {"role": "assistant", "content": reply.content}
    if reply.tool_calls:
        message["tool_calls"] = [
            {
                "id": _new_id("call_"),
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.args)},
            }
            for call in reply.tool_calls
        ]
    return {
        "id": _new_id("chatcmpl-"),
        "object": "chat.completion",
        "created": int(time.time()),
        "model": request.get("model", ""),
        "choices": [
            {"index": 0, "message": message, "finish_reason": "tool_calls" if reply.tool_calls else "stop"}
        ],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def completion_stream(whole: Json) -> Iterator[Json]:
    (choice,) = whole["choices"]
    head = {key: whole[key] for key in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
    deltas: list[Json] = [{"role": "assistant", "content": ""}]
    deltas += [{"content": piece} for piece in _pieces(choice["message"]["content"] or "")]
    for index, call in enumerate(choice["message"].get("tool_calls", [])):
        function = call["function"]
        deltas.append({"tool_calls": [{**call, "index": index, "function": {**function, "arguments": ""}}]})
        for piece in _pieces(function["arguments"]):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    for delta in deltas:
        yield {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    last = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    yield {**head, "choices": [last], "usage": whole["usage"]}


def response(request: Json, reply: Reply) -> Json:
    output: list[Json] = []
    if reply.content is not None:
        part = {"type": "output_text", "text": reply.content, "annotations": []}
        output.append({"type": "message", "id": _new_id("msg_"), "role": "assistant", "content": [part]})
    for call in reply.tool_calls:
        ids = {"id": _new_id("fc_"), "call_id": _new_id("call_")}
        output.append({"type": "function_call", **ids, "name": call.name, "arguments": json.dumps(call.args)})
    return {
        "id": _new_id("resp_"),
        "object": "response",
        "created_at": int(time.time()),
        "status": "completed",
        "model": request.get("model", ""),
        "output": [{**item, "status": "completed"} for item in output],
        "text": request.get("text") or {"format": {"type": "text"}},
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": 1,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": 1,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": 2,
        },
    }


def response_stream(whole: Json) -> Iterator[Json]:
    events: list[tuple[str, Json]] = [
        ("created", {"response": {**whole, "status": "in_progress", "output": []}})
    ]
    for index, item in enumerate(whole["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        if item["type"] == "message":
            (part,) = item["content"]
            inside = {**at, "content_index": 0}
            events.append(("output_item.added", {**at, "item": {**item, "content": []}}))
            events.append(("content_part.added", {**inside, "part": {**part, "text": ""}}))
            events += [("output_text.delta", {**inside, "delta": piece}) for piece in _pieces(part["text"])]
            events.append(("output_text.done", {**inside, "text": part["text"]}))
            events.append(("content_part.done", {**inside, "part": part}))
        else:
            events.append(("output_item.added", {**at, "item": {**item, "arguments": ""}}))
            for piece in _pieces(item["arguments"]):
                events.append(("function_call_arguments.delta", {**at, "delta": piece}))
        events.append(("output_item.done", {**at, "item": item}))
    events.append(("completed", {"response": whole}))
    for number, (kind, body) in enumerate(events):
        yield {"type": f"response.{kind}", "sequence_number": number, **body}


def _role(item: Json) -> str:
    role = item.get("role") or ("tool" if item.get("type") == "function_call_output" else "assistant")
    return "system" if role == "developer" else str(role)


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part.get("text", "") if isinstance(part, dict) else str(part) for part in content)
    return str(content or "")


def _name(tool: Json) -> str:
    return str(tool.get("function", tool).get("name") or tool.get("type"))


def _pieces(text: str) -> list[str]:
    return [text[start : start + 16] for start in range(0, len(text), 16)]


def _new_id(prefix: str) -> str:
    return prefix + secrets.token_hex(12)
