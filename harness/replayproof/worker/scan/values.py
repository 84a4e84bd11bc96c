"""Rules on stored values: does each key's new channel hold what the old one stored?"""

from __future__ import annotations

from collections.abc import Iterator, Sized
from typing import Any

from replayproof.judging.faults import Fault
from replayproof.worker.compat.channels import (
    DELTA_COUNTERS,
    ERROR,
    INTERRUPT,
    SENDS,
    is_state_key,
)
from replayproof.worker.compat.serializers import is_wrapper
from replayproof.worker.scan.annotations import fits
from replayproof.worker.scan.decoding import Flaw, take_flaws
from replayproof.worker.scan.models import judge_fields
from replayproof.worker.scan.outline import Outline
from replayproof.worker.scan.position import Stored, is_done
from replayproof.worker.scan.reasons import as_warning, blocked, error_of, warning

Flaws = dict[str, list[Flaw]]
"""By channel."""


def take_all_flaws(saved: Any) -> Flaws:
    """Put the real values back into a checkpoint that was loaded with flags."""
    flaws: Flaws = {}
    values = saved.checkpoint["channel_values"]
    for channel, value in values.items():
        values[channel] = take_flaws(value, flaws.setdefault(channel, []))
    if sends := saved.checkpoint.get("pending_sends"):
        sends[:] = take_flaws(sends, flaws.setdefault(SENDS, []))
    for index, (task, channel, value) in enumerate(saved.pending_writes):
        saved.pending_writes[index] = (task, channel, take_flaws(value, flaws.setdefault(channel, [])))
    return flaws


def judge_flaws(new: Outline, flaws: Flaws, values: dict[str, Any], tasks: list[Any]) -> Iterator[Fault]:
    for channel, found in flaws.items():
        if channel == ERROR or (is_state_key(channel) and channel not in new.keys):
            continue
        for fault, raw in found:
            if channel == INTERRUPT:
                # The node builds its question anew, so only what a reviewer is shown has changed.
                yield as_warning(fault.with_facts(is_in_question=True))
            elif not (raw and _is_rebuilt(channel, values.get(channel), tasks)):
                yield (
                    fault.with_facts(key=channel)
                    if is_state_key(channel)
                    else fault.with_facts(is_in_work=True)
                )


def _is_rebuilt(key: str, value: Any, tasks: list[Any]) -> bool:
    """A pydantic state turns plain contents back into the class that its field names."""

    def rebuilt(got: Any, plain: Any) -> bool:
        if type(got) is list and type(plain) is list:
            return all(map(rebuilt, got, plain))
        return type(got) is not type(plain) or (
            type(got) is dict and bool(got) and all(map(rebuilt, got.values(), plain.values()))
        )

    states = [task.input for task in tasks]
    return bool(states) and all(
        hasattr(state, key) and rebuilt(getattr(state, key), value) for state in states
    )


def judge_channels(
    new: Outline, old: Outline | None, saved: Any, channels: Any, tasks: list[Any]
) -> Iterator[Fault]:
    values = saved.checkpoint["channel_values"]
    state = next((task.input for task in tasks if hasattr(type(task.input), "model_fields")), None)
    for key, spec in new.keys.items():
        channel = channels[key]
        value = channel.get() if channel.is_available() else None
        if key not in values:
            kept_as_deltas = key in (saved.metadata.get(DELTA_COUNTERS) or ())
            written = key in saved.checkpoint["channel_versions"]
            if kept_as_deltas and written and not hasattr(channel, "replay_writes") and not value:
                yield blocked("channel-changed", "deltas", key)
            elif written and type(channel).__name__ == "LastValue":
                yield warning("key-missing", "lost", key)
        elif is_wrapper(value) or (values[key] and not channel.is_available()):
            yield blocked("channel-changed", "", key)
        elif state is not None and hasattr(state, key):
            yield from judge_fields(getattr(state, key), value)
        elif not fits(value, spec.shape):
            if not (old and old.keys.get(key) == spec):
                yield from _judge_reducer(key, channel, value)
        elif old and type(value) is str and value in old.nodes and value not in new.nodes:
            yield warning("value-names-node", "", key)


def _judge_reducer(key: str, channel: Any, value: Any) -> Iterator[Fault]:
    blank = channel.__class__(channel.typ, channel.operator) if hasattr(channel, "operator") else None
    if blank is not None and blank.is_available():
        try:
            channel.operator(value, blank.get())
        except Exception as error:
            yield blocked("channel-changed", "reducer", key, error=error_of(error), held=type(value).__name__)


def judge_writes(
    new: Outline, old: Outline | None, stored: Stored, channels: Any, tasks: list[Any]
) -> Iterator[Fault]:
    """Merge what finished tasks have stored, as the end of this step will."""
    updates: dict[str, list[Any]] = {}
    for task in tasks:
        if is_done(writes := stored.writes.get(task.id, [])):
            for key, value in writes:
                if key in new.keys:
                    updates.setdefault(key, []).append(value)
    for key, values in updates.items():
        was, now = old and old.keys.get(key), new.keys[key]
        if was and was.reducer != now.reducer and _holds_something(channels[key]):
            yield (warning if was.reduced and now.reduced else blocked)("channel-changed", "merged", key)
        try:
            channels[key].copy().update(values)
        except Exception as error:
            yield blocked("channel-changed", "unmerged", key, error=error_of(error))


def _holds_something(channel: Any) -> bool:
    return channel.is_available() and not (isinstance(value := channel.get(), Sized) and len(value) == 0)
