"""Which lines of the project run."""

from __future__ import annotations

import collections
import sys
import threading
from types import CodeType, FrameType
from typing import Any

from replayproof.worker.apps.confinement import project_file


def watch_lines() -> dict[str, set[int]]:
    """What it returns fills as the process runs."""
    lines: dict[str, set[int]] = collections.defaultdict(set)

    def reached(code: CodeType, number: int) -> Any:
        if file := project_file(code.co_filename):
            lines[file].add(number)
        return monitoring and monitoring.DISABLE

    def trace(frame: FrameType, event: str, _argument: Any) -> Any:
        if event == "line":
            reached(frame.f_code, frame.f_lineno)
        return trace if project_file(frame.f_code.co_filename) else None

    def started(code: CodeType, _offset: int) -> Any:
        if project_file(code.co_filename):
            monitoring.set_local_events(tool, code, monitoring.events.LINE)
        return monitoring.DISABLE

    monitoring: Any = getattr(sys, "monitoring", None)  # From Python 3.12, and nearly free.
    if monitoring:
        tool = monitoring.COVERAGE_ID
        monitoring.use_tool_id(tool, "replayproof")
        monitoring.register_callback(tool, monitoring.events.PY_START, started)
        monitoring.register_callback(tool, monitoring.events.LINE, reached)
        monitoring.set_events(tool, monitoring.events.PY_START)
    else:
        threading.settrace(trace)
        sys.settrace(trace)
    return lines
