"""What happens when a private name is gone."""

from __future__ import annotations

import importlib
import importlib.metadata
from typing import Any

from replayproof.worker.endings import UnfitRelease


class MissingName(UnfitRelease):
    def __init__(self, name: str) -> None:
        remedy = (
            "Upgrade replayproof, or pin an earlier LangGraph" if is_at_least(0, 4) else "It needs 0.4.10"
        )
        super().__init__(
            f'LangGraph {importlib.metadata.version("langgraph")} lacks "{name}", a private '
            f"name that replayproof relies on. {remedy}."
        )


def required(owner: Any, name: str) -> Any:
    if not hasattr(owner, name):
        raise MissingName(name)
    return getattr(owner, name)


def first_module(*names: str) -> Any:
    """`names` are those that one module has had, the latest first."""
    for name in names:
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not name.startswith(error.name or ""):
                raise
    raise MissingName(names[0])


def is_at_least(major: int, minor: int) -> bool:
    """For a name that came with a release, where nothing public tells whether it should be there."""
    return tuple(map(int, importlib.metadata.version("langgraph").split(".")[:2])) >= (major, minor)
