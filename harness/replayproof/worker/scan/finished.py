"""Rules on a finished thread, whose next turn loads its values and starts from the top."""

from __future__ import annotations

import functools
import types
from collections.abc import Iterator
from typing import Any

from replayproof.worker.compat.channels import START
from replayproof.worker.scan import values as value_rules
from replayproof.worker.scan.contents import judge_contents
from replayproof.worker.scan.keys import held_values, is_read_first, judge_keys, possible_renames
from replayproof.worker.scan.outline import Outline, state_of
from replayproof.worker.scan.position import Position, Stored, position_of
from replayproof.worker.scan.reasons import Objection, blocked, error_name, validation_problems, warning


def judge_finished(
    new: Outline, old: Outline | None, saved: Any, stored: Stored, flaws: value_rules.Flaws, channels: Any
) -> Iterator[Objection]:
    restored = {key: channels[key].get() for key in new.keys if channels[key].is_available()}
    held = held_values(new, saved, stored, is_subgraph=False)
    at = position_of(saved.checkpoint, stored, [], set(), set(held))._replace(pending=frozenset({START}))
    turn = []
    if hasattr(state := state_of(getattr(new.graph, "builder", None)), "model_fields"):
        try:
            turn.append(types.SimpleNamespace(input=state(**restored)))
        except Exception as error:
            # The next input may bring what is missing.
            is_lack = {kind for _, kind in validation_problems(error)} == {"missing"}
            detail = f"building the state for the next turn raises {error_name(error)}"
            yield (warning if is_lack else blocked)("resume-raises", detail)
    values = saved.checkpoint["channel_values"]
    for key, found in flaws.items():
        for each in value_rules.judge_flaws(new, {key: found}, values, turn):
            is_unread = key in new.keys and not is_read_first(new, at, key)
            yield each._replace(status="warning") if is_unread else each
    yield from value_rules.judge_channels(new, old, saved, channels, turn)
    if not turn:
        sound = {key: value for key, value in restored.items() if not flaws.get(key)}
        yield from judge_contents(new, old, at, sound, stored, [])
    yield from _judge_keys(new, old, at, possible_renames(new, stored, held, at))


@functools.lru_cache(maxsize=4096)
def _judge_keys(
    new: Outline, old: Outline | None, at: Position, renames: frozenset[tuple[str, str]]
) -> tuple[Objection, ...]:
    """Only warnings: the next input may bring any key."""
    found = judge_keys(new, old, at, renames, is_subgraph=False)
    return tuple(each._replace(status="warning") for each in found if old or each.code != "key-missing")
