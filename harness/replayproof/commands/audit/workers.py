"""The processes that play copies.

Each play gets a process that is fresh from importing the app, and the case's files as the import left them.
So nothing that an app remembers of one play, in a cache, a ledger or a rate limit, can colour another.
"""

import contextlib
import dataclasses
import shutil
import tempfile
import threading
from collections.abc import Hashable
from pathlib import Path
from typing import Any, NamedTuple

from replayproof.apps.models.replies import Reply
from replayproof.apps.substitutes import with_stubs
from replayproof.apps.variables import wants_a_database
from replayproof.commands.audit.lists import quoted_id
from replayproof.commands.audit.sides import CodeVersion
from replayproof.commands.audit.snapshots import CaseSnapshot
from replayproof.confinement.case_log import CaseLog
from replayproof.confinement.process_tree import held_by
from replayproof.confinement.refusals import Refusal
from replayproof.errors import HarnessError, InputError
from replayproof.plays.conversation import ModelScript
from replayproof.plays.copy_requests import BeginForking, BeginRehearsal, NextFork, WatchFunctions
from replayproof.processes import OperationFailed, ProcessFailure
from replayproof.runner import Workbench
from replayproof.runner.machine_trouble import said_by
from replayproof.story import Lab, Process
from replayproof.wire.audits import PRIVATE_DATABASE
from replayproof.wire.records import Operation
from replayproof.wire.records import Reply as Answered

_MOST_STALLS, _MOST_WORKERS = 20, 24
# A fork that dials reads all that the case's log has gained since the import.
_MOST_LOGGED_BYTES = 2**16


class Workarounds(NamedTuple):
    """What a thread has turned out to need beyond the user's options."""

    model: bool = False
    context: bool = False
    asynchronous: frozenset[str] = frozenset()
    """The sides that must be driven so."""
    stubs: frozenset[str] = frozenset()
    """The tools that fail under the old code, once we have approved them."""


@dataclasses.dataclass
class SharedResources:
    """What all processes of a rehearsal share."""

    bench: Workbench
    store: Path | None
    own_tables: Path | None
    is_strict: bool
    """Approvals are guessed."""
    stalls: int = 0
    notes: set[str] = dataclasses.field(default_factory=set)
    starting: threading.Lock = dataclasses.field(default_factory=threading.Lock)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.add(text)
            self.bench.options.progress(f"note: {text}")


class StalledError(Exception):
    """The process hung or died in a play."""

    def __init__(self, said: str, refused: list[Refusal]) -> None:
        self.said, self.refused = said, refused


@dataclasses.dataclass
class _Running:
    lab: Lab
    process: Process
    log: CaseLog
    imported_at: int
    """Where the log stood after the import."""
    began_at: int
    """Where it stood as the latest play began."""
    files: CaseSnapshot | None
    """Without it, the process is no fork and serves only one play."""
    held: set[str]


