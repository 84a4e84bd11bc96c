"""Rules on a finished thread, whose next turn loads its values and starts from the top."""

from __future__ import annotations

import functools
import types
from collections.abc import Iterator
from typing import Any

from replayproof.judging.faults import Fault
from replayproof.worker.apps.structure import state_of
from replayproof.worker.compat.channels import START
from replayproof.worker.scan import values as value_rules
from replayproof.worker.scan.contents import judge_contents
from replayproof.worker.scan.keys import first_readers, held_values, judge_keys, possible_renames
from replayproof.worker.scan.outline import Outline
from replayproof.worker.scan.position import Position, Stored, position_of
from replayproof.worker.scan.reasons import as_warning, blocked, error_of, validation_problems, warning


def judge_finished(
    new: Outline, old: Outline | None, saved: Any, stored: Stored, flaws: value_rules.Flaws, channels: Any
) -> Iterator[Fault]:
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
            yield (warning if is_lack else blocked)("resume-raises", "turn", error=error_of(error))
    values = saved.checkpoint["channel_values"]
    for key, found in flaws.items():
        for fault in value_rules.judge_flaws(new, {key: found}, values, turn):
            yield as_warning(fault) if key in new.keys and not _is_read(new, at, key) else fault
    yield from value_rules.judge_channels(new, old, saved, channels, turn)
    if not turn:
        sound = {key: value for key, value in restored.items() if not flaws.get(key)}
        yield from judge_contents(new, old, at, sound, stored, [])
    yield from _judge_keys(new, old, at, possible_renames(new, stored, held, at))


@functools.lru_cache(maxsize=4096)
def _judge_keys(
    new: Outline, old: Outline | None, at: Position, renames: frozenset[tuple[str, str]]
) -> tuple[Fault, ...]:
    """Only warnings: the next input may bring any key."""
    found = judge_keys(new, old, at, renames, is_subgraph=False)
    return tuple(
        as_warning(fault.without_facts("is_guess"))
        for fault in found
        if fault.code != "key-missing" and fault.how != "new"
    )


@functools.lru_cache(maxsize=4096)
def _is_read(new: Outline, at: Position, key: str) -> bool:
    return new.keys[key].reduced or bool(first_readers(new, at, key))
