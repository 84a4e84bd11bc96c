"""The model that needs no script: in each human turn it calls every tool once, one at a time, and ends."""

import json
from typing import Any

from replayproof.apps.models.prompts import Prompt, as_value
from replayproof.apps.models.replies import Reply, ToolCall
from replayproof.wire.examples import example


def automatic_reply(prompt: Prompt, *, calls_tools: bool = True) -> Reply:
    offered, called = prompt.callable_tools, prompt.called
    due = [name for name in offered if calls_tools and name not in called]
    if not due and prompt.demands_a_call:
        due = offered[-1:]  # An agent's structured output is its last tool, and calling that ends the turn.
    if due:
        return Reply(tool_calls=[ToolCall(due[0], arguments_for(due[0], prompt))])
    if prompt.schema:
        return Reply(content=json.dumps(example(prompt.output or {"type": "object"})))
    return Reply(content="Done.")


def arguments_for(tool: str, prompt: Prompt) -> dict[str, Any]:
    """An argument such as `payment_id` takes the value that an earlier result has under that name."""
    arguments: dict[str, Any] = example({**(prompt.tools.get(tool) or {}), "type": "object"})
    for _, text in prompt.results:
        if isinstance(result := as_value(text), dict):
            ids = [name for name in arguments if name.lower().endswith("id") and name in result]
            arguments = arguments | {
                name: result[name] for name in ids if type(result[name]) is type(arguments[name])
            }
    return arguments
