"""The rule by which providers refuse a conversation: each tool call has exactly one result."""

from replayproof.apps.models.prompts import PromptMessage


def mismatch_in(
    messages: list[PromptMessage],
    *,
    at_once: bool = True,
    unique_ids: bool = False,
    takes_strays: bool = False,
) -> str | None:
    """What is wrong with the conversation, if anything.

    With `at_once`, no other message may come between a call and its result. With `unique_ids`, a later call
    may not use an id again. With `takes_strays`, a result that answers no open call is no fault.
    """
    waiting: dict[str, str] = {}
    made: dict[str, str] = {}
    for message in messages:
        if message.answers is None and waiting and at_once:
            break
        if message.answers in waiting:
            del waiting[message.answers]
        elif message.answers is not None and not takes_strays:
            if message.answers in made:
                return f"Each tool call must have a single result. {made[message.answers]} has a second one."
            return "Each tool result must follow its tool call. One has no such call."
        for call_id, tool in message.calls:
            if unique_ids and call_id in made:
                return f"The ids of tool calls must be unique. A call of {tool} repeats one."
            waiting[call_id] = made[call_id] = tool
    if waiting:
        tools = ", ".join(waiting.values())
        return f"Each tool call must be followed by its tool result. These have none: {tools}."
    return None
