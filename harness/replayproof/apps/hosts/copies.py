"""The host that continues copies of stored threads, for one version of the code.

Each play gets a process that is fresh from importing the app, and the case's files as the import left them.
So nothing that an app remembers of one play, in a cache, a ledger or a rate limit, can colour another.
"""

import contextlib
import dataclasses
import functools
import json
import shutil
import tempfile
import threading
import time
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

from replayproof.apps.code_versions import CodeVersion
from replayproof.apps.database_reach import told
from replayproof.apps.hosts.snapshots import ImportedApp
from replayproof.apps.models.replies import with_stored_replies
from replayproof.apps.variables import wants_a_database
from replayproof.apps.workarounds import Workarounds
from replayproof.confinement.case_log import CaseLog
from replayproof.confinement.refusals import CLIENT_ERROR, Refusal
from replayproof.errors import HarnessError, InputError
from replayproof.judging.checkers.deploys.histories import CopyHistory
from replayproof.judging.refusals import met_in
from replayproof.plays.conversation import ModelScript
from replayproof.plays.copy_requests import (
    BeginForking,
    BeginRehearsal,
    PlayCopy,
    PlaySummary,
    ReadReplies,
    Retrace,
)
from replayproof.plays.history import AppError, Exchange, History, Stop
from replayproof.plays.host import Host, Request, Response
from replayproof.plays.plan import Order
from replayproof.processes import OperationFailed, ProcessFailure
from replayproof.runner import Workbench
from replayproof.runner.machine_trouble import MachineTrouble, outage_in, said_by, shortage_in
from replayproof.story import Lab, Process
from replayproof.wire.audits import PRIVATE_DATABASE
from replayproof.wire.messages import unpack
from replayproof.wire.records import Operation
from replayproof.wire.records import Reply as Answered
from replayproof.wire.watching import ProposeInputs

_MOST_STALLS, _MOST_HOSTS = 20, 24
# A fork that dials reads all that the case's log has gained since the import.
_MOST_LOGGED_BYTES = 2**16
_STALLED = [Exchange("look", 0, 0, stop=Stop([], None, None, raised=AppError(ProcessFailure.__name__, "")))]


class PlayTrouble(MachineTrouble):
    """A play ran short of memory or lost its database, so none of its thread's plays counts."""


class _StalledError(Exception):
    """The process hung or died in a play."""

    def __init__(self, refused: list[Refusal]) -> None:
        self.refused = tuple(refused)


@dataclasses.dataclass
class SharedResources:
    """What all processes of a rehearsal share."""

    bench: Workbench
    store: Path | None
    own_tables: Path | None
    stalls: int = 0
    notes: set[str] = dataclasses.field(default_factory=set)
    starting: threading.Lock = dataclasses.field(default_factory=threading.Lock)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.add(text)
            self.bench.options.progress(f"note: {text}")


@dataclasses.dataclass(frozen=True)
class PlayedCopy:
    """Most plays go alike, as their summaries show. Only the history of the others is unpacked."""

    summary: PlaySummary
    circumstances: CopyHistory
    """All of the history but its exchanges."""

    @property
    def raised(self) -> bool:
        return self.summary.raised or self.circumstances.lacks_reply

    @functools.cached_property
    def history(self) -> CopyHistory:
        packed = self.summary.history
        *earlier, last = unpack(packed.encode())["history"].exchanges if packed else _STALLED
        if self.circumstances.lacks_reply and last.stop and not last.stop.raised:
            # Even if the app caught the error, it did not do what it would with a model.
            stop = dataclasses.replace(last.stop, raised=AppError("MissingReply", ""))
            last = dataclasses.replace(last, stop=stop)
        return dataclasses.replace(self.circumstances, exchanges=[*earlier, last])


@dataclasses.dataclass
class _Running:
    lab: Lab
    process: Process
    log: CaseLog
    imported_at: int
    """Where the log stood after the import."""
    began_at: int
    """Where it stood as the latest play began."""
    imported: ImportedApp | None
    """Without it, the process is no fork and serves only one play."""

    def renew(self) -> bool:
        is_short = self.log.size() - self.imported_at <= _MOST_LOGGED_BYTES
        return bool(self.imported and is_short and self.imported.renew())


