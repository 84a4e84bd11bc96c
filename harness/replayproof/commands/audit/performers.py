"""The processes that play copies. No process plays a thread twice, so what an app remembers of one play,
in a ledger or a cache, cannot colour another play of the same thread."""

import contextlib
import dataclasses
import shutil
import threading
from collections.abc import Hashable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from replayproof.apps.models.replies import Reply
from replayproof.apps.models.standin import ModelScript
from replayproof.apps.substitutes import with_stubs
from replayproof.commands.audit.lists import quoted_id
from replayproof.commands.audit.sides import CodeVersion
from replayproof.errors import HarnessError, InputError
from replayproof.plays.history import AppError, Exchange, History, Stop
from replayproof.plays.rehearsals.requests import BeginRehearsal, Gist, PlayCopies, PlayCopy
from replayproof.processes import OperationFailed, ProcessFailure
from replayproof.runner import Workbench
from replayproof.story import Lab, Process
from replayproof.wire.audits import PRIVATE_DATABASE
from replayproof.wire.records import Operation
from replayproof.wire.records import Reply as Answered

_MOST_STALLS, _MOST_PERFORMERS = 20, 48
_SHARE_OF_TIMEOUT = 0.25
_STALL = AppError("no error, but hangs or ends its process", "")
STALLED = History([Exchange("look", 0, 0, stop=Stop([], None, None, raised=_STALL))])


class Aids(NamedTuple):
    """What a thread has turned out to need beyond the user's options."""

    model: bool = False
    context: bool = False
    asynchronous: frozenset[str] = frozenset()
    """The sides that must be driven so."""
    stubs: frozenset[str] = frozenset()
    """The tools that fail under the old code, once we have approved them."""


@dataclasses.dataclass
class Theatre:
    """What all processes of a rehearsal share."""

    bench: Workbench
    store: Path | None
    own_tables: Path | None
    is_strict: bool
    """Approvals are guessed."""
    stalls: int = 0
    plays_ahead: bool = True
    """Until a batch meets with something that cannot be laid at one thread's door."""
    starting: threading.Lock = dataclasses.field(default_factory=threading.Lock)


class StalledError(Exception):
    """The process hung or died in a play."""


class Performer:
    """One process of one side, in a lab of its own."""

    def __init__(self, theatre: Theatre, side: CodeVersion, aids: Aids, context: Any) -> None:
        app, self._theatre = with_stubs(side.app, aids.stubs), theatre
        if aids.context and context is not None:
            options = msgspec.structs.replace(app.settings.options, context=context)
            app = dataclasses.replace(app, settings=dataclasses.replace(app.settings, options=options))
        self.app = dataclasses.replace(app, strict=theatre.is_strict or aids.model or aids.context)
        self._side, self._aids = dataclasses.replace(side, app=self.app), aids
        self._resources = contextlib.ExitStack()
        self._running: tuple[Lab, Process] | None = None
        self._ahead: dict[str, Gist | None] = {}

    def script(self, stored: list[Reply] | None = None) -> None:
        """For the next play. Structured output is seldom stored, so the user's own replies come first."""
        own = self.app.settings.replies
        replies = (*(each for each in own if each.structured is not None), *stored, *own) if stored else own
        self.app.rescript(self._started()[0], ModelScript(replies, self._aids.model, calls_tools=False))

    def play(self, play: PlayCopy, thread_id: str) -> Gist | None:
        self.script()
        return self._ahead.pop(thread_id) if thread_id in self._ahead else self.request(play, thread_id)

    def play_ahead(self, plays: dict[str, PlayCopy]) -> dict[str, Gist | None]:
        """By thread, in one request: waking a process for each play costs a third as much as the play.

        `play` then has the outcomes at hand, and makes those plays that are missing here.
        """
        theatre, self._ahead = self._theatre, {}
        if len(plays) < 2 or not theatre.plays_ahead:
            return {}
        self.script()
        process, seconds = self._started()[1], theatre.bench.options.timeout * _SHARE_OF_TIMEOUT
        with contextlib.suppress(ProcessFailure):
            gists = process.request(PlayCopies(list(plays.values()), seconds))
            if not self.unanswered() and not self.made_up_replies():
                self._ahead = dict(zip(plays, gists, strict=False))
                return dict(self._ahead)
        theatre.plays_ahead = False
        self.close()
        return {}

    def unanswered(self) -> list[str]:
        return self.app.unanswered(self._running[0]) if self._running else []

    def made_up_replies(self) -> bool:
        return self._running is not None and self.app.made_up_replies(self._running[0])

    def request(self, operation: Operation[Answered], thread_id: str) -> Answered:
        process, theatre = self._started()[1], self._theatre
        try:
            return process.request(operation)
        except OperationFailed as failure:
            raise (failure if failure.detail else InputError(failure.cause)) from None
        except ProcessFailure as failure:
            self.close()
            theatre.stalls += 1
            if theatre.stalls > _MOST_STALLS:
                raise HarnessError(
                    f"more than {_MOST_STALLS} plays hang or crash, such as that of {quoted_id(thread_id)} "
                    f"under the {self._side.label} code.\n"
                    "--thread picks other threads, and --timeout waits longer."
                ) from None
            theatre.bench.options.progress(f"Thread {quoted_id(thread_id)}: {failure}")
            raise StalledError from None

    def close(self) -> None:
        self._running, self._ahead = None, {}
        self._resources.close()

    def _started(self) -> tuple[Lab, Process]:
        if self._running is None:
            theatre, side = self._theatre, self._side
            with theatre.starting:
                lab = self._resources.enter_context(theatre.bench.lab(side.app.subject, side.lock.name))
            self._resources.callback(lab.abandon)  # It has nothing to save, and may be stuck.
            if theatre.own_tables:
                shutil.copyfile(theatre.own_tables, lab.dir / PRIVATE_DATABASE)
            process = side.process(lab, f"{side.label} code")
            serializer, is_async = side.app.settings.options.serializer, side.label in self._aids.asynchronous
            process.request(
                BeginRehearsal(serializer, str(theatre.store) if theatre.store else None, is_async)
            )
            self._running = lab, process
        return self._running


class Troupe:
    """The performers of one core, each started when it is first needed."""

    def __init__(self, theatre: Theatre, folder: Path) -> None:
        self.folder = folder
        """For the copies that it is working on."""
        self.threads_played = 0
        self._theatre = theatre
        self._performers: dict[tuple[Hashable, ...], Performer] = {}

    def performer(self, side: CodeVersion, part: Hashable, aids: Aids, context: Any = None) -> Performer:
        key = side.app.project.name, side.label, part, aids
        if key not in self._performers:
            self._performers[key] = Performer(self._theatre, side, aids, context)
        return self._performers[key]

    def make_room(self) -> None:
        """Between threads. With many graphs there would be too many processes."""
        if len(self._performers) > _MOST_PERFORMERS:
            self.close()

    def close(self) -> None:
        self.threads_played = 0
        while self._performers:
            self._performers.popitem()[1].close()
