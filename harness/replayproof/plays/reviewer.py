"""Which of the user's answers belongs to which question."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import NamedTuple

from replayproof.plays.conversation import CONTINUE, Answer, Conversation
from replayproof.plays.guesses import approval_for, rejection_for
from replayproof.plays.history import Delivery, Question


class _Place(NamedTuple):
    question: Question
    slot: int | None
    """Among the user's answers. A breakpoint takes none unless one of them is meant for breakpoints."""


class Reviewer:
    """A question that is asked again, as after a crash, keeps its number and so its answer."""

    def __init__(self, conversation: Conversation) -> None:
        self._answers, self._rejections = conversation.answers, conversation.rejections
        self._plain_yes, self._guesses_approvals = conversation.plain_yes, conversation.guesses_approvals
        self._by_site, self._rejections_by_site = conversation.by_site, conversation.rejections_by_site
        self._earlier: list[_Place] = []
        self._turn: list[_Place] = []

    def copy(self) -> Reviewer:
        twin = copy.copy(self)
        twin._turn = list(self._turn)
        return twin

    def begin_turn(self) -> None:
        self._earlier, self._turn = self._earlier + self._turn, []

    def forget(self, number: int) -> None:
        """The questions from this one on will be asked anew, by tasks of other names."""
        del self._turn[number:]

    def number(self, question: Question) -> int:
        for number, place in enumerate(self._turn):
            if place.question.identity == question.identity:
                return number
        self._turn.append(_Place(question, self._slot_for(question)))
        return len(self._turn) - 1

    def first_of_task(self, question: Question) -> int:
        return next(number for number, place in enumerate(self._turn) if place.question.task == question.task)

    def decide(self, question: Question, reject: Sequence[int] = ()) -> Delivery | None:
        """`None` if it needs an answer and the user gave none."""
        number = self.number(question)
        slot = self._turn[number].slot
        approval, rejection = (
            _fitted(_pick(answers, slot), question) for answers in (self._answers, self._rejections)
        )
        guesses_yes = approval is None and question.kind == "interrupt"
        if guesses_yes and not (self._plain_yes and self._guesses_approvals):
            return None
        if guesses_yes and self._plain_yes:
            approval = approval_for(question, self._plain_yes)
        approval = self._by_site.get(question.site) or approval or CONTINUE
        guesses_no = self._plain_yes is not None and not self._rejections
        rejection = rejection_for(question, approval) if guesses_no else rejection
        rejection = self._rejections_by_site.get(question.site, rejection)
        can_reject = rejection is not None and not rejection.is_like(approval)
        if rejection and can_reject and number in reject:
            return Delivery(question, number, rejection, rejects=True, can_reject=True, is_guessed=guesses_no)
        return Delivery(question, number, approval, can_reject=can_reject, is_guessed=guesses_yes)

    def _slot_for(self, question: Question) -> int | None:
        slots = (place.slot for place in self._earlier + self._turn)
        slot = max((taken + 1 for taken in slots if taken is not None), default=0)
        # Once the answers are used up, a later turn's question gets what its like got before.
        alike = [place.slot for place in self._earlier if place.question.site == question.site]
        if alike and slot >= max(len(self._answers), len(self._rejections)):
            seen = sum(place.question.site == question.site for place in self._turn)
            return alike[min(seen, len(alike) - 1)]
        given = (_fitted(_pick(answers, slot), question) for answers in (self._answers, self._rejections))
        return slot if question.kind == "interrupt" or any(given) else None


def _pick(answers: Sequence[Answer], slot: int | None) -> Answer | None:
    return answers[min(slot, len(answers) - 1)] if answers and slot is not None else None


def _fitted(answer: Answer | None, question: Question) -> Answer | None:
    """Only `interrupt()` can take a value."""
    if answer is None:
        return None
    if question.kind != "interrupt":
        return None if answer.kind == "value" else answer
    return Answer("value", answer.value) if answer.kind == "leave" and answer.value else answer
