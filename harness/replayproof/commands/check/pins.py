"""The entry of the options file that makes a generated conversation a path of the user's own."""

import json
from typing import Any, NamedTuple

from replayproof.apps.inline_toml import inline
from replayproof.apps.models.replies import as_written
from replayproof.apps.search.variants import Variant, Variation
from replayproof.commands.check.trial import AppTrial
from replayproof.plays.conversation import Answer, Conversation
from replayproof.plays.history import History
from replayproof.plays.plan import Plan
from replayproof.plays.reviewer import Reviewer
from replayproof.wire.values import decode


def pin_of(trial: AppTrial, plan: Plan) -> str | None:
    """Nothing if the plan needs nothing that we generated, or a second thread, which no path can have."""
    conversation, usual = plan.conversation, trial.conversation
    has_a_later_turn = len(conversation.inputs) > len(usual.inputs)
    is_generated = trial.is_generated or conversation.instead or has_a_later_turn
    if not is_generated or conversation.other_inputs:
        return None
    first, *later = map(decode, conversation.inputs)
    answers, rejections = written_answers(conversation, trial.control)
    options = {
        "input": first,
        "then": later or None,
        "answers": answers or None,
        "rejections": rejections or None,
        "replies": as_written(trial.app.script) if trial.variant and trial.variant.replies else None,
        "context": trial.options.context if isinstance(trial.options.context, dict) else None,
        "pauses": trial.options.pauses,
    }
    told = [
        *(answer.change for answer in conversation.instead.values()),
        *(["then"] if has_a_later_turn else []),
    ]
    name = (trial.variant or Variant()).plus([Variation(change, change) for change in told]).name
    lines = (f"{key} = {inline(value)}" for key, value in options.items() if value is not None)
    return "\n".join([f"[paths.{name}]", *lines])


class WrittenAnswers(NamedTuple):
    answers: list[Any]
    rejections: list[Any]


def written_answers(conversation: Conversation, history: History) -> WrittenAnswers:
    """For each question of the first turn. A generated answer that is no yes stands as its rejection."""
    reviewer, answers, rejections = Reviewer(conversation), [], []
    questions = [given.question for given in history.of_turn(0).deliveries]
    can_reject = False
    for question in questions:
        yes, no = (reviewer.decide(question, rejected) for rejected in ((), range(len(questions))))
        if yes and no:
            other, can_reject = conversation.instead.get(question.site), can_reject or yes.can_reject
            answers.append(_written(other if other and not other.is_no_yes else yes.answer))
            rejections.append(_written(other if other and other.is_no_yes else no.answer))
    return WrittenAnswers(_shortened(answers), _shortened(rejections) if can_reject else [])


def _written(answer: Answer) -> Any:
    """A breakpoint ignores a value, so one can keep its place among the answers."""
    if answer.kind in ("edit", "call"):
        return f"{answer.kind}:{json.dumps(decode(answer.value)) if answer.kind == 'edit' else answer.value}"
    return decode(answer.value) if answer.kind == "value" else "leave" if answer.kind == "leave" else True


def _shortened(values: list[Any]) -> list[Any]:
    """The last one serves all that follow."""
    while values[1:] and values[-1] == values[-2]:
        values.pop()
    return values
