"""Whether the stored question is still open, and whether its answer still decides."""

from __future__ import annotations

import collections
import difflib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from replayproof.plays.differences import Difference, Generated, differences, texts
from replayproof.plays.events import Ask, Call
from replayproof.plays.rehearsals.course import Course, arguments_of
from replayproof.plays.rehearsals.harms import Harm, Takes, harm_at, weigh_count
from replayproof.wire.values import same_encoded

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
                if _resembles_another(takes, was, now, after) or _resembles_another(takes, now, was, before):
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
    elif found := differences(before, after, takes.yardstick.generated, "questions"):
        yield harm_at(takes, "warning", "question-differs", "what is asked next differs at {}", found)


def judge_decision(yes: Takes, no: Takes) -> Iterator[Harm]:
    """An answer can be taken and still be misread. A fresh thread would misread it too, so is no excuse."""
    if any(each.raised for takes in (yes, no) for each in (takes.old, takes.new)):
        return
    is_guessed = yes.new.guessed_answers or no.new.guessed_answers
    generated = yes.yardstick.generated
    stopped = _counts(yes.old) - _counts(no.old)
    for effect in sorted(stopped.keys() & (_counts(no.new) - _counts(no.old)).keys()):
        gated = [call for call in (*yes.old.calls, *yes.new.calls) if call.effect == effect]
        # The same function may rightly be called to say no, with other arguments.
        if _twins(no.new.calls, gated, generated) > _twins(no.old.calls, gated, generated):
            yield _misread(f"a rejection no longer stops {effect}", is_guessed=is_guessed)
            return
    if tells_apart(yes.old, no.old, generated) and not tells_apart(yes.new, no.new, generated):
        yield _misread("an approval and a rejection now lead to the same", is_guessed=is_guessed)


def tells_apart(yes: Course, no: Course, generated: Generated) -> bool:
    """Whether the answer changed anything but the place where it is stored."""
    if (yes.steps, yes.writes, _counts(yes)) != (no.steps, no.writes, _counts(no)):
        return True
    ends = [[list(map(arguments_of, each.calls)), each.state] for each in (yes, no)]
    answers = [[given.answer.value for given in each.history.deliveries[:1]] for each in (yes, no)]
    echoes = differences(answers[0], answers[1], generated)
    return any(
        not any(same_encoded([each.left, each.right], [echo.left, echo.right]) for echo in echoes)
        for each in differences(ends[0], ends[1], generated)
    )


def _misread(detail: str, *, is_guessed: bool) -> Harm:
    if is_guessed:
        return Harm("warning", "answer-ignored/guessed", f"with guessed answers, {detail}")
    return Harm("blocked", "answer-ignored/misread", detail)


def _counts(course: Course) -> collections.Counter[str]:
    return collections.Counter(each.effect for each in course.calls)


def _twins(calls: Sequence[Call], others: Sequence[Call], generated: Generated) -> int:
    return sum(
        any(
            call.effect == other.effect
            and not differences(arguments_of(call), arguments_of(other), generated)
            for other in others
        )
        for call in calls
    )


def _differences(takes: Takes, left: Any, right: Any) -> list[Difference]:
    return differences(left, right, takes.yardstick.generated, "question")


def _resembles_another(takes: Takes, ask: Ask, counterpart: Ask, asks: Sequence[Ask]) -> bool:
    """Than the one in its place. A question may have been reworded as well as moved."""
    others = [each for each in asks if each is not counterpart]
    if any(not _differences(takes, ask.value, each.value) for each in others):
        return True
    return any(_likeness(ask, each) > max(_likeness(ask, counterpart), 0.6) for each in others)


def _likeness(left: Ask, right: Ask) -> float:
    ours, theirs = (" ".join(texts(each.value))[:_COMPARED_CHARACTERS] for each in (left, right))
    return difflib.SequenceMatcher(None, ours, theirs).ratio()
