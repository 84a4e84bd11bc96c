"""Whether the stored question is still open, and whether it is the one that takes the answer."""

from __future__ import annotations

import difflib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from replayproof.judging.checkers.deploys.course import Course
from replayproof.judging.checkers.deploys.harms import Harm, Takes, harm_at, weigh_count
from replayproof.judging.differences import Difference, differences, texts
from replayproof.plays.events import Ask

_COMPARED_CHARACTERS = 500


def judge_wait(takes: Takes) -> Iterator[Harm]:
    """The first resume settles the stored wait. LangGraph matches answers to questions by position."""
    old, new = takes.old, takes.new
    if old.shown and new.shown is not None and len(new.shown) < len(old.shown):
        yield Harm("blocked", "wait-lost", "get_state no longer shows the open question")
        return
    for node, before, after in _paired_tasks(old, new):
        for place, was in enumerate(before):
            now, subject = (
                after[place] if place < len(after) else None,
                f'question {was.index + 1} of "{node}"',
            )
            if not was.answered or (now is None and new.raised):
                continue
            if now is None or not now.answered:
                yield Harm("blocked", "answer-ignored", f"the answer to {subject} is never taken")
            elif found := _differences(takes, was.value, now.value):
                if resembles_another(takes, was.value, now, after) or resembles_another(
                    takes, now.value, was, before
                ):
                    sentence = f"the answer to {subject} goes to another question, which differs at {{}}"
                    yield harm_at(takes, "blocked", "answer-misdirected", sentence, found)
                else:
                    sentence = f"{subject} reads differently at {{}}"
                    yield harm_at(takes, "warning", "question-differs", sentence, found)


def _paired_tasks(old: Course, new: Course) -> Iterator[tuple[str, list[Ask], list[Ask]]]:
    """What each task asked under the old code, with what its counterpart asked under the new."""
    before, after = (
        {task: list(asks) for task, asks in itertools.groupby(side.settling, lambda each: each.by.task)}
        for side in (old, new)
    )
    # A release may name its tasks otherwise, and a question may move into a task or subgraph of its node.
    strangers = [asks for task, asks in after.items() if task not in before]
    for task, asks in before.items():
        node = asks[0].by.node
        kin = (each for each in strangers if each[0].by.node.partition("/")[0] == node.partition("/")[0])
        if task not in after and (counterpart := next(kin, None)):
            strangers.remove(counterpart)
            yield node, asks, counterpart
        else:
            yield node, asks, after.get(task, [])


def judge_later_questions(takes: Takes) -> Iterator[Harm]:
    before, after = ([each.value for each in side.asked] for side in (takes.old, takes.new))
    if len(after) < len(before) and weigh_count(takes, lambda course: len(course.asked)) == "harm":
        detail = "a later question is skipped, which the old code and a fresh thread both ask"
        yield Harm("blocked", "wait-lost/later", detail)
    elif found := differences(before, after, takes.rules.generated, "questions"):
        yield harm_at(takes, "warning", "question-differs", "what is asked next differs at {}", found)


def _differences(takes: Takes, left: Any, right: Any) -> list[Difference]:
    return differences(left, right, takes.rules.generated, "question")


def resembles_another(takes: Takes, question: Any, counterpart: Ask, asks: Sequence[Ask]) -> bool:
    """True if it resembles another more than the one in its place. It may be reworded as well as moved."""
    others = [ask.value for ask in asks if ask is not counterpart]
    if any(not _differences(takes, question, other) for other in others):
        return True
    return any(
        _likeness(question, other) > max(_likeness(question, counterpart.value), 0.6) for other in others
    )


def _likeness(left: Any, right: Any) -> float:
    ours, theirs = (" ".join(texts(value))[:_COMPARED_CHARACTERS] for value in (left, right))
    return difflib.SequenceMatcher(None, ours, theirs).ratio()