class CopyHost(Host):
    """A whole plan is driven inside its process, which saves a round trip for each request."""

    def __init__(self, shared: SharedResources, version: CodeVersion, makes_up_replies: bool) -> None:
        self.app, self._version, self._shared = version.app, version, shared
        self._makes_up_replies = makes_up_replies
        self._resources = contextlib.ExitStack()
        self._running: _Running | None = None
        self._thread_id = ""

    def send(self, request: Request, order: Order) -> Response:
        """Goes on with the thread of the latest play."""
        return self._request(request)

    def play(self, thread_id: str, request: PlayCopy) -> PlayedCopy | None:
        """`None` if the thread has finished, and there is no input to send it."""
        if request.file:
            self._start_over(thread_id)
        self._script()
        running, began = self._started(), time.time()
        try:
            summary = self._request(request)
        except _StalledError as stall:
            stalled = CopyHistory([], refused=stall.refused, span=(began, time.time()))
            return PlayedCopy(PlaySummary("", raised=True), stalled)
        if summary is None:
            return None
        _blame_the_machine(summary.errors)
        refused = summary.refused
        if not (refused or running.imported) and CLIENT_ERROR.search(summary.error_type):
            # A pool may dial on a thread that the import has started. An app that is forked has none.
            refused = self.app.refused(running.process)
        circumstances = CopyHistory(
            [],
            made_up_replies=self.app.made_up_replies(running.lab),
            lacks_reply=bool(self.app.unanswered(running.lab)),
            refused=tuple(refused),
            functions=frozenset(summary.functions),
            is_cut_short=summary.is_cut_short,
            span=(began, time.time()),
        )
        return PlayedCopy(summary, circumstances)

    def retrace(self, thread_id: str, request: Retrace) -> CopyHistory | None:
        """Brings a fresh thread to where the stored one stands. `None` if that cannot be done."""
        self._start_over(thread_id)
        lab, began = self._started().lab, time.time()
        try:
            self._script()
            self._script(self._request(ReadReplies(request.file)))
            history: History | None = self._request(request)
        except _StalledError as stall:
            return CopyHistory(_STALLED, refused=stall.refused) if stall.refused else None
        if history is None:
            return None
        if raised := history.end.raised:
            _blame_the_machine(f"{raised.type}: {raised.text}")
        return CopyHistory(
            history.exchanges,
            made_up_replies=self.app.made_up_replies(lab),
            lacks_reply=bool(self.app.unanswered(lab)),
            refused=tuple(met_in(history)),
            span=(began, time.time()),
        )

    def proposed_context(self, thread_id: str) -> Any:
        self._start_over(thread_id)
        return self._request(ProposeInputs()).context

    def close(self) -> None:
        self._running = None
        self._resources.close()

    def _start_over(self, thread_id: str) -> None:
        """The next request finds the app as its import left it."""
        if self._running and not self._running.renew():
            self.close()
        running = self._started()
        running.began_at, self._thread_id = running.log.size(), thread_id

    def _script(self, stored: Sequence[Any] = ()) -> None:
        """For the next request."""
        replies = with_stored_replies(self.app.settings.replies, stored)
        self.app.rescript(
            self._started().lab, ModelScript(replies, self._makes_up_replies, calls_tools=False)
        )

    def _request(self, operation: Operation[Answered]) -> Answered:
        running, shared = self._started(), self._shared
        try:
            return running.process.request(operation)
        except OperationFailed as failure:
            raise (failure if failure.detail else InputError(failure.cause)) from None
        except ProcessFailure as failure:
            refused, thread = (
                running.log.refusals(running.began_at),
                json.dumps(self._thread_id, ensure_ascii=False),
            )
            self.close()
            shared.stalls += 1
            if shared.stalls > _MOST_STALLS:
                advice = "--thread picks other threads, and --timeout waits longer."
                raise HarnessError(
                    f"more than {_MOST_STALLS} plays hang or crash, such as that of {thread} under the "
                    f"{self._version.label} code.\n"
                    + (f"It was {told(refused[-1], self.app.settings.variables)}" if refused else advice)
                ) from None
            shared.bench.options.progress(f"Thread {thread}: {failure.cause}")
            _blame_the_machine(said_by(failure))
            raise _StalledError(refused) from None

    def _started(self) -> _Running:
        if self._running is None:
            shared, version, given = self._shared, self._version, self.app.settings.options
            with shared.starting:
                lab = self._resources.enter_context(shared.bench.lab(version.app.subject, version.lock.name))
            self._resources.callback(lab.abandon)  # It has nothing to save, and may be stuck.
            if shared.own_tables:
                shutil.copyfile(shared.own_tables, lab.dir / PRIVATE_DATABASE)
            # With no effect named, any of the project's functions may be the payment.
            process = version.process(lab, f"{version.label} code", covers=not given.effects)
            store = str(shared.store) if shared.store else None
            process.request(BeginRehearsal(given.serializer, store, self.app.drives_async))
            log = self._resources.enter_context(contextlib.closing(CaseLog(str(lab.dir.resolve()))))
            imported = ImportedApp(lab, process) if self._begins_forking(process) else None
            self._running = _Running(lab, process, log, log.size(), log.size(), imported)
        return self._running

    def _begins_forking(self, process: Process) -> bool:
        if not self._shared.bench.options.fork:
            return False
        has_database = wants_a_database(self.app.settings.variables)
        if obstacle := "gets a database" if has_database else process.request(BeginForking()):
            self._shared.note(
                f"the {self._version.label} code {obstacle} as it is imported, so each play imports it anew. "
                "That is slow: --sample N rehearses fewer threads."
            )
        return not obstacle


class CopyHosts:
    """The hosts of one core, each started when it is first needed."""

    def __init__(self, shared: SharedResources) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=shared.bench.scratch))
        """For the copies that it is working on."""
        self._shared = shared
        self._hosts: dict[Hashable, CopyHost] = {}

    def host(self, version: CodeVersion, needs: Workarounds, context: Any, *, repeats: bool) -> CopyHost:
        """A play is repeated after another import, since what the import draws by chance is in every fork."""
        key = version.app.project.name, version.label, needs, repeats
        if key not in self._hosts:
            version = dataclasses.replace(version, app=needs.applied_to(version.app, context))
            self._hosts[key] = CopyHost(self._shared, version, needs.model)
        return self._hosts[key]

    def make_room(self) -> None:
        """Between threads. With many graphs there would be too many processes."""
        if len(self._hosts) > _MOST_HOSTS:
            self.close()

    def close(self) -> None:
        while self._hosts:
            self._hosts.popitem()[1].close()


def _blame_the_machine(said: str) -> None:
    if trouble := shortage_in(said) or outage_in(said, was_cut=False, is_our_connection=False):
        raise PlayTrouble(trouble)
