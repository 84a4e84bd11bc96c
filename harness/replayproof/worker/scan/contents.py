"""Rules on what is inside a key. LangGraph checks no TypedDict and no list, so the code ahead finds out."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

from replayproof.worker.scan.annotations import Misfit, Shape, misfits
from replayproof.worker.scan.field_use import FieldUse
from replayproof.worker.scan.outline import Outline
from replayproof.worker.scan.position import Position, Stored, is_done, is_sent
from replayproof.worker.scan.reasons import Objection, blocked, warning
from replayproof.worker.scan.routes import code_ahead

_Held = tuple[str, Any, Shape | None, Shape | None]
"""A key and its value, with its annotation in the new code and in the old."""


def judge_contents(
    new: Outline, old: Outline | None, at: Position, values: dict[str, Any], stored: Stored, tasks: list[Any]
) -> Iterator[Objection]:
    for key, value, shape, old_shape in _held(new, old, values, stored, tasks):
        if not (found := misfits(value, shape, key)):
            continue
        # A pydantic state converts what it can, and has raised by now over what it cannot.
        converts = any(hasattr(type(task.input), "model_fields") for task in tasks)
        found -= misfits(value, old_shape, key)
        use, earlier = _use_of(new, at, key), _use_of(old, at, key) if old else None
        for misfit in sorted(found, key=lambda each: each[:3]):
            if misfit.kind in ("required", "optional"):
                spare = {each.name for each in found if (each.kind, each.path) == ("unknown", misfit.path)}
                yield from _judge_absent(misfit, bool(spare - use.looked_up), use, earlier)
            elif misfit.kind == "type" and not converts:
                yield _judge_type(misfit, use, earlier)
            elif misfit.kind == "type" and earlier and misfit.name != "dict":
                yield warning("value-changed", f'the state converts the {misfit.name} in "{misfit.path}"')


def _held(
    new: Outline, old: Outline | None, values: dict[str, Any], stored: Stored, tasks: list[Any]
) -> Iterator[_Held]:
    """The state's values, what finished tasks are about to replace them with, and the inputs of Sends."""
    pairs = [*values.items()]
    for task in tasks:
        writes, given = stored.writes.get(task.id, []), new.nodes[task.name].input
        if is_done(writes):
            pairs += [(key, value) for key, value in writes if key in new.keys and not new.keys[key].reduced]
        elif given and is_sent(task) and type(task.input) is dict:
            was = old.nodes[task.name].input if old and task.name in old.nodes else None
            for key, value in task.input.items():
                yield key, value, given.field(key), was.field(key) if was else None
    for key, value in pairs:
        if key in new.keys:
            yield key, value, new.keys[key].shape, old.keys[key].shape if old and key in old.keys else None


@functools.lru_cache(maxsize=4096)
def _use_of(outline: Outline, at: Position, key: str) -> FieldUse:
    code = (facts for _, facts in code_ahead(outline, at))
    return FieldUse.of_all(facts.fields for facts in code if key in facts.reads or facts.reads_unseen)


def _judge_absent(
    absent: Misfit, has_spare: bool, use: FieldUse, earlier: FieldUse | None
) -> Iterator[Objection]:
    """Annotations are often loose, so one sign alone blocks nothing."""
    name = absent.name
    if name not in use.looked_up or (earlier and name in earlier.looked_up):
        return
    signs = (absent.kind == "required") + has_spare + (earlier is not None)
    certain = signs > 1 and name not in use.written
    if name not in use.tested:
        if certain or signs > (name in use.written):
            detail = f'"{absent.path}" lacks "{name}", which the code ahead reads'
            yield (blocked if certain else warning)("field-missing", detail)
    elif has_spare:
        detail = (
            f'"{absent.path}" holds a field that it no longer declares, and the code ahead reads "{name}"'
        )
        yield (blocked if certain else warning)("field-renamed", detail)


def _judge_type(misfit: Misfit, use: FieldUse, earlier: FieldUse | None) -> Objection:
    detail = f'"{misfit.path}" holds a value of type {misfit.name} that its annotation does not allow'
    if earlier and not use.checks_types and (lacking := misfit.lacks & use.attributes - earlier.attributes):
        return blocked("value-type", f"{detail}, and the code ahead reads its .{min(lacking)}")
    return warning("value-type", detail)
