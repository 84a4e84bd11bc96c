"""Judging a thread without the old code: against the question that it has stored, and against a fresh thread.

A stored thread rightly holds other values than a fresh one, as after a change of rates. So a difference
blocks only if it breaks what the reviewer was shown, or if the answer no longer decides.
"""

from __future__ import annotations

import collections
from collections.abc import Iterator

from replayproof.judging.checkers.deploys.answers import resembles_another
from replayproof.judging.checkers.deploys.course import Course, arguments_of
from replayproof.judging.checkers.deploys.culprits import stale_values, with_culprits
from replayproof.judging.checkers.deploys.decisions import tells_apart
from replayproof.judging.checkers.deploys.endings import raising
from replayproof.judging.checkers.deploys.harms import Harm, Takes, harm_at, lenient, sound
from replayproof.judging.checkers.deploys.refusals import sifted
from replayproof.judging.checkers.deploys.shown import Shown
from replayproof.judging.differences import Difference, Generated, differences, masked, texts
from replayproof.plays.events import Ask
from replayproof.plays.history import Delivery
from replayproof.wire.values import same_encoded


def judge_alone(takes: Takes, *, state: str, rejects: bool) -> list[Harm]:
    """Of one way to answer. `takes.old` is the new code's play too, and `state` is the scan's."""
    new = takes.new
    if state == "waiting" and new.shown == []:
        return [Harm("blocked", "wait-lost", "get_state no longer shows the open question")]
    found = list(_judge_stored_questions(takes))
    if new.raised:
        found += _judge_raising(takes, has_failed=state == "failed")
    elif not _blocks(found) and not rejects:
        found += _judge_against_a_fresh_thread(takes)
    return with_culprits(takes, sifted(takes, found), has_old=False)


def judge_decision_alone(yes: Takes, no: Takes) -> Iterator[Harm]:
    if yes.new.raised or no.new.raised or yes.new.is_cut_short:  # Such a thread may hold its answer already.
        return
    approved, rejected = ({call.effect for call in takes.new.calls} & yes.rules.gated for takes in (yes, no))
    if rejected and not approved and not no.new.guessed_answers:
        yield Harm(
            "blocked",
            "answer-ignored/inverted",
            f"{min(rejected)} fires on a rejection, and not on an approval",
        )
    elif not tells_apart(yes.new, no.new, yes.rules.generated):
        fresh_yes = _stand_in(yes)
        fresh_no = fresh_yes and _stand_in(no)
        if fresh_yes and fresh_no and tells_apart(fresh_yes, fresh_no, yes.rules.generated):
            detail = "an approval and a rejection lead to the same, and in a fresh thread they do not"
            harm = Harm("blocked", "effects-differ", detail)
            is_sure = any(_is_outdated(yes, change) for change in stale_values(yes, has_old=False))
            (told,) = with_culprits(yes, [harm], has_old=False)
            yield told if is_sure else told._replace(status="warning", code="effects-differ/alone")
        elif rejected and not no.new.guessed_answers:
            yield Harm("warning", "answer-ignored/inverted", f"a rejection does not stop {min(rejected)}")
        elif yes.rules.gated and not yes.new.calls and not yes.new.guessed_answers:
            yield Harm(
                "warning",
                "answer-ignored/unseen",
                "an approval does what a rejection does, and fires no effect",
            )


def _judge_stored_questions(takes: Takes) -> Iterator[Harm]:
    new = takes.new
    tasks: dict[str, list[Ask]] = collections.defaultdict(list)
    for ask in new.settling:
        tasks[ask.by.task].append(ask)
    first = new.history.exchanges[1:2]
    given = [
        delivery for exchange in first for delivery in exchange.deliveries if delivery.answer.kind == "value"
    ]
    # A NodeInterrupt is stored like a question, but takes no answer.
    raised = {question.node for question in new.asked if question.kind == "raised"}
    left = [delivery for delivery in given if delivery.question.node not in raised]
    for is_exact in (True, False):
        for delivery in list(left):
            task = next(
                (task for task, asks in tasks.items() if _suits(takes, delivery, asks, is_exact)), None
            )
            if task is not None:
                left.remove(delivery)
                yield from _judge_question(takes, delivery, tasks.pop(task))
    if not new.raised or new.raised.node not in ("", *new.stands_at):
        for delivery in left:
            yield Harm(
                "blocked", "answer-ignored", f'the answer to "{delivery.question.node}" is never taken'
            )


def _taking(asks: list[Ask]) -> Ask | None:
    """Earlier answers go to earlier questions, so the new one is the last that is taken."""
    return next((ask for ask in reversed(asks) if ask.answered), None)


def _suits(takes: Takes, delivery: Delivery, asks: list[Ask], is_exact: bool) -> bool:
    if (ask := _taking(asks)) is None:
        return False
    if is_exact:
        return not _changes(takes, delivery, ask)
    is_kin = delivery.question.node.partition("/")[0] == ask.by.node.partition("/")[0]
    took_it = delivery.question.schema is not None or same_encoded(ask.answer, delivery.answer.value)
    return took_it and (is_kin or len(takes.new.shown or ()) == 1)


def _changes(takes: Takes, delivery: Delivery, ask: Ask) -> list[Difference]:
    """The stored question may be days old, so an id or a time that is made as it is asked is no change."""
    found = differences(delivery.question.value, ask.value, lenient(takes), "question")
    return [change for change in found if not _is_made_up(change)]