class PlayWorker:
    """Plays the copies of one side, in a lab of its own."""

    def __init__(self, shared: SharedResources, side: CodeVersion, needs: Workarounds, context: Any) -> None:
        app, self._shared = with_stubs(side.app, needs.stubs), shared
        if needs.context and context is not None:
            options = dataclasses.replace(app.settings.options, context=context)
            app = dataclasses.replace(app, settings=dataclasses.replace(app.settings, options=options))
        self.app = dataclasses.replace(app, strict=shared.is_strict or needs.model or needs.context)
        self._side, self._needs = dataclasses.replace(side, app=self.app), needs
        self._resources = contextlib.ExitStack()
        self._running: _Running | None = None

    def start_over(self) -> None:
        """The next request finds the app as its import left it."""
        if self._running and not self._renewed(self._running):
            self.close()
        running = self._started()
        running.began_at = running.log.size()
        self.script()

    def script(self, stored: list[Reply] | None = None) -> None:
        """For the next request. Structured output is seldom stored, so the user's own replies come first."""
        own = self.app.settings.replies
        structured = (reply for reply in own if reply.structured is not None)
        replies = (*structured, *stored, *own) if stored else own
        self.app.rescript(self._started().lab, ModelScript(replies, self._needs.model, calls_tools=False))

    def unanswered(self) -> list[str]:
        return self.app.unanswered(self._running.lab) if self._running else []

    def made_up_replies(self) -> bool:
        return self._running is not None and self.app.made_up_replies(self._running.lab)

    def refused_outside_the_play(self) -> list[Refusal]:
        """To a thread that the import has started, as a pool's. An app that is forked has none."""
        running = self._started()
        return [] if running.files else self.app.refused(running.process)

    def request(self, operation: Operation[Answered], thread_id: str) -> Answered:
        running, shared = self._started(), self._shared
        try:
            return running.process.request(operation)
        except OperationFailed as failure:
            raise (failure if failure.detail else InputError(failure.cause)) from None
        except ProcessFailure as failure:
            stall = StalledError(said_by(failure), running.log.refusals(running.began_at))
            self.close()
            shared.stalls += 1
            if shared.stalls > _MOST_STALLS:
                raise HarnessError(
                    f"more than {_MOST_STALLS} plays hang or crash, such as that of {quoted_id(thread_id)} "
                    f"under the {self._side.label} code.\n"
                    + (
                        f"It was {self._side.told(stall.refused[-1])}"
                        if stall.refused
                        else "--thread picks other threads, and --timeout waits longer."
                    )
                ) from None
            # Its own word on a refusal may be about an earlier play.
            cause = str(failure).partition(". It had been refused")[0]
            shared.bench.options.progress(f"Thread {quoted_id(thread_id)}: {cause}")
            raise stall from None

    def close(self) -> None:
        self._running = None
        self._resources.close()

    def _renewed(self, running: _Running) -> bool:
        if not running.files or running.log.size() - running.imported_at > _MOST_LOGGED_BYTES:
            return False
        try:
            running.process.request(NextFork())
            # A play may have removed a file that the import had opened.
            return not running.files.restore() or set(held_by(running.process.pid)) == running.held
        except (ProcessFailure, OSError):  # What the last play left running has ended the process.
            return False

    def _started(self) -> _Running:
        if self._running is None:
            shared, side, given = self._shared, self._side, self.app.settings.options
            with shared.starting:
                lab = self._resources.enter_context(shared.bench.lab(side.app.subject, side.lock.name))
            self._resources.callback(lab.abandon)  # It has nothing to save, and may be stuck.
            if shared.own_tables:
                shutil.copyfile(shared.own_tables, lab.dir / PRIVATE_DATABASE)
            process = side.process(lab, f"{side.label} code", [] if given.effects else [WatchFunctions()])
            store = str(shared.store) if shared.store else None
            is_async = side.label in self._needs.asynchronous
            process.request(BeginRehearsal(given.serializer, store, is_async))
            log = self._resources.enter_context(contextlib.closing(CaseLog(str(lab.dir.resolve()))))
            files = self._snapshot(lab) if self._begins_forking(process) else None
            held = set(held_by(process.pid))
            self._running = _Running(lab, process, log, log.size(), log.size(), files, held)
        return self._running

    def _begins_forking(self, process: Process) -> bool:
        if not self._shared.bench.options.fork:
            return False
        has_database = wants_a_database(self.app.settings.variables)
        if obstacle := "gets a database" if has_database else process.request(BeginForking()):
            self._shared.note(
                f"the {self._side.label} code {obstacle} as it is imported, so each play imports it anew. "
                "That is slow: --sample N rehearses fewer threads."
            )
        return not obstacle

    def _snapshot(self, lab: Lab) -> CaseSnapshot:
        copies = self._resources.enter_context(tempfile.TemporaryDirectory(dir=self._shared.bench.scratch))
        return CaseSnapshot(lab.dir.resolve(), Path(copies))


class WorkerPool:
    """The workers of one core, each started when it is first needed."""

    def __init__(self, shared: SharedResources, folder: Path) -> None:
        self.folder = folder
        """For the copies that it is working on."""
        self._shared = shared
        self._workers: dict[tuple[Hashable, ...], PlayWorker] = {}

    def worker(self, side: CodeVersion, needs: Workarounds, context: Any, *, repeats: bool) -> PlayWorker:
        """A play is repeated after another import, since what the import draws by chance is in every fork."""
        key = side.app.project.name, side.label, needs, repeats
        if key not in self._workers:
            self._workers[key] = PlayWorker(self._shared, side, needs, context)
        return self._workers[key]

    def make_room(self) -> None:
        """Between threads. With many graphs there would be too many processes."""
        if len(self._workers) > _MOST_WORKERS:
            self.close()

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()
