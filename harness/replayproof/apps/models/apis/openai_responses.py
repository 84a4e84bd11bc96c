"""OpenAI's Responses API."""

import time
from collections.abc import Iterator

from replayproof.apps.models.apis import openai_chat
from replayproof.apps.models.apis.api import (
    Json,
    ModelApi,
    ModelRequest,
    UnservedRequest,
    event,
    new_id,
    pieces,
)
from replayproof.apps.models.kept_responses import KeptResponse
from replayproof.apps.models.prompts import Prompt, PromptMessage
from replayproof.apps.models.replies import Reply
from replayproof.apps.models.tool_results import mismatch_in
from replayproof.wire.models import text_of

# Each kind of call, with the event that streams its input and the field that holds it.
_CALLS = {
    "function_call": ("function_call_arguments", "arguments"),
    "custom_tool_call": ("custom_tool_call_input", "input"),
}
# The app runs these too, but each is called in a form of its own.
_UNSERVED_TOOLS = ("apply_patch", "computer", "computer_use_preview", "local_shell", "shell")


def _read(request: ModelRequest) -> Prompt:
    body = request.body
    request.must_lack("background", "conversation", "prompt")
    if isinstance(choice := body.get("tool_choice"), dict) and choice["type"] in _UNSERVED_TOOLS:
        raise UnservedRequest(f'a request that demands the tool "{choice["type"]}"')
    items = body.get("input") or []
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    previous = body.get("previous_response_id")
    earlier = request.kept.recall(previous) if previous else KeptResponse([])
    is_partial = earlier.is_partial or any(item.get("type") == "item_reference" for item in items)
    messages = [*_instructions(body), *earlier.messages, *map(_message, items)]
    refusal = mismatch_in(messages, at_once=False, unique_ids=True, takes_strays=is_partial)
    return Prompt(
        messages,
        is_partial=is_partial,
        refusal=refusal if earlier.is_stored else "The previous response was not found: it had store=false.",
        **openai_chat.options_of(body, (body.get("text") or {}).get("format")),
    )


def _instructions(body: Json) -> list[PromptMessage]:
    return [PromptMessage("system", body["instructions"])] if body.get("instructions") else []


def _message(item: Json) -> PromptMessage:
    kind = item.get("type") or ""
    if "role" in item:
        return PromptMessage(openai_chat.role_of(item), text_of(item.get("content")))
    if kind.endswith("_output"):
        answers = item["call_id"] if kind.removesuffix("_output") in _CALLS else None
        return PromptMessage("tool", text_of(item.get("output")), answers=answers)
    return PromptMessage("assistant", calls=[(item["call_id"], item["name"])] if kind in _CALLS else [])


def _write(request: ModelRequest, prompt: Prompt, reply: Reply) -> Json:
    body, response_id = request.body, new_id("resp_")
    output = list(_output(body, reply))
    # Instructions do not carry over to the next request.
    messages = [*prompt.messages[len(_instructions(body)) :], *map(_message, output)]
    is_stored = body.get("store") is not False
    request.kept.keep(response_id, KeptResponse(messages if is_stored else [], prompt.is_partial, is_stored))
    return {
        "id": response_id,
        "object": "response",
        "created_at": int(time.time()),
        "status": "completed",
        "model": body.get("model", ""),
        "output": output,
        "previous_response_id": body.get("previous_response_id"),
        "text": body.get("text") or {"format": {"type": "text"}},
        "parallel_tool_calls": prompt.parallel,
        "tool_choice": body.get("tool_choice") or "auto",
        "tools": body.get("tools") or [],
        "usage": {
            "input_tokens": 1,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": 1,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": 2,
        },
    }


def _output(body: Json, reply: Reply) -> Iterator[Json]:
    if body.get("reasoning") and body["reasoning"].get("effort") != "none":
        yield {"type": "reasoning", "id": new_id("rs_"), "summary": []}
    if reply.content or not reply.tool_calls:
        part = {"type": "output_text", "text": reply.content or "", "annotations": []}
        message = {"type": "message", "id": new_id("msg_"), "role": "assistant", "content": [part]}
        yield {**message, "status": "completed"}
    tools = openai_chat.tools_of(body)
    for call in reply.tool_calls:
        tool = tools[call.name]
        field, text = openai_chat.input_of(call, tool)
        kind, prefix = ("custom_tool_call", "ctc_") if tool["type"] == "custom" else ("function_call", "fc_")
        item = {
            "type": kind,
            "id": new_id(prefix),
            "call_id": new_id("call_"),
            "name": call.name,
            field: text,
        }
        namespace = {"namespace": tool["namespace"]} if "namespace" in tool else {}
        yield {**item, **namespace, "status": "completed"}


def _stream(request: ModelRequest, whole: Json) -> Iterator[str]:
    begun: Json = {"response": {**whole, "status": "in_progress", "output": [], "usage": None}}
    events = [("created", begun), ("in_progress", begun)]
    for index, item in enumerate(whole["output"]):
        events += [(kind, {"output_index": index, **fields}) for kind, fields in _events_of(item)]
    for number, (kind, fields) in enumerate([*events, ("completed", {"response": whole})]):
        yield event({"type": f"response.{kind}", "sequence_number": number, **fields})


def _events_of(item: Json) -> Iterator[tuple[str, Json]]:
    at = {"item_id": item["id"]}
    if item["type"] == "message":
        (part,) = item["content"]
        at |= {"content_index": 0}
        yield "output_item.added", {"item": {**item, "status": "in_progress", "content": []}}
        yield "content_part.added", {**at, "part": {**part, "text": ""}}
        for piece in pieces(part["text"]):
            yield "output_text.delta", {**at, "delta": piece, "logprobs": []}
        yield "output_text.done", {**at, "text": part["text"], "logprobs": []}
        yield "content_part.done", {**at, "part": part}
    elif item["type"] in _CALLS:
        kind, field = _CALLS[item["type"]]
        yield "output_item.added", {"item": {**item, "status": "in_progress", field: ""}}
        for piece in pieces(item[field]):
            yield f"{kind}.delta", {**at, "delta": piece}
        yield f"{kind}.done", {**at, field: item[field]}
    else:
        yield "output_item.added", {"item": item}
    yield "output_item.done", {"item": item}


_COUNTING = "/responses/input_tokens", "input_tokens"
API = ModelApi("/responses", _read, _write, _stream, openai_chat.API.error, counting=_COUNTING)
