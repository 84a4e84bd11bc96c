"""The cases in which the reviewer says no. A rejection that cannot be played to its end is never a pass."""

import functools
from collections.abc import Iterator
from typing import Any

from replayproof.commands.check.cases import case_of
from replayproof.commands.check.plans import Leg, legs_of, rejectable, spread
from replayproof.commands.check.player import CannotJudge, Player
from replayproof.commands.check.trial import AppTrial, Limits
from replayproof.judging.checkers.apps.approvals import failing_rejections
from replayproof.judging.checkers.apps.validity import raises_on_loading
from replayproof.judging.gates import times_rejected
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Invalid
from replayproof.plays.history import History
from replayproof.plays.plan import Move, Respond, Send
from replayproof.processes import ProcessFailure
from replayproof.runner import Case

_MOST_REJECTIONS = 40
# An app may redraft and ask again for ever, so rejecting stops after this many more questions.
_MORE_REJECTIONS = 2
# One that does gets a longer run too, since it may give in after some rounds.
_MANY_MORE_REJECTIONS = 11


def rejection_cases(trial: AppTrial, limits: Limits) -> Iterator[Case]:
    for leg, number in limits.at_most(
        rejectable(trial.approved), _MOST_REJECTIONS, "questions were rejected"
    ):
        move = rejection_move(trial, leg, number)
        if move.only_at is None:
            yield _case(trial, leg, move, number)
        else:
            yield _case(trial, leg, move, number, question=leg.questions.index(number) + 1)
    declared = [
        leg for leg in legs_of(trial.approved) if leg.can_reject and leg.exchange.turn < trial.declared_turns
    ]
    for leg in spread(declared, _MOST_REJECTIONS):
        if not _is_last(trial, leg) or len(leg.questions) > 1:
            yield _case(trial, leg, _rejecting_all(trial, leg), None)


def rejection_move(trial: AppTrial, leg: Leg, number: int) -> Respond:
    """Rejects that question alone, and stops at a question that approving does not lead to."""
    asked = trial.approved.of_turn(leg.exchange.turn).deliveries
    if _is_last(trial, leg) and len(leg.questions) == 1:
        return _rejecting_all(trial, leg)
    return Respond(reject=[number], only_at=[given.question.node for given in asked])


def _case(trial: AppTrial, leg: Leg, move: Respond, number: int | None, **question: Any) -> Case:
    play = functools.partial(_reject, leg, move, number)
    if question:
        about = "Only this question is rejected, so that a gate which is ignored cannot hide behind another."
        return case_of(trial, "one_rejection_among_approvals", about, play, pause=leg.number, **question)
    about = "Earlier questions are approved; this one and all later ones are rejected."
    return case_of(trial, "the_reviewer_rejects", about, play, pause=leg.number)


def _reject(leg: Leg, move: Respond, number: int | None, player: Player) -> None:
    """With `number`, the history becomes that question's row in the table of gates."""
    trial, turn, node = player.trial, leg.exchange.turn, leg.exchange.deliveries[0].question.node
    plan, references = trial.plan([*leg.approach(), move]), trial.baseline.references
    try:
        history = player.play(plan)
    except ProcessFailure as failure:
        raise CannotJudge(f"The rejection at {node} could not be completed: {failure}") from None
    player.judge(plan, history, references)
    if problem := _why_incomplete(player, history, node):
        if turn < trial.declared_turns:
            raise CannotJudge(problem)
        player.limits.note(f"A rejection in the second turn, which is our own, was left out. {problem}")
        return
    if number is not None:
        player.result.rejected[turn, number] = history
    player.try_all(map(trial.plan, _sequels(trial, leg, move, history)), references, essential=False)


def _why_incomplete(player: Player, history: History, node: str) -> str | None:
    """Nothing if the rejection was played to its end, or a finding says why not."""
    raised = history.end.raised
    if history.unrealistic:
        return history.unrealistic
    if not history.has_rejection:
        return f"The run did not get to the control's pause at {node}."
    if not raised or raises_on_loading(history) or any(failing_rejections(JudgedPlay(history))):
        return None
    if raised.origin != "graph":
        given = "--reject" if player.trial.options.rejections else "Give --reject. The guessed one"
        player.result.bad_options = f"{given} raised {raised.type}: {raised.text}."
    where = f" ({raised.line})" if raised.line else ""
    doubt = "this --reject" if player.trial.options.rejections else "the guessed one. Give --reject"
    return (
        f"After the rejection at {node}, the app raised {raised}{where}. Either it fails on a "
        f"rejection, or it does not understand {doubt}. Each question can have its own."
    )


def _sequels(trial: AppTrial, leg: Leg, move: Respond, history: History) -> Iterator[list[Move]]:
    """Longer plans, where the rejection has shown a reason for them."""
    turn = leg.exchange.turn
    if history.end.waits and move.only_at is None and times_rejected(history, trial.approved, turn) > 1:
        yield [*leg.approach(), _rejecting_all(trial, leg, _MANY_MORE_REJECTIONS)]
    if history.events(Invalid) and not history.end.raised and turn + 1 < trial.declared_turns:
        yield [*leg.approach(), move, Send(turn + 1), Respond()]


def _rejecting_all(trial: AppTrial, leg: Leg, more: int = _MORE_REJECTIONS) -> Respond:
    limit = len(trial.approved.of_turn(leg.exchange.turn).deliveries) + more
    return Respond(reject=list(range(min(leg.questions), limit)), before=limit)


def _is_last(trial: AppTrial, leg: Leg) -> bool:
    return leg.exchange is trial.approved.of_turn(leg.exchange.turn).exchanges[-1]
