"""Calling a function of the user's with whichever of our values it asks for."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

from replayproof.worker import loading
from replayproof.worker.endings import Refused


def resolved(written: str, flag: str) -> Any:
    """From `file.py:name` or `module:name`."""
    try:
        return loading.object_named(written)
    except (Refused, ImportError) as error:
        raise Refused(f"{flag}: {error}") from None


def arguments_for(function: Any, by_name: dict[str, Any], by_place: Sequence[str]) -> dict[str, Any]:
    """A parameter that has none of our names gets the next of the last `by_place` that no name has
    claimed."""
    parameters = inspect.signature(function).parameters.values()
    named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    given = {each.name: by_name[each.name] for each in named if each.name in by_name}
    others = [each.name for each in named if each.name not in given and each.default is each.empty]
    unclaimed = [name for name in by_place if name not in given]
    if len(others) > len(unclaimed):
        name = getattr(function, "__name__", "the function")
        raise Refused(
            f'{name} needs an argument "{others[0]}". Only these can be supplied: {", ".join(by_name)}.'
        )
    last = unclaimed[len(unclaimed) - len(others) :]
    return given | {name: by_name[ours] for name, ours in zip(others, last, strict=True)}
