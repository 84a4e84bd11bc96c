"""What an audit did not look at, said with every result."""

from replayproof.commands.audit.scanning import MOST_KINDS
from replayproof.report.wording import counted

_ALWAYS = [
    "Checkpoints before a thread's latest were not judged.",
    "What callers really send on resume, and what the app keeps in other services, was not looked at.",
]
_SCAN_ONLY = (
    "A scan runs no node. It misses changes in what a node computes or asks. A rehearsal finds those."
)
_NO_OLD = (
    "Without --old, a change that a fresh thread shares can go unnoticed, such as a step that moved across "
    "the wait, a test of the answer that was turned round, or another idempotency key."
)
_SAMPLED = "Only the sampled threads were rehearsed. The others were scanned."
_REHEARSED = "Other answers, and a real model's replies, may lead where the rehearsal did not go."
_MOST_REFUSALS = 10
JUDGED_ALONE = (
    "Threads that the new code wrote, or that were moved to it, were not held against the old code."
)
NEVER_FIRED = "never fired in a rehearsal, so nothing is known of it."


def finished_left_out(count: int) -> list[str]:
    said = f"{counted(count, 'finished thread')} left out, although a next turn loads their values."
    return [f"{said} --finished judges them."] if count else []


def not_seen(
    *,
    has_old: bool,
    old_is_new: bool,
    rehearsed: bool,
    sampled: bool,
    inspects_classes: bool,
    lacks_statuses: bool,
    refused: list[str],
    left_out: int,
) -> list[str]:
    limits = [_REHEARSED if rehearsed else _SCAN_ONLY, *([] if has_old else [_NO_OLD]), *_ALWAYS]
    if sampled:
        limits.insert(0, _SAMPLED)
    if old_is_new:
        limits.insert(
            0, "The old code, variables and pins are the same as the new, so comparing them shows nothing."
        )
    if not inspects_classes:
        limits.insert(0, "The serializer is not LangGraph's own, so stored classes were not checked.")
    if lacks_statuses:
        limits.insert(
            0, "Aegra's statuses were not read. The role needs SELECT on the tables thread and runs."
        )
    if refused:
        limits.insert(
            0, f"While it or its values loaded, the app was refused {'; '.join(refused[:_MOST_REFUSALS])}."
        )
    if left_out:
        limits.insert(
            0,
            f"The sample stops at {MOST_KINDS} kinds of thread, which leaves out {left_out:,} threads.",
        )
    return limits
