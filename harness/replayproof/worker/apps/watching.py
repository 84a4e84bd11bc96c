"""Everything that watches an app, set up before the app is imported."""

from __future__ import annotations

import importlib
import signal
from dataclasses import dataclass
from typing import Any

from replayproof.plays.host import Request
from replayproof.wire.values import decode
from replayproof.wire.watching import (
    EFFECT_KINDS,
    BeginSearchPlay,
    BeginWatching,
    ListReached,
    Reached,
    Watch,
)
from replayproof.worker.apps import arrival, clock, line_watch, own_saver, storage
from replayproof.worker.apps.effects import Effects
from replayproof.worker.apps.questions import QuestionWatch
from replayproof.worker.apps.witness import Witness
from replayproof.worker.apps.writes import WriteWatch
from replayproof.worker.handlers import serves
from replayproof.worker.node_watch import NodeWatch
from replayproof.worker.points import announcer
from replayproof.worker.serving.door import Door
from replayproof.worker.session import Session

_MOST_SECONDS_OF_A_SEARCH_PLAY = 20
_KINDS = [importlib.import_module(f"{__package__}.effect_kinds.{kind}") for kind in EFFECT_KINDS]


@dataclass
class Watchers:
    effects: Effects
    questions: QuestionWatch
    through: str | None
    door: Door | None = None
    server: Any = None
    """A `serving.launching.RunningServer`."""
    is_searching: bool = False

    def begin(self, request: Request) -> None:
        self.effects.witness.begin(request)
        self.questions.begin()
        self.effects.tasks.updates.begin()


_watchers: Watchers


def watchers() -> Watchers:
    return _watchers


@serves(Watch)
def watch(session: Session, request: Watch) -> None:
    global _watchers
    witness = announcer().onlooker = Witness(str(session.dir))
    if request.days_later:
        clock.move_ahead(request.days_later)
    clock.hurry(when=lambda: witness.has_failed or _watchers.is_searching)
    arrival.install()
    effects, questions = Effects(witness, request.keys, decode(request.stubs)), QuestionWatch(witness)
    questions.install()
    WriteWatch(effects).install()
    if request.covers:
        own_saver.watch_savers()
        line_watch.install()
    for kind in _KINDS:
        kind.install(effects)
    _watchers = Watchers(effects, questions, request.through)


@serves(BeginWatching)
def begin(session: Session, request: BeginWatching) -> None:
    effects = _watchers.effects
    for finish in effects.once_loaded:
        finish()
    session.callbacks[:] = [effects.tasks if type(each) is NodeWatch else each for each in session.callbacks]
    # A door takes the server's place.
    if session.graph is None:
        return
    if request.drives_async or (session.served and session.served.is_async and not _watchers.through):
        storage.drive_async(session)
    if _watchers.through:
        _watchers.door = Door(session, _watchers.through)


@serves(BeginSearchPlay)
def begin_search_play(session: Session, request: BeginSearchPlay) -> None:
    _watchers.is_searching = True
    _watchers.effects.add_stubs(decode(request.stubs))
    # By its own CPU time, so that a busy machine changes nothing.
    signal.setitimer(signal.ITIMER_PROF, _MOST_SECONDS_OF_A_SEARCH_PLAY)


@serves(ListReached)
def reached(session: Session, request: ListReached) -> Reached:
    lines = [(file, number) for file, number, _ in line_watch.reached]
    return Reached(lines, sorted(_watchers.effects.tools_run))
