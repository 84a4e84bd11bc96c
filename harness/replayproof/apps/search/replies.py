"""Other replies of the model: each route of a schema, the tools in other orders, and two calls at once.

Each is a scripted reply that goes before the others, so a path in the options file can pin it.
"""

import itertools
import json
from collections.abc import Iterator, Sequence
from typing import Any

from replayproof.apps.models.automatic import arguments_for
from replayproof.apps.models.prompts import Prompt, as_value
from replayproof.apps.models.replies import ModelTurn, Reply, ToolCall, When
from replayproof.apps.search.values import all_others, assigned, assignments, slots_of
from replayproof.apps.search.variants import Variation
from replayproof.wire.uses import Use, constants_for

_MOST_TEXTS = 6


def offer_of(turn: ModelTurn) -> tuple[object, ...]:
    """The same for requests that could get the same replies."""
    prompt, reply = turn
    return tuple(prompt.callable_tools), prompt.schema, tuple(call.name for call in reply.tool_calls)


def reply_variations(
    turns: Sequence[ModelTurn], tried: set[object], uses: Sequence[Use], gated: Sequence[str]
) -> list[Iterator[list[Variation]]]:
    """A series for each request whose like is not among those `tried`, which gains it.

    `gated` are the tools that were seen to wait for an approval.
    """
    series = []
    known = {call.name: call for _, reply in reversed(turns) for call in reply.tool_calls}
    for turn in turns:
        prompt, tools = turn.prompt, tuple(turn.prompt.callable_tools)
        if offer_of(turn) not in tried:
            series.append(_of_its_values(turn, uses))
        if tools and tools not in tried and not prompt.forced:
            calls = [known.get(name) or ToolCall(name, arguments_for(name, prompt)) for name in tools]
            calls.sort(key=lambda call: call.name not in gated)
            series += [_in_other_orders(turn, calls), _two_at_once(prompt, calls, gated)]
        tried.update((offer_of(turn), tools))
    return series


def _of_its_values(turn: ModelTurn, uses: Sequence[Use]) -> Iterator[list[Variation]]:
    prompt, reply = turn
    when = _at(prompt)
    if reply.tool_calls:
        (call, *others), schema = reply.tool_calls, prompt.tools.get(reply.tool_calls[0].name)
        for told, arguments in _varied(call.args, schema, uses):
            varied = Reply(when, tool_calls=[ToolCall(call.name, arguments), *others])
            yield [Variation(f"{call.name}({told})", (when.step, call.name), replies=(varied,))]
    elif prompt.schema and isinstance(given := as_value(reply.content or ""), dict):
        for told, value in _varied(given, prompt.output, uses):
            yield [
                Variation(
                    f"{prompt.schema}({told})",
                    (when.step, prompt.schema),
                    replies=(Reply(when, structured=value),),
                )
            ]
    elif not prompt.callable_tools:
        texts = [text for text in constants_for("content", uses) if isinstance(text, str) and text]
        for text in texts[:_MOST_TEXTS]:
            yield [
                Variation(
                    f"reply={json.dumps(text)}", (when.step, "text"), replies=(Reply(when, content=text),)
                )
            ]


def _varied(value: dict[str, Any], schema: Any, uses: Sequence[Use]) -> Iterator[tuple[str, Any]]:
    """Only what the schema or the code suggests. A model seldom sends a boundary."""
    slots = [
        slot
        for slot in slots_of(value, schema or {})
        if "enum" in slot.schema or isinstance(slot.value, bool) or constants_for(slot.name, uses)
    ]
    for changes in assignments(slots, uses, with_boundaries=False):
        changed = value
        for change in changes:
            changed = assigned(changed, change.path, change.value)
        yield ", ".join(change.told(None) for change in changes), changed


def _in_other_orders(turn: ModelTurn, calls: list[ToolCall]) -> Iterator[list[Variation]]:
    for call in calls:
        if [call.name] != [usual.name for usual in turn.reply.tool_calls]:
            yield _calling(turn.prompt, f"first {call.name}()", [[call]])
    backwards = sorted(calls, key=lambda call: -turn.prompt.callable_tools.index(call.name))
    if calls[1:]:
        yield _calling(
            turn.prompt, " then ".join(f"{call.name}()" for call in backwards), [[call] for call in backwards]
        )


def _two_at_once(prompt: Prompt, calls: list[ToolCall], gated: Sequence[str]) -> Iterator[list[Variation]]:
    if not prompt.parallel:
        return
    twice = [(call, ToolCall(call.name, all_others(call.args, prompt.tools[call.name]))) for call in calls]
    pairs = [pair for pair in twice if pair[0] != pair[1]] + list(itertools.permutations(calls, 2))
    # Where some tool is known to be gated, two others tell nothing about its gate.
    pairs = [pair for pair in pairs if not gated or any(call.name in gated for call in pair)]
    for pair in sorted(pairs, key=lambda pair: pair[1].name not in gated):
        yield _calling(prompt, f"{pair[0].name}() + {pair[1].name}()", [list(pair)])


def _calling(prompt: Prompt, told: str, messages: list[list[ToolCall]]) -> list[Variation]:
    """The model then ends, which keeps the conversation short."""
    tool, first = messages[0][0].name, prompt.step or 0
    replies = [
        Reply(When(tool=tool, step=step), tool_calls=calls) for step, calls in enumerate(messages, first)
    ]
    replies.append(Reply(When(tool=tool, step=first + len(messages)), content="Done."))
    return [Variation(told, (first, "tools"), replies=tuple(replies))]


def _at(prompt: Prompt) -> When:
    return When(schema=prompt.schema or (None if prompt.callable_tools else ""), step=prompt.step or 0)
