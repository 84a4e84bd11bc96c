"""The plays of one thread under one way to answer. Each is made when a checker first asks for it."""

import dataclasses
import functools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from replayproof.apps.guesser import ASYNC_ONLY
from replayproof.apps.models.replies import Reply
from replayproof.apps.substitutes import failing_tools
from replayproof.commands.audit.scanning import Scanned
from replayproof.commands.audit.sides import CodeVersion
from replayproof.commands.audit.ways import Way, reworded_answers
from replayproof.commands.audit.workers import PlayWorker, StalledError, Workarounds, WorkerPool
from replayproof.confinement.refusals import CLIENT_ERROR, Refusal
from replayproof.judging.checkers.deploys.course import Course
from replayproof.judging.checkers.deploys.harms import CompareRules
from replayproof.plays.copy_requests import PlayCopy, PlaySummary, ReadReplies, Retrace
from replayproof.plays.history import AppError, Exchange, History, Stop
from replayproof.runner.machine_trouble import outage_in, shortage_in
from replayproof.wire.messages import unpack
from replayproof.wire.watching import ProposeInputs

_NO_REPLY = "a model call that no scripted reply matches"
_END = "__end__"
_MOST_REFUSALS = 10
_STALL = AppError("no error, but hangs or ends its process", "")
_STALLED = History([Exchange("look", 0, 0, stop=Stop([], None, None, raised=_STALL))])


class MachineFailedError(Exception):
    """A play ran short of memory or lost its database, so none of the thread's plays counts."""


class NeedsWorkaroundError(Exception):
    """All plays of the thread start over, in other processes."""

    def __init__(self, workarounds: Workarounds) -> None:
        self.workarounds = workarounds


class NoNextTurnError(Exception):
    """The thread has finished, and no input is stored or given."""


@dataclasses.dataclass
class Staging:
    """A graph's two sides, and what its plays have shown so far."""

    sides: dict[str, CodeVersion]
    """The `new` code, and the `old` if there is one."""
    rules: CompareRules
    masked_changes: list[str]
    """Variables that differ between the sides, and that strict mode hides from both."""
    contexts: dict[str, Any] = dataclasses.field(default_factory=dict)
    """Guessed, for each side."""
    fired: set[str] = dataclasses.field(default_factory=set)
    refused: set[str] = dataclasses.field(default_factory=set)
    guessed: set[str] = dataclasses.field(default_factory=set)
    stubbed: set[str] = dataclasses.field(default_factory=set)
    lacks_store: bool = False

    @property
    def today(self) -> str:
        """The side that is nearest to the code which stored the threads."""
        return "old" if "old" in self.sides else "new"


@dataclasses.dataclass(frozen=True)
class CopiedThread:
    scanned: Scanned
    file: Path
    past: Callable[[], Path | None]
    """Copies all its checkpoints."""
    staging: Staging
    workers: WorkerPool
    ways: list[Way]
    workarounds: Workarounds = dataclasses.field(default_factory=Workarounds)


@dataclasses.dataclass(frozen=True)
class Take:
    summary: PlaySummary
    course: Callable[[], Course]


