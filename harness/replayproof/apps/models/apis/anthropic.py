"""Anthropic's Messages API. Its beta endpoints have the same paths."""

import itertools
import json
from collections.abc import Iterator
from typing import Any

from replayproof.apps.models.apis.api import Json, ModelApi, ModelRequest, event, new_id, pieces
from replayproof.apps.models.prompts import Prompt, PromptMessage
from replayproof.apps.models.replies import Reply
from replayproof.apps.models.tool_results import mismatch_in
from replayproof.wire.models import text_of

# The app runs these, but only the model knows their arguments. Each has harmless ones to make up.
_CLIENT_TOOLS = {
    "bash": {"command": "true"},
    "computer": {"action": "screenshot"},
    "memory": {"command": "view", "path": "/memories"},
    "text_editor": {"command": "view", "path": "/example.txt"},
}
_CHOICES: Json = {"auto": "auto", "none": "none", "any": "required", "tool": "required"}


def _read(request: ModelRequest) -> Prompt:
    body = request.body
    messages = [PromptMessage("system", text_of(body["system"]))] if body.get("system") else []
    # The API joins the messages of one role that follow each other.
    for role, turn in itertools.groupby(body["messages"], lambda message: message["role"]):
        messages += _messages(role, [block for message in turn for block in _blocks(message["content"])])
    choice = body.get("tool_choice") or {"type": "auto"}
    wanted = (body.get("output_config") or {}).get("format") or body.get("output_format")
    refusal = mismatch_in(messages, unique_ids=True)
    if _thinking(body) == "enabled" and _CHOICES[choice["type"]] == "required":
        refusal = "Thinking may not be enabled when tool_choice forces a tool call."
    schemas = {tool.get("name"): _schema_of(tool) for tool in body.get("tools") or []}
    return Prompt(
        messages,
        {name: schema for name, schema in schemas.items() if schema is not None},
        _CHOICES[choice["type"]],
        named=[choice["name"]] if "name" in choice else None,
        parallel=not choice.get("disable_parallel_tool_use"),
        schema=wanted and wanted["schema"].get("title", "json_object"),
        output=wanted and wanted["schema"],
        refusal=refusal,
    )


def _blocks(content: Any) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _messages(role: str, blocks: list[Json]) -> Iterator[PromptMessage]:
    """In the order of the blocks, since the API refuses a result that comes after text."""
    for are_results, group in itertools.groupby(blocks, lambda block: block["type"] == "tool_result"):
        run = list(group)
        if are_results:
            for block in run:
                yield PromptMessage("tool", text_of(block.get("content")), answers=block["tool_use_id"])
        else:
            calls = [(block["id"], block["name"]) for block in run if block["type"] == "tool_use"]
            yield PromptMessage(role, text_of(run), calls)


def _schema_of(tool: Json) -> Any:
    """`None` for a tool that the provider runs."""
    if arguments := _CLIENT_TOOLS.get((tool.get("type") or "").rpartition("_")[0]):
        properties = {name: {"examples": [value]} for name, value in arguments.items()}
        return {"properties": properties, "required": list(arguments)}
    return tool.get("input_schema")


def _thinking(body: Json) -> str | None:
    return (body.get("thinking") or {}).get("type")


def _write(request: ModelRequest, prompt: Prompt, reply: Reply) -> Json:
    content: list[Json] = []
    if _thinking(request.body) in ("enabled", "adaptive") and not prompt.demands_a_call:
        content.append({"type": "thinking", "thinking": "Let me see.", "signature": "replayproof"})
    if reply.content:
        content.append({"type": "text", "text": reply.content})
    for call in reply.tool_calls:
        content.append({"type": "tool_use", "id": new_id("toolu_"), "name": call.name, "input": call.args})
    return {
        "id": new_id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": request.body.get("model", ""),
        "content": content,
        "stop_reason": "tool_use" if reply.tool_calls else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": 1,
            "output_tokens": 1,
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": 0,
        },
    }


def _stream(request: ModelRequest, whole: Json) -> Iterator[str]:
    yield event({"type": "message_start", "message": {**whole, "content": [], "stop_reason": None}})
    for index, block in enumerate(whole["content"]):
        empty, deltas = _in_pieces(block)
        yield event({"type": "content_block_start", "index": index, "content_block": {**block, **empty}})
        for delta in deltas:
            yield event({"type": "content_block_delta", "index": index, "delta": delta})
        yield event({"type": "content_block_stop", "index": index})
    ending = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield event({"type": "message_delta", "delta": ending, "usage": whole["usage"]})
    yield event({"type": "message_stop"})


def _in_pieces(block: Json) -> tuple[Json, list[Json]]:
    """The fields that begin empty, and the deltas that fill them."""
    if block["type"] == "tool_use":
        parts = pieces(json.dumps(block["input"]))
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": part} for part in parts]
    fields = [field for field in block if field != "type"]
    deltas = [{"type": f"{field}_delta", field: part} for field in fields for part in pieces(block[field])]
    return dict.fromkeys(fields, ""), deltas


def _error(message: str) -> Json:
    return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}


API = ModelApi(
    "/v1/messages", _read, _write, _stream, _error, counting=("/v1/messages/count_tokens", "input_tokens")
)
