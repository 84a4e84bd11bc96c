"""Judging a thread without the old code: against the question that it has stored, and against a fresh thread.

A stored thread rightly holds other values than a fresh one, as after a change of rates. So a difference
blocks only if it breaks what the reviewer was shown, or if the answer no longer decides.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from replayproof.judging.checkers.deploys.answers import (
    QUESTION_LOST,
    another_question,
    never_taken,
    resembles_another,
)
from replayproof.judging.checkers.deploys.calls import differing
from replayproof.judging.checkers.deploys.culprits import stale_values, with_culprits
from replayproof.judging.checkers.deploys.decisions import tells_apart
from replayproof.judging.checkers.deploys.endings import inconclusive, raising
from replayproof.judging.checkers.deploys.histories import CopyHistory
from replayproof.judging.checkers.deploys.references import RehearsedPlay
from replayproof.judging.checkers.deploys.shown import Shown
from replayproof.judging.differences import Difference, Generated, differences, masked, texts
from replayproof.judging.faults import Fault
from replayproof.judging.matching import changed_arguments
from replayproof.plays.events import Ask
from replayproof.plays.history import Delivery
from replayproof.wire.values import same_encoded


def judge_alone(play: RehearsedPlay) -> list[Fault]:
    new = play.history
    if play.stored_as == "waiting" and new.shown == []:
        return [QUESTION_LOST]
    found = list(_judge_stored_questions(play))
    if new.raised:
        is_own = not (new.rests_on_a_guess or play.stored_as == "failed")
        is_at_fault = not new.lacks_reply and (is_own or _stand_in(play))
        found.append(
            raising(play, new, "run-raises", "violated", "deploy") if is_at_fault else inconclusive(play, new)
        )
    elif not play.ends_at(found) and not new.has_rejection:
        found += _judge_against_a_fresh_thread(play)
    return found


def judge_decision_alone(approval: RehearsedPlay, rejection: RehearsedPlay) -> Iterator[Fault]:
    yes, no, rules = approval.history, rejection.history, approval.rules
    if yes.raised or no.raised or yes.is_cut_short:  # Such a thread may hold its answer already.
        return
    approved, rejected = ({call.effect for call in side.calls} & rules.gated for side in (yes, no))
    if rejected and not approved and not no.guessed_answers:
        yield Fault("answer-ignored", "violated", min(rejected), how="deploy/inverted")
    elif not tells_apart(yes, no, rules.generated):
        fresh_yes = _stand_in(approval)
        fresh_no = fresh_yes and _stand_in(rejection)
        if fresh_yes and fresh_no and tells_apart(fresh_yes, fresh_no, rules.generated):
            (fault,) = with_culprits(approval, [Fault("effects-differ", "violated", how="deploy/undecided")])
            is_sure = any(_is_outdated(approval, change) for change in stale_values(approval))
            yield (
                fault
                if is_sure
                else dataclasses.replace(fault, verdict="hazard", how="deploy/alone/undecided")
            )
        elif rejected and not no.guessed_answers:
            yield Fault("answer-ignored", "hazard", min(rejected), how="deploy/inverted/unstopped")
        elif rules.gated and not yes.calls and not yes.guessed_answers:
            yield Fault("answer-ignored", "hazard", how="deploy/unseen")


def _judge_stored_questions(play: RehearsedPlay) -> Iterator[Fault]:
    new, tasks = play.history, dict(play.history.settling)
    # A NodeInterrupt is stored like a question, but takes no answer.
    raised = {question.node for question in new.asked if question.kind == "raised"}
    given = (delivery for exchange in new.exchanges[1:2] for delivery in exchange.deliveries)
    left = [
        delivery
        for delivery in given
        if delivery.answer.kind == "value" and delivery.question.node not in raised
    ]
    for is_exact in (True, False):
        for delivery in list(left):
            task = next(
                (task for task, asks in tasks.items() if _suits(play, delivery, asks, is_exact)), None
            )
            if task is not None:
                left.remove(delivery)
                yield from _judge_question(play, delivery, tasks.pop(task))
    if not new.raised or new.raised.node not in ("", *new.stands_at):
        yield from (never_taken(delivery.question.node, 0) for delivery in left)


def _taking(asks: list[Ask]) -> Ask | None:
    """Earlier answers go to earlier questions, so the new one is the last that is taken."""
    return next((ask for ask in reversed(asks) if ask.answered), None)


def _suits(play: RehearsedPlay, delivery: Delivery, asks: list[Ask], is_exact: bool) -> bool:
    if (ask := _taking(asks)) is None:
        return False
    if is_exact:
        return not _changes(play, delivery, ask)
    is_kin = delivery.question.node.partition("/")[0] == ask.by.node.partition("/")[0]
    return _took(ask, delivery) and (is_kin or len(play.history.shown or ()) == 1)


def _took(ask: Ask, delivery: Delivery) -> bool:
    """A question with a schema converts its answer."""
    return delivery.question.schema is not None or same_encoded(ask.answer, delivery.answer.value)


def _changes(play: RehearsedPlay, delivery: Delivery, ask: Ask) -> list[Difference]:
    """The stored question may be days old, so an id or a time that is made as it is asked is no change."""
    found = differences(delivery.question.value, ask.value, play.lenient(), "question")
    return [change for change in found if not _is_made_up(change)]


def _judge_question(play: RehearsedPlay, delivery: Delivery, asks: list[Ask]) -> Iterator[Fault]:
    ask, stored, new = _taking(asks), delivery.question, play.history
    assert ask is not None
    if not (found := _changes(play, delivery, ask)):
        # The question may have moved up, to the place of one that was answered earlier.
        if not (_took(ask, delivery) or new.is_cut_short):
            yield another_question(stored.node, 0, ask, is_moved=True)
        return
    is_moved = resembles_another(play, stored.value, ask, asks)
    if play.rules.is_migrated and not is_moved:
        return  # The old code asked it, and `migrate` has held what follows against the old code.
    then, now = Shown.to_the_reviewer_of(new), Shown([ask.value], new.stored_state)
    # A question that only says more than before has taken nothing back.
    changed = [change for change in found if not all(map(now.holds, _facts(change.left)))]
    withdrawn = {fact for change in changed for fact in _facts(change.left) if not now.holds(fact)}
    for call in new.calls if changed and not (is_moved or delivery.rejects) else ():
        passed = set(texts(call.arguments))
        if not withdrawn & passed and any(now.holds(text) and not then.holds(text) for text in passed):
            yield differing(play, "violated", call, "deploy/shown/question", changed).with_facts(
                asker=stored.node
            )
            return
    yield play.placed(another_question(stored.node, 0, ask, is_moved=is_moved), found)


def _facts(shown: object) -> list[str]:
    """Of a sentence, its numbers. Of any other value, all of it."""
    return [fact for text in texts(shown) for fact in (Shown.numbers_of(text) if " " in text else [text])]


def _judge_against_a_fresh_thread(play: RehearsedPlay) -> Iterator[Fault]:
    new = play.history
    if (fresh := _stand_in(play)) is None:
        return
    shown = Shown.to_the_reviewer_of(new)
    lacking = {
        text for change in stale_values(play) if change.kind == "added" for text in texts(change.right)
    }
    if len(new.asked) < len(fresh.asked):
        yield Fault("question-changed", "hazard", how="deploy/alone")
    failures = dict(sorted(new.failures - fresh.failures))
    for effect in sorted({call.effect for call in (*new.calls, *fresh.calls)}):
        ours, theirs = new.calls_to(effect), fresh.calls_to(effect)
        if theirs and effect in failures:
            yield Fault(
                "run-raises", "violated", effect, how="deploy/caught", facts={"raised": failures[effect]}
            )
        elif len(ours) != len(theirs):
            counts = {"before": len(theirs), "after": len(ours)}
            yield Fault("effects-differ", "hazard", effect, how="deploy/alone/count", facts=counts)
        elif len(ours) == 1:
            found = changed_arguments(theirs[0], ours[0], play.lenient(fresh))
            values = [
                change for change in found if change.kind in ("value", "type") and not _is_made_up(change)
            ]
            was_shown = [change for change in values if _is_shown(shown, change.left)]
            if broken := [change for change in was_shown if not _is_shown(shown, change.right)]:
                yield differing(play, "violated", ours[0], "deploy/shown/fresh", broken)
            elif defaulted := [change for change in values if lacking & set(texts(change.left))]:
                yield differing(play, "hazard", ours[0], "deploy/alone", defaulted)


def _stand_in(play: RehearsedPlay) -> CopyHistory | None:
    """A fresh thread that waited where the stored one does, and got through from there."""
    return play.fresh if play.fresh and play.fresh.stands_at == play.history.stands_at else None


def _is_shown(shown: Shown, value: object) -> bool:
    return any(map(shown.holds, texts(value)))


def _is_made_up(change: Difference) -> bool:
    """True if only an id or a time differs."""
    plain = Generated()
    return change.kind == "value" and masked(change.left, plain) == masked(change.right, plain)


def _is_outdated(play: RehearsedPlay, change: Difference) -> bool:
    """True if the new code no longer makes such a value. Any other may be looked up, or have expired."""
    words = play.rules.words
    if change.kind == "added":
        return not play.history.made_up_replies
    return (
        isinstance(change.left, str)
        and change.left not in words
        and isinstance(change.right, str)
        and change.right in words
    )
