"""Rules on what is inside a key. LangGraph checks no TypedDict and no list, so the code ahead finds out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from replayproof.judging.faults import Fault
from replayproof.worker.scan.annotations import Misfit, Shape, misfits
from replayproof.worker.scan.outline import Outline
from replayproof.worker.scan.position import Position, Stored, is_done, is_sent
from replayproof.worker.scan.reasons import blocked, warning
from replayproof.worker.scan.routes import names_ahead

_Held = tuple[str, Any, Shape | None, Shape | None]
"""A key and its value, with its annotation in the new code and in the old."""


def judge_contents(
    new: Outline, old: Outline | None, at: Position, values: dict[str, Any], stored: Stored, tasks: list[Any]
) -> Iterator[Fault]:
    for key, value, shape, old_shape in _held(new, old, values, stored, tasks):
        if not (found := misfits(value, shape, key)):
            continue
        # A pydantic state converts what it can, and has raised by now over what it cannot.
        converts = any(hasattr(type(task.input), "model_fields") for task in tasks)
        found -= misfits(value, old_shape, key)
        for misfit in sorted(found):
            if misfit.kind in ("required", "optional"):
                spare = {
                    other.name for other in found if (other.kind, other.path) == ("unknown", misfit.path)
                }
                yield from _judge_absent(new, old, at, misfit, spare)
            elif misfit.kind == "type" and not converts:
                yield warning("value-type", "", misfit.name, path=misfit.path)
            elif misfit.kind == "type" and old and misfit.name != "dict":
                yield warning("value-changed", "converted", misfit.name, path=misfit.path)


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


def _judge_absent(
    new: Outline, old: Outline | None, at: Position, absent: Misfit, spare: set[str]
) -> Iterator[Fault]:
    """`spare` are the stored fields beside it that are no longer declared."""
    name, code = absent.name, names_ahead(new, at)
    if name not in code.lookups or (old and name in names_ahead(old, at).lookups):
        return
    is_renamed = bool(spare - code.lookups)
    # Annotations are often loose, so one sign alone blocks nothing.
    is_sure = is_renamed and (old or absent.kind == "required") and name not in code.texts
    if is_renamed or name not in code.gets:
        kind = "field-renamed" if name in code.gets else "field-missing"
        yield (blocked if is_sure else warning)(kind, "dict", name, path=absent.path, is_guess=True)
