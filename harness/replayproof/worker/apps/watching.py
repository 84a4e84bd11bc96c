"""The requests that watch an app."""

from __future__ import annotations

from typing import Any

from replayproof.wire.values import decode, encode
from replayproof.wire.watching import BeginWatching, KeepInputs, Seen, Watch
from replayproof.worker.apps.effects import Effects
from replayproof.worker.handlers import serves
from replayproof.worker.node_watch import NodeWatch
from replayproof.worker.session import Session

_effects: Effects


@serves(Watch)
def watch(session: Session, request: Watch) -> None:
    global _effects
    _effects = Effects(request.keys, decode(request.stubs))
    _effects.install()


@serves(BeginWatching)
def begin(session: Session, request: BeginWatching) -> None:
    _effects.calls.finish()
    session.callbacks[:] = [_effects.tasks if type(each) is NodeWatch else each for each in session.callbacks]


@serves(KeepInputs)
def keep_inputs(session: Session, request: KeepInputs) -> None:
    _effects.tasks.keep_inputs()


@serves(Seen)
def seen(session: Session, request: Seen) -> Any:
    inputs = (_effects.tasks.inputs or {}).items()
    again = [(node, given[0], given[-1]) for (node, _), given in inputs if len(given) > 1]
    return encode({"tools": sorted(_effects.tools_run), "inputs": again})
