"""Rules on state keys: stored ones that the new code drops, and ones it reads that the thread lacks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from replayproof.judging.faults import Fault
from replayproof.worker.compat.channels import DELTA_COUNTERS, NO_TASK, START, is_state_key
from replayproof.worker.scan.annotations import fits
from replayproof.worker.scan.outline import Outline
from replayproof.worker.scan.position import Position, Stored
from replayproof.worker.scan.reasons import blocked, warning
from replayproof.worker.scan.routes import ahead, names_ahead


def held_values(new: Outline, saved: Any, stored: Stored, *, is_subgraph: bool) -> dict[str, Any]:
    values = saved.checkpoint["channel_values"]
    held = {key: value for key, value in values.items() if is_state_key(key)}
    held |= {key: value for key, value in stored.writes.get(NO_TASK, ()) if is_state_key(key)}
    for key in saved.metadata.get(DELTA_COUNTERS) or ():
        if key in saved.checkpoint["channel_versions"]:
            held.setdefault(key, [])
    if START in new.nodes and (given := values.get(START)) is not None:
        given = given if isinstance(given, dict) else getattr(given, "__dict__", {})
        # A subgraph is handed its parent's whole state, and takes what it knows.
        held.update((key, value) for key, value in given.items() if key in new.keys or not is_subgraph)
    return held


def possible_renames(
    new: Outline, stored: Stored, held: dict[str, Any], at: Position
) -> frozenset[tuple[str, str]]:
    """Each dropped key, with the empty keys whose annotation its value would satisfy."""
    if not (dropped := at.keys - new.keys.keys()):
        return frozenset()
    values = {**{key: value for writes in stored.writes.values() for key, value in writes}, **held}
    empty = {key: new.keys[key].shape for key in new.keys.keys() - at.keys}
    return frozenset((was, key) for was in dropped for key, kind in empty.items() if fits(values[was], kind))


def judge_keys(
    new: Outline, old: Outline | None, at: Position, renames: frozenset[tuple[str, str]], *, is_subgraph: bool
) -> Iterator[Fault]:
    dropped = at.keys - new.keys.keys()
    # A key that no code ahead would have read has not been renamed for this thread.
    needed = dropped & names_ahead(old, at).reads if old else dropped
    for key in sorted(new.keys.keys() - at.keys):
        if not (readers := first_readers(new, at, key)):
            continue
        origins = {was for was in needed if (was, key) in renames}
        # A node that also writes the name may have read it from another value, such as its answer.
        only_read = [name for name in readers if key not in new.nodes[name].code.texts]
        if old and key in old.keys and old.keys[key].default != new.keys[key].default:
            yield warning("key-defaulted", "", key, readers[0])
        elif origins and (key not in old.keys if old else only_read or new.keys[key].reduced):
            dropped -= origins
            yield blocked("key-renamed", "", key, held=origins, is_guess=True)
        elif only_read and key in names_ahead(new, at).indexes and not new.keys[key].reduced:
            yield warning("key-missing", "", key, only_read[0], is_guess=True)
        elif only_read and old and key not in old.keys and (is_subgraph or _writers(new, key)):
            yield warning("key-defaulted", "new", key, only_read[0], is_guess=True)
    for key in sorted(dropped):
        if old is None or key in old.keys:
            yield warning("key-dropped", "", key)


def first_readers(outline: Outline, at: Position, key: str) -> list[str]:
    """The nodes ahead that may read the key before another is seen to write it."""
    writers = set() if outline.keys[key].reduced else _writers(outline, key)
    own_input = at.entered | (at.sent - at.pending)
    return [
        name
        for name in sorted(ahead(outline, at, stop_at=writers))
        if (key in outline.nodes[name].code.reads and name not in own_input)
        or (key in outline.nodes[name].routing.reads and name not in writers)
    ]


def _writers(outline: Outline, key: str) -> set[str]:
    """A routing function counts, because it fills the input of the nodes that it sends to."""
    return {
        name for name, node in outline.nodes.items() if key in node.code.texts or key in node.routing.texts
    }
