"""The cases in which the reviewer says no. A rejection that cannot be played to its end is never a pass."""

import dataclasses
from collections.abc import Iterator

from replayproof.commands.check.plans import Leg, legs_of, spread
from replayproof.commands.check.player import CannotJudge, Player
from replayproof.commands.check.trial import AppTrial
from replayproof.judging.checkers.apps.approvals import failing_rejections
from replayproof.judging.checkers.apps.validity import raises_on_loading
from replayproof.judging.gates import times_rejected
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Invalid
from replayproof.plays.history import History
from replayproof.plays.plan import Move, Respond, Send
from replayproof.processes import ProcessFailure
from replayproof.runner import Case
from replayproof.story import Lab
from replayproof.story.backstage import Backstage

_MOST_REJECTIONS = 40
# An app may redraft and ask again for ever, so rejecting stops after this many more questions.
_MORE_REJECTIONS = 2
# One that does gets a longer run too, since it may give in after some rounds.
_MANY_MORE_REJECTIONS = 11


def rejection_cases(trial: AppTrial) -> Iterator[Case]:
    legs = [leg for leg in legs_of(trial.approved) if leg.can_reject]
    alone = [(leg, given.number) for leg in legs for given in leg.exchange.deliveries if given.can_reject]
    if len(alone) > _MOST_REJECTIONS:
        trial.note(f"Only {_MOST_REJECTIONS} of the {len(alone)} questions were rejected.")
    for leg, number in spread(alone, _MOST_REJECTIONS):
        move = rejection_move(trial, leg, number)
        if move.only_at is None:
            yield _case(trial, leg, move, number)
        else:
            yield _case(trial, leg, move, number, question=leg.questions.index(number) + 1)
    declared = [leg for leg in legs if leg.exchange.turn < trial.declared_turns]
    for leg in spread(declared, _MOST_REJECTIONS):
        if not _is_last(trial, leg) or len(leg.questions) > 1:
            yield _case(trial, leg, _rejecting_all(trial, leg), None)


def rejection_move(trial: AppTrial, leg: Leg, number: int) -> Respond:
    """Rejects that question alone, and stops at a question that approving does not lead to."""
    asked = trial.approved.of_turn(leg.exchange.turn).deliveries
    if _is_last(trial, leg) and len(leg.questions) == 1:
        return _rejecting_all(trial, leg)
    return Respond(reject=[number], only_at=[given.question.node for given in asked])


def _case(trial: AppTrial, leg: Leg, move: Respond, number: int | None, **question: int) -> Case:
    """With `number`, its history becomes that question's row in the table of gates."""
    turn, references = leg.exchange.turn, dataclasses.replace(trial.references, rejected={})
    node = leg.exchange.deliveries[0].question.node

    def story(lab: Lab, case: Case) -> None:
        player, plan = Player(trial, lab, case), trial.plan([*leg.approach(), move])
        try:
            history = player.play(plan)
        except ProcessFailure as failure:
            Backstage(lab).forgive()
            raise CannotJudge(f"The rejection at {node} could not be completed: {failure}") from None
        player.judge(plan, history, references)
        if problem := _why_incomplete(trial, history, node):
            if turn < trial.declared_turns:
                raise CannotJudge(problem)
            trial.note(f"A rejection in the second turn, which is our own, was left out. {problem}")
            return
        if number is not None:
            trial.references.rejected[turn, number] = history  # type: ignore[index]
        player.try_all(map(trial.plan, _sequels(trial, leg, move, history)), references, essential=False)

    if question:
        about = "Only this question is rejected, so that a gate which is ignored cannot hide behind another."
        return trial.case("one_rejection_among_approvals", about, story, pause=leg.number, **question)
    about = "Earlier questions are approved; this one and all later ones are rejected."
    return trial.case("the_reviewer_rejects", about, story, pause=leg.number)


def _why_incomplete(trial: AppTrial, history: History, node: str) -> str | None:
    """Nothing if the rejection was played to its end, or a finding says why not."""
    raised = history.end.raised
    if history.unrealistic:
        return history.unrealistic
    if not history.has_rejection:
        return f"The run did not get to the control's pause at {node}."
    if not raised or raises_on_loading(history) or any(failing_rejections(JudgedPlay(history))):
        return None
    if raised.origin != "graph":
        trial.refusal = f"--reject raised {raised.type}: {raised.text}."
    where = f" ({raised.line})" if raised.line else ""
    doubt = "the guessed one. Give --reject" if "rejections" in trial.rules.guessed else "this --reject"
    return (
        f"After the rejection at {node}, the app raised {raised}{where}. Either it fails on a "
        f"rejection, or it does not understand {doubt}. Each question can have its own."
    )


def _sequels(trial: AppTrial, leg: Leg, move: Respond, history: History) -> Iterator[list[Move]]:
    """Longer plans, where the rejection has shown a reason for them."""
    turn = leg.exchange.turn
    if history.end.waits and move.only_at is None and times_rejected(history, trial.approved, turn) > 1:
        yield [*leg.approach(), _rejecting_all(trial, leg, _MANY_MORE_REJECTIONS)]
    if any(history.each(Invalid)) and not history.end.raised and turn + 1 < trial.declared_turns:
        yield [*leg.approach(), move, Send(turn + 1), Respond()]


def _rejecting_all(trial: AppTrial, leg: Leg, more: int = _MORE_REJECTIONS) -> Respond:
    limit = len(trial.approved.of_turn(leg.exchange.turn).deliveries) + more
    return Respond(reject=list(range(min(leg.questions), limit)), before=limit)


def _is_last(trial: AppTrial, leg: Leg) -> bool:
    return leg.exchange is trial.approved.of_turn(leg.exchange.turn).exchanges[-1]
