"""Rules on state keys: stored ones that the new code drops, and ones it reads that the thread lacks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from replayproof.worker.compat.channels import (
    DELTA_COUNTERS,
    NO_TASK,
    START,
    is_state_key,
)
from replayproof.worker.scan.annotations import fits
from replayproof.worker.scan.code_facts import CodeFacts
from replayproof.worker.scan.outline import Outline
from replayproof.worker.scan.position import Position, Stored
from replayproof.worker.scan.reasons import Objection, blocked, quoted, warning
from replayproof.worker.scan.routes import ahead, code_ahead


class _Gap(NamedTuple):
    """A key with no value that the code ahead reads before anything is seen to write it."""

    reader: str
    raises: bool
    on_every_path: bool
    unwritten: bool
    """No code that we cannot read could write it first."""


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
) -> Iterator[Objection]:
    dropped, code = at.keys - new.keys.keys(), code_ahead(new, at)
    gaps = {key: _gap(new, at, key) for key in sorted(new.keys.keys() - at.keys)}
    added = gaps.keys() - old.keys.keys() if old else set()
    # A key that no code ahead would have read has not been renamed for this thread.
    needed = {key for key in dropped if not old or _may_read(code_ahead(old, at), key)}
    # A read behind a test of another new key is meant for new threads only.
    guarded = any((gap := gaps[key]) and not gap.raises for key in added)
    renamed: set[str] = set()
    for key, gap in gaps.items():
        origins = {was for was in needed if (was, key) in renames} if key in added or not old else set()
        if gap and old and key not in added and _is_no_news(gap, _gap(old, at, key)):
            if old.keys[key].default != new.keys[key].default:
                yield warning(
                    "key-defaulted", f'"{gap.reader}" reads the default of "{key}", which has changed'
                )
        elif origins and (gap or (key in added and _may_be_read(new, at, key))):
            renamed |= origins
            yield blocked(
                "key-renamed", f'the thread holds {quoted(origins)}, and the new code reads "{key}"'
            )
        elif gap and gap.raises:
            detail = f'"{gap.reader}" reads "{key}", which the thread lacks'
            if gap.unwritten and (gap.on_every_path or (key in added and not guarded)):
                yield blocked("key-missing", detail)
            elif old or gap.on_every_path or not any(key in facts.mentions for _, facts in code):
                yield warning("key-missing", detail)
        elif gap and old and ((is_subgraph and key in added) or _is_newly_written_behind(new, old, at, key)):
            yield warning(
                "key-defaulted", f'"{gap.reader}" reads a default for "{key}", which new threads have'
            )
    for key in sorted(dropped - renamed):
        if readers := [name for name, facts in code if key in facts.reads]:
            yield blocked("key-dropped", f'"{key}" is no longer in the state, yet {quoted(readers)} reads it')
        elif old is None or key in old.keys:
            yield warning("key-dropped", f'"{key}" is no longer in the state, so its stored value is lost')


def is_read_first(outline: Outline, at: Position, key: str) -> bool:
    """Whether the code ahead may read the stored value before it is replaced."""
    return _gap(outline, at, key) is not None or _may_be_read(outline, at, key)


def _is_no_news(gap: _Gap, before: _Gap | None) -> bool:
    """A read that is sure to raise counts even so: the thread may be older than the old code."""
    certain = gap.raises and gap.on_every_path and gap.unwritten
    return before is not None and before.raises >= gap.raises and not certain


def _may_read(code: list[tuple[str, CodeFacts]], key: str) -> bool:
    return any(key in facts.reads or facts.reads_unseen for _, facts in code)


def _is_newly_written_behind(new: Outline, old: Outline, at: Position, key: str) -> bool:
    behind = new.nodes.keys() - at.pending - at.sent - (ahead(new, at) - at.ran)
    writers = (name for name in behind if new.nodes[name].may_write(key))
    return any(name not in old.nodes or not old.nodes[name].may_write(key) for name in writers)


def _may_be_read(outline: Outline, at: Position, key: str) -> bool:
    code = [facts for _, facts in code_ahead(outline, at)]
    # Code that reads the state out of sight may mention the key in order to read it.
    written = any(key in facts.mentions and not facts.reads_unseen for facts in code)
    written &= not outline.keys[key].reduced
    return any(facts.reads_unseen for facts in code) and not written


def _gap(outline: Outline, at: Position, key: str) -> _Gap | None:
    reduced = outline.keys[key].reduced
    writers = set() if reduced else {name for name, node in outline.nodes.items() if node.may_write(key)}
    certain = ahead(outline, at, surely=True)
    gaps = []
    for name in sorted(ahead(outline, at, stop_at=writers)):
        node = outline.nodes[name]
        before = ahead(outline, at, stop_at={name}) - {name}
        if writers & certain & before:  # A parallel branch may get there first.
            continue
        own_input = name in at.entered or name in at.sent - at.pending
        readers = [*([] if own_input else [node.code]), *([] if name in writers else node.routing)]
        for facts in readers:
            if key in facts.reads:
                earlier = before if facts is node.code else before | {name}
                gaps.append(
                    _Gap(
                        name,
                        raises=key in facts.indexes and not reduced,
                        on_every_path=key in facts.needs and name in certain,
                        unwritten=not any(outline.nodes[each].code.returns_unseen for each in earlier),
                    )
                )
    return max(gaps, key=lambda gap: gap[1:], default=None)
