"""What went into a stored thread: its inputs, its model's replies and its human's answers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from pydantic_core import to_jsonable_python

from replayproof.wire.models import ReadConversation, StoredConversation, text_of
from replayproof.worker.compat.channels import NO_TASK, RESUME, START
from replayproof.worker.copies.rows import decoded, read_rows
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session


@serves(ReadConversation)
def read(session: Session, request: ReadConversation) -> StoredConversation:
    saved = without_abandoned_branches(decoded(row, session.saver.serde) for row in read_rows(request.file))
    inputs = [given for each in saved if not _namespace(each) for given in input_of(each)]
    return StoredConversation(as_json(inputs), as_json(answers_in(saved)), as_json(replies_in(saved)))


def _namespace(saved: Any) -> str:
    return str(saved.config["configurable"]["checkpoint_ns"])


def input_of(saved: Any) -> list[Any]:
    """Empty unless the checkpoint begins a turn."""
    values = saved.checkpoint["channel_values"]
    return [values[START]] if saved.metadata.get("source") == "input" and START in values else []


def root_checkpoint(saved: Any) -> str:
    return str((saved.metadata.get("parents") or {}).get("", saved.checkpoint["id"]))


def answers_in(saved: list[Any]) -> list[Any]:
    """A task lists the answers that it got, but a saver may keep the list from before the last one."""
    listed: dict[str, list[Any]] = {}
    last = {}
    for each in saved:
        answers = listed.setdefault(root_checkpoint(each), [])
        for task, channel, given in each.pending_writes:
            if channel == RESUME and task == NO_TASK:
                last[root_checkpoint(each)] = given
            elif channel == RESUME:
                answers += given
    for step, answer in last.items():
        listed[step] += [] if listed[step][-1:] == [answer] else [answer]
    return [answer for answers in listed.values() for answer in answers]


def without_abandoned_branches(checkpoints: Iterable[Any]) -> list[Any]:
    """The oldest first."""
    saved = sorted(checkpoints, key=lambda each: each.checkpoint["id"])
    parents = {
        each.checkpoint["id"]: each.parent_config and each.parent_config["configurable"]["checkpoint_id"]
        for each in saved
        if not _namespace(each)
    }
    line, reached = set(), max(parents, default=None)
    while reached in parents and reached not in line:
        line.add(reached)
        reached = parents[reached]
    return [each for each in saved if root_checkpoint(each) in line]


def replies_in(saved: list[Any]) -> list[dict[str, Any]]:
    """Each suits the request that has as many of the model's messages as came before it."""
    conversations: dict[str, dict[Any, AIMessage]] = {}
    for each in saved:
        known = conversations.setdefault(_namespace(each), {})
        for message in _model_messages(each.checkpoint["channel_values"], each.pending_writes):
            # The first version is the model's own: a reviewer's edit keeps the id.
            said = [call["id"] for call in message.tool_calls] or message.id or text_of(message.content)
            known.setdefault(message.id or str(said), message)
    replies = [
        {
            "when": {"step": step},
            "content": text_of(message.content),
            "tool_calls": [{"name": call["name"], "args": call["args"]} for call in message.tool_calls],
        }
        for known in conversations.values()
        for step, message in enumerate(known.values())
    ]
    # One that calls tools suits fewer requests, so it must be tried first.
    return sorted(replies, key=lambda reply: not reply["tool_calls"])


def _model_messages(*values: Any) -> Iterator[AIMessage]:
    for value in values:
        if isinstance(value, AIMessage):
            yield value
        elif isinstance(value, (dict, list, tuple)):
            yield from _model_messages(*(value.values() if isinstance(value, dict) else value))


def as_json(value: Any) -> Any:
    if isinstance(value, BaseMessage):
        return convert_to_openai_messages(value)
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    return list(map(as_json, value)) if isinstance(value, (list, tuple)) else to_jsonable_python(value)
