"""Rules on steps that moved into or out of a subgraph, which no one graph's edges show."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import NamedTuple

from replayproof.worker.audit.outline import Outline
from replayproof.worker.audit.position import Position
from replayproof.worker.audit.reasons import Objection, blocked
from replayproof.worker.audit.routes import ahead, reach
from replayproof.worker.compat.channels import (
    START,
)

_Steps = dict[tuple[str, str], str]
"""The path of each step, by its name and the fingerprint of its code."""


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
    repeated = (ran.keys() & now_certain.keys()) - was_ahead.keys() - elsewhere.keys()
    skipped = (was_ahead.keys() & elsewhere.keys()) - now_ahead.keys() - ran.keys()
    return (
        *(
            blocked("work-repeated", f'"{ran[step]}" has run, and runs again as "{now_certain[step]}"')
            for step in sorted(repeated)
            if ran[step] != now_certain[step]
        ),
        *(
            blocked("work-skipped", f'"{was_ahead[step]}" lay ahead, and "{elsewhere[step]}" does not')
            for step in sorted(skipped)
            if was_ahead[step] != elsewhere[step]
        ),
    )


def _steps(outline: Outline, names: Iterable[str], path: str, *, surely: bool = False) -> _Steps:
    steps: _Steps = {}
    for name in sorted(outline.nodes.keys() & set(names)):
        node = outline.nodes[name]
        if node.code.fingerprint:
            steps[name, node.code.fingerprint] = path + name
        for inner in node.subgraphs:
            steps |= _steps(inner, reach(inner, [START], surely=surely), f"{path}{name}/", surely=surely)
    return steps