class ThreadTakes:
    """Without old code, the new code's play stands for the old code's too."""

    def __init__(self, thread: CopiedThread, way: Way) -> None:
        self.way, self._thread, self._today = way, thread, thread.staging.today
        self._id, self._is_finished = thread.scanned.thread_id, thread.scanned.is_finished

    @functools.cached_property
    def old_take(self) -> Take:
        return self._played("old", "stored") if self._today == "old" else self.new_take

    @functools.cached_property
    def new_take(self) -> Take:
        return self._played("new", "stored")

    @property
    def old(self) -> Course:
        return self.old_take.course()

    @property
    def new(self) -> Course:
        return self.new_take.course()

    @functools.cached_property
    def rules(self) -> CompareRules:
        """An id or a time that the thread held beforehand is not made up by a play."""
        given = self._thread.staging.rules
        held = [self.old.stored_state, [each.value for each in self.old.shown or ()], self._id]
        generated = given.generated.knowing(held).between(self.old.span, self.new.span)
        return dataclasses.replace(given, generated=generated)

    @functools.cached_property
    def fresh(self) -> Course | None:
        return self._afresh("new")

    @functools.cached_property
    def retraced(self) -> Course | None:
        return self._afresh("old") if self._today == "old" else self.fresh

    @functools.cached_property
    def repeats(self) -> list[tuple[Course, Course]]:
        return [
            (first, self._played(side, "again").course())
            for side, first in ((self._today, self.old), ("new", self.new))
        ]

    @property
    def is_strict(self) -> bool:
        return self._worker("new").app.strict

    def _worker(self, side: str, role: str = "stored") -> PlayWorker:
        thread, staging = self._thread, self._thread.staging
        context = staging.contexts.get(side)
        return thread.workers.worker(
            staging.sides[side], thread.workarounds, context, repeats=role == "again"
        )

    def _afresh(self, side: str) -> Course | None:
        thread, worker = self._thread, self._worker(side)
        if (past := thread.past()) is None:
            return None
        due = self.old.stands_at
        # No fresh thread comes to a node that is only kept for stored ones.
        at = [node for node in due if side == "old" or node not in thread.scanned.needs] if due else [_END]
        reworded = reworded_answers(thread.ways) if side == "new" else []
        worker.start_over()
        began = time.time()
        try:
            worker.script(msgspec.convert(worker.request(ReadReplies(str(past)), self._id), list[Reply]))
            approving = thread.ways[0].conversations[side]
            before = worker.request(Retrace(str(past), approving, reworded, at), self._id)
        except StalledError as stall:
            _blame_the_machine(stall.said)
            return (
                Course(_STALLED, Course(_STALLED), refused=self._told(side, stall.refused))
                if stall.refused
                else None
            )
        if before is None:
            return None
        if worker.unanswered():
            self._ask_for_a_model(side)
            return None
        if due and worker.made_up_replies() and not before.end.waits and not before.end.raised:
            return None  # It went another way than the real model's, which says nothing of the code.
        refused = self._told(side, [moment.event for moment in before.each(Refusal)])
        lead_up = Course(before, made_up_replies=worker.made_up_replies())
        if raised := before.end.raised:
            _blame_the_machine(f"{raised.type}: {raised.text}")
            return Course(before, lead_up, refused=refused)
        after = self._played(side, "fresh").course()
        return dataclasses.replace(
            after, before=lead_up, refused=(*refused, *after.refused), span=(began, after.span[1])
        )

    def _played(self, side: str, role: str) -> Take:
        thread, worker, staging = self._thread, self._worker(side, role), self._thread.staging
        file, seed = None if role == "fresh" else str(thread.file), f"{self._id} {role == 'again'}"
        play = PlayCopy(file, self.way.conversations[side], self.way.rejects, self._is_finished, seed)
        if role == "fresh":
            worker.script()
        else:
            worker.start_over()
        began = time.time()
        try:
            summary = worker.request(play, self._id)
        except StalledError as stall:
            _blame_the_machine(stall.said)
            stalled = Course(_STALLED, refused=self._told(side, stall.refused), span=(began, time.time()))
            return Take(PlaySummary(f"{side} stalled", True, False, [], ""), lambda: stalled)
        if summary is None:
            raise NoNextTurnError
        _blame_the_machine(summary.errors)
        span, unanswered, made_up = (began, time.time()), worker.unanswered(), worker.made_up_replies()
        refused = summary.refused
        if not refused and CLIENT_ERROR.search(summary.error_type):  # As a pool fails that dials on its own.
            refused = worker.refused_outside_the_play()
        if unanswered:
            self._ask_for_a_model(side)
            # Even if the app caught the error, it did not do what it would with a model.
            summary = dataclasses.replace(summary, raised=True)
        if role == "stored":
            staging.fired.update(summary.effects)
            if len(staging.refused) < _MOST_REFUSALS:
                staging.refused.update(map(str, refused))
            staging.lacks_store |= summary.lacks_store
            staging.guessed.update(["model"] * made_up + ["context"] * thread.workarounds.context)

        @functools.cache
        def course() -> Course:
            history = unpack(summary.history.encode())["history"]
            return Course(
                _failing(history, unanswered[-1]) if unanswered else history,
                made_up_replies=made_up,
                made_up_input=thread.workarounds.context
                or (self._is_finished and not play.conversation.inputs),
                hindrance=_NO_REPLY if unanswered else None,
                refused=self._told(side, refused),
                functions=frozenset(summary.functions),
                is_cut_short=summary.is_cut_short,
                span=span,
            )

        if summary.raised and role == "stored":
            self._ask_for_other_workarounds(side, course())
        return Take(summary, course)

    def _told(self, side: str, refused: list[Refusal]) -> tuple[str, ...]:
        return tuple(map(self._thread.staging.sides[side].told, refused))

    def _ask_for_a_model(self, side: str) -> None:
        if self._thread.staging.sides[side].app.automatic_model and not self._thread.workarounds.model:
            raise NeedsWorkaroundError(self._thread.workarounds._replace(model=True))

    def _ask_for_other_workarounds(self, side: str, course: Course) -> None:
        workarounds, staging = self._thread.workarounds, self._thread.staging
        message = course.raised.text if course.raised else ""
        if any(text in message for text in ASYNC_ONLY) and side not in workarounds.asynchronous:
            raise NeedsWorkaroundError(workarounds._replace(asynchronous=workarounds.asynchronous | {side}))
        if not workarounds.context and staging.sides[side].app.settings.options.context is msgspec.UNSET:
            self._ask_for_a_context(side)
        # In strict mode a tool has no network and no secret, so its failure says nothing of the thread.
        app = self._worker(side).app
        is_ours = side == "old" or (self._today == "new" and bool(course.refused))
        is_ours &= any(delivery.is_guessed for delivery in course.history.deliveries)
        if is_ours and (tools := frozenset(failing_tools(course.history, app)) - workarounds.stubs):
            staging.stubbed |= tools
            raise NeedsWorkaroundError(workarounds._replace(stubs=workarounds.stubs | tools))

    def _ask_for_a_context(self, side: str) -> None:
        workarounds, staging = self._thread.workarounds, self._thread.staging
        for label in staging.sides.keys() - staging.contexts.keys():
            worker = self._worker(label)
            worker.start_over()
            staging.contexts[label] = worker.request(ProposeInputs(), self._id).context
        if staging.contexts[side] is not None:
            raise NeedsWorkaroundError(workarounds._replace(context=True))


def _blame_the_machine(said: str) -> None:
    if trouble := shortage_in(said) or outage_in(said, was_cut=False, is_our_connection=False):
        raise MachineFailedError(trouble)


def _failing(history: History, why: str) -> History:
    *earlier, last = history.exchanges
    stop = dataclasses.replace(history.end, raised=history.end.raised or AppError("an error", why))
    return History([*earlier, dataclasses.replace(last, stop=stop)])
