"""`interrupt()` and `Command`, which LangGraph has had since 0.2.47. Before, graphs waited at breakpoints."""

from __future__ import annotations

from typing import Any

from langgraph import types

from replayproof.worker.endings import UnfitRelease


class _NoCommand:
    def __init__(self, **fields: Any) -> None:
        raise UnfitRelease("this LangGraph cannot be resumed with a value. That came with 0.2.47")


Command: Any = getattr(types, "Command", _NoCommand)
interrupt: Any = getattr(types, "interrupt", None)
