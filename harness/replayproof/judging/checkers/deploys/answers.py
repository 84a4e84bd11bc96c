"""Whether the stored question is still open, and whether it is the one that takes the answer."""

from __future__ import annotations

import difflib
import math
from collections.abc import Iterator, Sequence
from typing import Any

from replayproof.judging.checkers.deploys.references import RehearsedPlay, weigh_count
from replayproof.judging.differences import Difference, differences, texts
from replayproof.judging.faults import Fault
from replayproof.plays.events import Ask

QUESTION_LOST = Fault("question-lost", "violated", how="deploy")
_COMPARED_CHARACTERS = 500


def judge_wait(play: RehearsedPlay) -> Iterator[Fault]:
    """The first resume settles the stored wait. LangGraph matches answers to questions by position."""
    old, new = play.old, play.history
    # Before 1.3, a finished `Send` still lists its question while another to the same node waits.
    still_open = min(len(old.shown or ()), len(old.settling) or math.inf)
    if new.shown is not None and len(new.shown) < still_open:
        yield QUESTION_LOST
        return
    for node, before, after in _paired_tasks(old.settling, new.settling):
        for place, was in enumerate(before):
            now, number = after[place] if place < len(after) else None, was.index + 1
            if not was.answered or (now is None and new.raised):
                continue
            if now is None or not now.answered:
                yield never_taken(node, number)
            elif found := _differences(play, was.value, now.value):
                is_moved = resembles_another(play, was.value, now, after)
                is_moved = is_moved or resembles_another(play, now.value, was, before)
                yield play.placed(another_question(node, number, now, is_moved=is_moved), found)


def never_taken(node: str, number: int) -> Fault:
    """`number` counts the node's questions from 1, and is 0 if only the stored question is known."""
    return Fault("answer-ignored", "violated", "", node, None, "deploy", {"number": number})


def another_question(node: str, number: int, ask: Ask, *, is_moved: bool) -> Fault:
    """The answer is taken by `ask`, which is another question or only reads differently."""
    if is_moved:
        return Fault("answer-misrouted", "violated", "", node, ask.line, "deploy", {"number": number})
    return Fault("question-changed", "hazard", "", node, ask.line, "deploy", {"number": number})


def judge_later_questions(play: RehearsedPlay) -> Iterator[Fault]:
    before, after = ([question.value for question in side.asked] for side in (play.old, play.history))
    if len(after) < len(before) and weigh_count(play, lambda history: len(history.asked)) == "harm":
        yield Fault("question-lost", "violated", how="deploy/later")
    elif found := differences(before, after, play.rules.generated, "questions"):
        yield play.placed(Fault("question-changed", "hazard", how="deploy/next"), found)


def resembles_another(play: RehearsedPlay, question: Any, counterpart: Ask, asks: Sequence[Ask]) -> bool:
    """True if the question resembles another more than the one now at its index, even if it is reworded."""
    others = [ask.value for ask in asks if ask is not counterpart]
    if any(not _differences(play, question, other) for other in others):
        return True
    return any(
        _likeness(question, other) > max(_likeness(question, counterpart.value), 0.6) for other in others
    )


def _paired_tasks(
    before: dict[str, list[Ask]], after: dict[str, list[Ask]]
) -> Iterator[tuple[str, list[Ask], list[Ask]]]:
    """What each task asked under the old code, with what its counterpart asked under the new."""
    # A release may name its tasks otherwise, and a question may move into a task or subgraph of its node.
    strangers = [asks for task, asks in after.items() if task not in before]
    for task, asks in before.items():
        node = asks[0].by.node
        kin = [other for other in strangers if other[0].by.node.partition("/")[0] == node.partition("/")[0]]
        if task not in after and kin:
            counterpart = next((other for other in kin if other[0].by.node == node), kin[0])
            strangers.remove(counterpart)
            yield node, asks, counterpart
        else:
            yield node, asks, after.get(task, [])


def _differences(play: RehearsedPlay, left: Any, right: Any) -> list[Difference]:
    return differences(left, right, play.rules.generated, "question")


def _likeness(left: Any, right: Any) -> float:
    ours, theirs = (" ".join(texts(value))[:_COMPARED_CHARACTERS] for value in (left, right))
    return difflib.SequenceMatcher(None, ours, theirs).ratio()