def _judge_question(takes: Takes, delivery: Delivery, asks: list[Ask]) -> Iterator[Harm]:
    ask, stored = _taking(asks), delivery.question
    if ask is None or not (found := _changes(takes, delivery, ask)):
        return
    subject = f'the stored question of "{stored.node}"'
    if resembles_another(takes, stored.value, ask, asks):
        sentence = f"the answer to {subject} goes to another question, which differs at {{}}"
        yield harm_at(takes, "blocked", "answer-misdirected", sentence, found)
        return
    then, now = Shown.to_the_reviewer_of(takes.new), Shown([ask.value], takes.new.stored_state)
    # A question that only says more than before has taken nothing back.
    changed = [change for change in found if not all(map(now.holds, _facts(change.left)))]
    for call in takes.new.calls if changed and not delivery.rejects else ():
        passed = list(texts(call.arguments))
        is_kept = any(
            fact in passed for change in changed for fact in _facts(change.left) if not now.holds(fact)
        )
        if not is_kept and any(now.holds(text) and not then.holds(text) for text in passed):
            sentence = (
                f"{call.effect} gets a value that the reviewer was not shown: {subject} differs at {{}}"
            )
            yield harm_at(takes, "blocked", "effects-differ/shown", sentence, changed)
            return
    yield harm_at(takes, "warning", "question-differs", f"{subject} reads differently at {{}}", found)


def _facts(shown: object) -> list[str]:
    """Of a sentence, its numbers. Of any other value, all of it."""
    return [fact for text in texts(shown) for fact in (Shown.numbers_of(text) if " " in text else [text])]


def _judge_raising(takes: Takes, *, has_failed: bool) -> Iterator[Harm]:
    new = takes.new
    is_own = not (new.hindrance or new.rests_on_a_guess or has_failed)
    if is_own or (not new.hindrance and _stand_in(takes)):
        yield raising(takes, new, "blocked", "raises", "the new code raises {}")
    else:
        yield raising(takes, new, "warning", "inconclusive", "the new code raises {}")


def _judge_against_a_fresh_thread(takes: Takes) -> Iterator[Harm]:
    new = takes.new
    if (fresh := _stand_in(takes)) is None:
        return
    shown, stale = Shown.to_the_reviewer_of(new), stale_values(takes, has_old=False)
    lacking = {text for change in stale if change.kind == "added" for text in texts(change.right)}
    if len(new.asked) < len(fresh.asked):
        yield Harm(
            "warning", "question-differs/alone", "a later question is skipped, which a fresh thread is asked"
        )
    failed = {(call.effect, call.raised) for call in fresh.calls if call.has_failed}
    for effect in sorted({call.effect for call in (*new.calls, *fresh.calls)}):
        ours, theirs = ([call for call in course.calls if call.effect == effect] for course in (new, fresh))
        if theirs and (
            call := next(
                (call for call in ours if call.has_failed and (effect, call.raised) not in failed), None
            )
        ):
            yield Harm("blocked", "raises", f"{effect} raises {call.raised}, which the app catches")
        elif len(ours) != len(theirs):
            more = "more" if len(ours) > len(theirs) else "less"
            yield Harm(
                "warning", "effects-differ/alone", f"{effect} fires {more} often than in a fresh thread"
            )
        elif len(ours) == 1:
            found = differences(
                arguments_of(theirs[0]), arguments_of(ours[0]), lenient(takes, fresh), "arguments"
            )
            values = [
                change for change in found if change.kind in ("value", "type") and not _is_made_up(change)
            ]
            if broken := [
                change
                for change in values
                if _is_shown(shown, change.left) and not _is_shown(shown, change.right)
            ]:
                sentence = (
                    f"{effect} gets another {{}} than the reviewer was shown, and than in a fresh thread"
                )
                yield harm_at(takes, "blocked", "effects-differ/shown", sentence, broken)
            elif defaulted := [change for change in values if lacking & set(texts(change.left))]:
                sentence = (
                    f"{effect} gets another {{}} than in a fresh thread, from a value that the thread lacks"
                )
                yield harm_at(takes, "warning", "effects-differ/alone", sentence, defaulted)


def _blocks(harms: list[Harm]) -> bool:
    return any(harm.status == "blocked" for harm in harms)


def _stand_in(takes: Takes) -> Course | None:
    """A fresh thread that waited where the stored one does, and got through from there."""
    fresh = sound(takes.fresh)
    return fresh if fresh and fresh.stands_at == takes.new.stands_at else None


def _is_shown(shown: Shown, value: object) -> bool:
    return any(map(shown.holds, texts(value)))


def _is_made_up(change: Difference) -> bool:
    """Whether only an id or a time differs."""
    plain = Generated()
    return change.kind == "value" and masked(change.left, plain) == masked(change.right, plain)


def _is_outdated(takes: Takes, change: Difference) -> bool:
    """Whether the new code no longer makes such a value. Any other may be looked up, or have expired."""
    words = takes.rules.words
    if change.kind == "added":
        return not takes.new.made_up_replies
    return (
        isinstance(change.left, str)
        and change.left not in words
        and isinstance(change.right, str)
        and change.right in words
    )
