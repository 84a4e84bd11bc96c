"""Rules on steps that moved into or out of a subgraph, which no one graph's edges show."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import NamedTuple

from replayproof.worker.compat.channels import (
    START,
)
from replayproof.worker.scan.outline import Outline
from replayproof.worker.scan.position import Position
from replayproof.worker.scan.reasons import Objection, blocked
from replayproof.worker.scan.routes import ahead, reach

_Steps = dict[str, tuple[str, str]]
"""The name of each step and the fingerprint of its code, by its path."""


class Level(NamedTuple):
    """One of the graphs that a thread is inside."""

    path: str
    new: Outline
    old: Outline
    at: Position


@functools.lru_cache(maxsize=4096)
def judge_moves(levels: tuple[Level, ...]) -> tuple[Objection, ...]:
    ran: _Steps = {}
    was_ahead: _Steps = {}
    now_ahead: _Steps = {}
    now_certain: _Steps = {}
    elsewhere: _Steps = {}
    for path, new, old, at in levels:
        ran |= _steps(old, at.ran - at.pending - at.sent, path, surely=True)
        was_ahead |= _steps(old, ahead(old, at) - at.entered, path)
        now_ahead |= _steps(new, ahead(new, at) - at.entered, path)
        now_certain |= _steps(new, ahead(new, at, surely=True) - at.entered, path, surely=True)
        elsewhere |= _steps(new, new.nodes.keys() - ahead(new, at), path)
    # Twin subgraphs have equal steps, so a step that is still where it was has not moved.
    arrived = {step: path for path, step in now_certain.items() if path not in was_ahead}
    expected = {*was_ahead.values(), *elsewhere.values()}
    moved = {step: path for path, step in elsewhere.items()}
    accounted_for = {*now_ahead.values(), *ran.values()}
    return (
        *(
            blocked("work-repeated", f'"{path}" has run, and runs again as "{arrived[step]}"')
            for path, step in sorted(ran.items())
            if step not in expected and arrived.get(step, path) != path
        ),
        *(
            blocked("work-skipped", f'"{path}" lay ahead, and "{moved[step]}" does not')
            for path, step in sorted(was_ahead.items())
            if path not in now_ahead and step not in accounted_for and moved.get(step, path) != path
        ),
    )


def _steps(outline: Outline, names: Iterable[str], path: str, *, surely: bool = False) -> _Steps:
    steps: _Steps = {}
    for name in sorted(outline.nodes.keys() & set(names)):
        node = outline.nodes[name]
        if node.code.fingerprint:
            steps[path + name] = name, node.code.fingerprint
        for inner in node.subgraphs:
            steps |= _steps(inner, reach(inner, [START], surely=surely), f"{path}{name}/", surely=surely)
    return steps
