"""Which line of the user's project something belongs to."""

from __future__ import annotations

import functools
import inspect
import linecache
import sys
import traceback
import zlib
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

from replayproof.plays.events import CodeLine
from replayproof.worker.apps.confinement import project_file


def frames_of_this_task() -> Iterator[FrameType]:
    """From the innermost up to LangGraph's runner. What called the graph is no part of a node."""
    for frame, _ in traceback.walk_stack(sys._getframe(1)):
        if str(frame.f_globals.get("__name__")).startswith("langgraph.pregel"):
            return
        yield frame


def own_frame() -> FrameType | None:
    return next((each for each in frames_of_this_task() if project_file(each.f_code.co_filename)), None)


def line_of(frame: FrameType | None) -> CodeLine | None:
    return _line(frame.f_code, frame.f_lineno) if frame else None


def raised_at(error: BaseException) -> CodeLine | None:
    lines = [_line(frame.f_code, number) for frame, number in traceback.walk_tb(error.__traceback__)]
    return next(filter(None, reversed(lines)), None)


def defined_at(function: Any) -> CodeLine | None:
    """Of a function, or of the one inside a node, a tool, a partial or a bound method."""
    for _ in range(10):
        code = function.__code__ if inspect.isfunction(function) else None
        if code and (line := _line(code, code.co_firstlineno)):
            return line
        # Statically, because a node's own __getattr__ can do anything.
        inner = (
            inspect.getattr_static(function, name, None)
            for name in ("__wrapped__", "func", "afunc", "coroutine")
        )
        if isinstance(function, functools.partial):
            function = function.args[-1] if function.args and callable(function.args[-1]) else function.func
        else:
            function = (
                function.__func__ if inspect.ismethod(function) else next(filter(callable, inner), None)
            )
    return None


@functools.cache
def _line(code: CodeType, number: int) -> CodeLine | None:
    if (file := project_file(code.co_filename)) is None:
        return None
    text = f"{file} {code.co_name} {''.join(linecache.getline(code.co_filename, number).split())}"
    return CodeLine(file, number, f"{zlib.crc32(text.encode(errors='replace')):08x}")
