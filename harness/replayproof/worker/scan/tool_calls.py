"""Rules on the tool calls that a model has made and no tool has answered yet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from replayproof.judging.faults import Fault
from replayproof.worker.scan.outline import Outline
from replayproof.worker.scan.position import Position, Stored
from replayproof.worker.scan.reasons import blocked, error_of, warning
from replayproof.worker.scan.routes import names_ahead
from replayproof.worker.scan.tools import Tool


def open_calls(values: dict[str, Any], stored: Stored) -> list[dict[str, Any]]:
    """Those of the last message of each list of messages, if only tool messages follow it."""
    written = [value for writes in stored.writes.values() for _, value in writes]
    results = [item for value in written for item in (value if type(value) is list else [value])]
    answered = {getattr(result, "tool_call_id", None) for result in results} - {None}
    calls: list[dict[str, Any]] = []
    for messages in (value for value in values.values() if type(value) is list):
        for message in reversed(messages):
            if (kind := getattr(message, "type", None)) != "tool":
                calls += getattr(message, "tool_calls", []) if kind == "ai" else []
                break
            answered.add(getattr(message, "tool_call_id", None))
    return [call for call in calls if call.get("id") not in answered]


def judge_jams(new: Outline, values: Iterable[Any], *, has_finished: bool) -> Iterator[Fault]:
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
            yield warning("jammed-already", tools=set(unanswered.values()))


def judge_tool_calls(
    new: Outline, old: Outline | None, at: Position, calls: list[dict[str, Any]]
) -> Iterator[Fault]:
    if not calls:
        return
    now, before = names_ahead(new, at), names_ahead(old, at) if old else None
    for call in calls:
        name = call["name"]
        # A call that the code handles by name, such as a request for a human, needs no tool.
        is_handled = name in now.texts and not (before and name in before.texts)
        if name in now.tools:
            yield from _judge_arguments(call, now.tools[name], before.tools.get(name) if before else None)
        elif before and name in before.tools:
            yield (warning if is_handled else blocked)("tool-missing", "", name, is_guess=True)
        elif not before and now.tools and not is_handled:
            yield warning("tool-missing", "", name)  # A middleware may add it, or the model made it up.


def _judge_arguments(call: dict[str, Any], tool: Tool, was: Tool | None) -> Iterator[Fault]:
    if tool.parameters is None or (was and was.parameters == tool.parameters):
        return
    try:
        tool.model.model_validate(call["args"])
    except Exception as error:
        yield blocked("tool-changed", "invalid", call["name"], error=error_of(error))
        return
    dropped, defaulted = (
        call["args"].keys() - tool.parameters.keys(),
        tool.parameters.keys() - call["args"].keys(),
    )
    if was and was.parameters is not None:
        dropped, defaulted = dropped & was.parameters.keys(), defaulted - was.parameters.keys()
    if dropped:
        yield (blocked if defaulted else warning)("tool-changed", "", call["name"], defaulted=defaulted)
