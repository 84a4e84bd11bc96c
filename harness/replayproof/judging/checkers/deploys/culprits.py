"""What a harmed thread holds that a fresh thread of the new code does not."""

from __future__ import annotations

from replayproof.judging.checkers.deploys.course import without_bookkeeping
from replayproof.judging.checkers.deploys.harms import Harm, Takes, harm_at, lenient, touches
from replayproof.judging.differences import Difference, differences

WITNESSED = ("raises", "effects-differ", "state-differs", "step-skipped", "wait-lost/later")
"""Harms that a fresh thread may be spared, so that the cause lies in what is stored."""


def stale_values(takes: Takes, *, has_old: bool) -> list[Difference]:
    """From each stored value to the fresh thread's, but for those that the old code makes otherwise too."""
    stored, fresh = takes.old, takes.fresh
    if not (
        fresh and fresh.before and not fresh.before.raised and stored.stored_state and fresh.stored_state
    ):
        return []
    if fresh.stands_at != stored.stands_at:
        return []
    retraced = takes.retraced if has_old else None
    held, generated = without_bookkeeping(stored.stored_state), lenient(takes, fresh, retraced)
    found = differences(held, without_bookkeeping(fresh.stored_state), generated)
    if not (retraced and retraced.stored_state):
        return found
    drift = differences(held, without_bookkeeping(retraced.stored_state), generated)
    return [change for change in found if not touches(change, drift)]


def with_culprits(takes: Takes, harms: list[Harm], *, has_old: bool) -> list[Harm]:
    def is_witnessed(harm: Harm) -> bool:
        return harm.status == "blocked" and harm.code in WITNESSED

    if not any(map(is_witnessed, harms)) or takes.fresh is None or takes.fresh.raised:
        return harms
    if not (stale := stale_values(takes, has_old=has_old)):
        return harms
    lacks = all(change.kind == "added" for change in stale)
    sentence = (
        "the thread lacks {}, which a fresh one has"
        if lacks
        else "the thread holds another {} than a fresh one"
    )
    culprit = harm_at(takes, "blocked", "", sentence, stale, as_stored=True)
    return [
        harm._replace(
            detail=f"{harm.detail}; {culprit.detail}",
            paths=(*harm.paths, *culprit.paths),
            values="; ".join(filter(None, [harm.values, culprit.values])),
        )
        if is_witnessed(harm)
        else harm
        for harm in harms
    ]
