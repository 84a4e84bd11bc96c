"""Rules on the tool calls that a model has made and no tool has answered yet."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import Any

from replayproof.worker.scan.outline import Outline
from replayproof.worker.scan.position import Position, Stored
from replayproof.worker.scan.reasons import Objection, blocked, error_name, quoted, warning
from replayproof.worker.scan.routes import code_ahead
from replayproof.worker.scan.tools import Tool


def open_calls(values: dict[str, Any], stored: Stored) -> list[dict[str, Any]]:
    """Those of the last message of each list of messages, if only tool messages follow it."""
    written = [value for writes in stored.writes.values() for _, value in writes]
    results = [item for value in written for item in (value if type(value) is list else [value])]
    answered = {getattr(each, "tool_call_id", None) for each in results} - {None}
    calls: list[dict[str, Any]] = []
    for messages in (value for value in values.values() if type(value) is list):
        for message in reversed(messages):
            if (kind := getattr(message, "type", None)) != "tool":
                calls += getattr(message, "tool_calls", []) if kind == "ai" else []
                break
            answered.add(getattr(message, "tool_call_id", None))
    return [call for call in calls if call.get("id") not in answered]


def judge_jams(new: Outline, values: Iterable[Any], *, has_finished: bool) -> Iterator[Objection]:
    """Tool calls that the conversation has gone on from, or ended on, without a result."""
    for messages in values:
        if type(messages) is not list:
            continue
        unanswered: dict[Any, str] = {}
        for message in messages:
            if (kind := getattr(message, "type", None)) == "tool":
                unanswered.pop(getattr(message, "tool_call_id", None), None)
            elif unanswered:
                break
            elif kind == "ai":
                unanswered = {call.get("id"): call["name"] for call in getattr(message, "tool_calls", ())}
        else:
            if not has_finished:
                continue
        # The middleware of deepagents answers such calls at the start of each turn.
        if unanswered and not any(name.startswith("PatchToolCallsMiddleware.") for name in new.nodes):
            yield warning(
                "jammed-already", f"the model's call of {quoted(unanswered.values())} was never answered"
            )


def judge_tool_calls(
    new: Outline, old: Outline | None, at: Position, calls: list[dict[str, Any]]
) -> Iterator[Objection]:
    tools, mentioned = _tools_ahead(new, at)
    known, was_mentioned = _tools_ahead(old, at) if old else (None, set())
    for call in calls:
        name = call["name"]
        if name in tools:
            yield from _judge_arguments(call, tools[name], known.get(name) if known else None)
        # A call that the code handles by name, such as a request for a human, needs no tool.
        elif known is not None and name in known:
            yield (warning if name in mentioned - was_mentioned else blocked)("tool-missing", _no_tool(name))
        elif known is None and tools and name not in mentioned:
            yield warning("tool-missing", _no_tool(name))  # A middleware may add it, or the model made it up.


def _no_tool(name: str) -> str:
    return f'the model has called "{name}", and no tool of that name lies ahead'


@functools.lru_cache(maxsize=4096)
def _tools_ahead(outline: Outline, at: Position) -> tuple[dict[str, Tool], set[str]]:
    code = [facts for _, facts in code_ahead(outline, at)]
    everywhere = (facts for node in outline.nodes.values() for facts in (node.code, *node.routing))
    tools = {name: tool for facts in code for name, tool in facts.tools.items()}
    return tools, {text for facts in everywhere for text in facts.mentions}


def _judge_arguments(call: dict[str, Any], tool: Tool, was: Tool | None) -> Iterator[Objection]:
    if tool.parameters is None or (was and was.parameters == tool.parameters):
        return
    subject = f'the tool "{call["name"]}"'
    try:
        tool.model.model_validate(call["args"])
    except Exception as error:
        yield blocked("tool-changed", f"{subject} refuses the stored call with {error_name(error)}")
        return
    dropped, defaulted = (
        call["args"].keys() - tool.parameters.keys(),
        tool.parameters.keys() - call["args"].keys(),
    )
    if was and was.parameters is not None:
        dropped, defaulted = dropped & was.parameters.keys(), defaulted - was.parameters.keys()
    if dropped and defaulted:
        detail = (
            f"{subject} ignores an argument of the stored call, and takes a default for {quoted(defaulted)}"
        )
        yield blocked("tool-changed", detail)
    elif dropped:
        yield warning("tool-changed", f"{subject} ignores an argument of the stored call")
