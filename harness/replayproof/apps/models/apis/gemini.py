"""Gemini's `generateContent`, of the Developer API and of Vertex AI."""

import base64
import json
import re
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
from replayproof.apps.models.replies import Reply
from replayproof.apps.models.tool_results import mismatch_in
from replayproof.wire.models import text_of

_CHOICES: Json = {"ANY": "required", "NONE": "none"}
# What these hold is spelled by the app.
_VERBATIM = ("args", "response", "default", "example", "parametersJsonSchema", "responseJsonSchema")
_SIGNATURE = base64.b64encode(b"replayproof!").decode()


def _read(request: ModelRequest) -> Prompt:
    request.must_lack("cachedContent")
    body = _in_camel_case(request.body)
    config = body.get("generationConfig") or {}
    if config.get("candidateCount", 1) > 1:
        raise UnservedRequest('a request with "candidateCount"')
    system = body.get("systemInstruction")
    messages = [PromptMessage("system", text_of(system["parts"]))] if system else []
    for content in body["contents"]:
        messages += _messages(content, messages[-1].calls if messages else [])
    declared = (tool for group in body.get("tools") or [] for tool in group.get("functionDeclarations", []))
    calling = (body.get("toolConfig") or {}).get("functionCallingConfig") or {}
    output = config.get("responseJsonSchema") or config.get("responseSchema") or {}
    is_structured = config.get("responseMimeType") == "application/json"
    return Prompt(
        messages,
        {tool["name"]: tool.get("parametersJsonSchema") or tool.get("parameters") or {} for tool in declared},
        _CHOICES.get(calling.get("mode", "").upper(), "auto"),
        named=calling.get("allowedFunctionNames") or None,
        schema=output.get("title", "json_object") if is_structured else None,
        output=output,
        refusal=mismatch_in(messages) or _misplaced_call(request, body["contents"]),
    )


def _in_camel_case(value: Any) -> Any:
    """The API takes each field in snake case too, and the SDK sends both."""
    if isinstance(value, list):
        return list(map(_in_camel_case, value))
    if not isinstance(value, dict):
        return value
    fields = {re.sub("_(.)", lambda found: found[1].upper(), key): item for key, item in value.items()}
    for key, item in fields.items():
        if key == "properties":
            fields[key] = {name: _in_camel_case(schema) for name, schema in item.items()}
        elif key not in _VERBATIM:
            fields[key] = _in_camel_case(item)
    return fields


def _messages(content: Json, calls_before: list[tuple[str, str]]) -> Iterator[PromptMessage]:
    """A call need not have an id. Its result is one of the same name, in the very next turn."""
    parts, waiting = content.get("parts") or [], list(calls_before)
    results = [part["functionResponse"] for part in parts if "functionResponse" in part]
    for result in results:
        waiting.sort(key=lambda call: call[1] != result.get("name"))
        answers = waiting.pop(0)[0] if waiting else ""
        yield PromptMessage("tool", _result_text(result.get("response") or {}), answers=answers)
    text = text_of([part for part in parts if not part.get("thought")])
    if text or not results:
        names = [part["functionCall"]["name"] for part in parts if "functionCall" in part]
        role = "assistant" if content.get("role") == "model" else "user"
        yield PromptMessage(role, text, [(str(place), name) for place, name in enumerate(names)])


def _result_text(response: Json) -> str:
    """Clients wrap a result that is no object."""
    result = next(iter(response.values())) if [*response] in (["output"], ["result"]) else response
    is_text = isinstance(result, list) and all(isinstance(part, dict) and "text" in part for part in result)
    return text_of(result) if is_text or isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def _misplaced_call(request: ModelRequest, contents: list[Json]) -> str | None:
    is_unsigned = False
    for place, content in enumerate(contents):
        parts = content.get("parts") or []
        if call := next((part for part in parts if "functionCall" in part), None):
            if place == 0:
                return "A function call must come after a user turn or a function response."
            is_unsigned |= not call.get("thoughtSignature")
        elif content.get("role") != "model" and text_of(parts):
            is_unsigned = False  # Only the current turn's signatures are checked.
    return "A function call lacks its thought signature." if is_unsigned and _signs(request) else None


def _model(request: ModelRequest) -> str:
    return request.path.rpartition("/")[2].partition(":")[0]


def _signs(request: ModelRequest) -> bool:
    """From Gemini 3 on, calls have ids, and the first of a reply has a signature that must be sent back."""
    generation = re.match(r"gemini-(\d+)", _model(request))
    return generation is not None and int(generation[1]) >= 3


def _write(request: ModelRequest, prompt: Prompt, reply: Reply) -> Json:
    calls: list[Json] = [
        {"functionCall": {"name": call.name, "args": call.args}} for call in reply.tool_calls
    ]
    if calls and _signs(request):
        calls = [{"functionCall": {**call["functionCall"], "id": new_id("call_")}} for call in calls]
        calls[0]["thoughtSignature"] = _SIGNATURE
    texts = [{"text": reply.content or ""}] if reply.content or not calls else []
    content = {"role": "model", "parts": texts + calls}
    return {
        "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
        "modelVersion": _model(request),
        "responseId": new_id(""),
    }


def _stream(request: ModelRequest, whole: Json) -> Iterator[str]:
    """Text comes in pieces, and the calls whole."""
    (candidate,) = whole["candidates"]
    parts = candidate["content"]["parts"]
    chunks = [[{"text": piece}] for piece in pieces(text_of(parts))]
    calls = [part for part in parts if "functionCall" in part]
    *earlier, last = [*chunks, calls] if calls else chunks or [parts]
    for chunk in earlier:
        yield event({**whole, "candidates": [{"index": 0, "content": {"role": "model", "parts": chunk}}]})
    yield event({**whole, "candidates": [{**candidate, "content": {"role": "model", "parts": last}}]})


def _error(message: str) -> Json:
    return {"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}


API = ModelApi(
    ":(generate|streamGenerate)Content",
    _read,
    _write,
    _stream,
    _error,
    is_streamed=lambda request: request.path.endswith(":streamGenerateContent"),
    counting=(":countTokens", "totalTokens"),
)
