"""Rules on an open question: will the new code ask it again, at the same place?"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

from replayproof.worker.compat.channels import (
    ERROR,
    INTERRUPT,
    RESUME,
)
from replayproof.worker.scan.callees import own_methods
from replayproof.worker.scan.code_reading import read_code
from replayproof.worker.scan.outline import Node, Outline
from replayproof.worker.scan.reasons import Objection, blocked, quoted, warning


def judge_question(
    new: Outline, name: str, was: Node | None, writes: list[tuple[str, Any]], calls: list[dict[str, Any]]
) -> Iterator[Objection]:
    """`calls` are the model's open tool calls, which the approval middleware asks about."""
    node, question = new.nodes[name], _question(writes)
    match question:
        case {"action_requests": [*requests]} if node.gate and node.gate.tools is not None:
            asked = {request["name"] for request in requests}
            if ungated := asked if node.gate.per_call else asked - node.gate.tools:
                yield _off_the_list(ungated)
            elif more := {call["name"] for call in calls} & node.gate.always - asked:
                yield blocked(
                    "question-moved/approval-list",
                    f"the question now covers {quoted(more)} too, and no answer does",
                )
        case {"type": "tool_approval", "tool_call_id": _, "name": tool} if not node.code.questions:
            gates = (each.gate for each in new.nodes.values() if each.gate and each.gate.per_call)
            if not any(gate.tools is None or tool in gate.tools for gate in gates):
                yield _off_the_list({tool})
        case _:
            yield from _judge_source(name, node, was, writes)


def _off_the_list(tools: set[str]) -> Objection:
    return blocked(
        "question-removed/approval-list", f"the approval middleware no longer asks about {quoted(tools)} here"
    )


def _question(writes: list[tuple[str, Any]]) -> Any:
    asked = dict(writes)[INTERRUPT]
    return getattr(asked[0] if isinstance(asked, (list, tuple)) else asked, "value", "")


def _judge_source(
    name: str, node: Node, was: Node | None, writes: list[tuple[str, Any]]
) -> Iterator[Objection]:
    """A waiting node runs again from its top, and answers are handed to its questions by position."""
    code = node.code
    if node.is_graph:
        yield warning(
            "question-moved/subgraph", f'"{name}" has become a subgraph, so its question gets a new id'
        )
    elif not code.questions:
        is_hidden = code.calls_unseen or code.tasks or may_ask_by_a_method(node)
        # Equal source proves nothing here: a table or a limit outside the node may decide whether it asks.
        if was and not was.code.questions and (is_hidden or not was.code.calls_unseen):
            yield warning("question-uncertain/unseen", f'the scan cannot see how "{name}" asks its question')
        elif is_hidden:
            yield warning("question-removed/unseen", f'no call of interrupt() is in sight in "{name}"')
        else:
            yield blocked(
                "question-removed", f'"{name}" no longer calls interrupt(), so any answer is ignored'
            )
    elif (asked := _place_of_question(code.questions, writes)) is not None and asked not in _places(
        was, writes
    ):
        given = _answers(writes) + 1
        detail = f'the open question of "{name}" was its number {given}, and is now number {asked + 1}'
        if not code.questions_vary and not code.calls_unseen:
            yield blocked("question-moved", detail)
        elif not code.questions_vary and (was is None or was.code.questions != code.questions):
            yield (blocked if was else warning)("question-moved", detail)
        elif was and was.code.questions != code.questions:
            yield warning("question-moved", detail)
    elif was and _is_rearranged(was.code.questions, code.questions):
        yield warning("question-moved", f'the calls of interrupt() in "{name}" differ in number or order')
    elif was and code.questions_vary and not was.code.approaches <= code.approaches:
        yield warning(
            "question-uncertain", f'"{name}" asks only under a condition, and what leads up to it changed'
        )


@functools.lru_cache(maxsize=4096)
def may_ask_by_a_method(node: Node) -> bool:
    """`thing.get()` is read as a dict's, but a class of the app may have a `get` that asks."""
    facts = (read_code(method)[0] for method in own_methods(node.code.fields.attributes))
    return any(each.questions or each.calls_unseen for each in facts)


def _places(was: Node | None, writes: list[tuple[str, Any]]) -> set[int]:
    """Where the stored question stood. It stays stored if its node took the answer and then failed."""
    answers = _answers(writes)
    failed = ERROR in dict(writes)
    answered = failed or (was and _place_of_question(was.code.questions, writes) == answers - 1)
    return {answers, answers - 1} if answered else {answers}


def _answers(writes: list[tuple[str, Any]]) -> int:
    given = dict(writes).get(RESUME)
    return len(given) if type(given) is list else 0


def _place_of_question(wordings: list[tuple[str, ...]], writes: list[tuple[str, Any]]) -> int | None:
    """Which `interrupt()` asks the stored question, if exactly one has its wording."""
    text = str(_question(writes))
    # A question with no fixed text could be any.
    places = [place for place, parts in enumerate(wordings) if all(part in text for part in parts)]
    return places[0] if len(places) == 1 and wordings[places[0]] else None


def _is_rearranged(before: list[tuple[str, ...]], after: list[tuple[str, ...]]) -> bool:
    if not before or after[: len(before)] == before:
        return False
    return len(before) != len(after) or any(
        was != now and was in after for was, now in zip(before, after, strict=True)
    )
