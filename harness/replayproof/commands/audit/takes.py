"""The plays of one thread under one way to answer. Each is made when a checker first asks for it."""

import dataclasses
import functools
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from replayproof.apps.guesser import ASYNC_ONLY
from replayproof.apps.models.replies import Reply
from replayproof.apps.substitutes import failing_tools
from replayproof.commands.audit.performers import STALLED, Aids, Performer, StalledError, Troupe
from replayproof.commands.audit.scanning import Scanned
from replayproof.commands.audit.sides import CodeVersion
from replayproof.commands.audit.ways import Way, reworded_answers
from replayproof.plays.history import AppError, History
from replayproof.plays.rehearsals.course import Course
from replayproof.plays.rehearsals.harms import Yardstick
from replayproof.plays.rehearsals.requests import Gist, PlayCopy, ReadReplies, RecallHistory, Retrace
from replayproof.wire.watching import ProposeInputs

_NO_REPLY = "a model call that no scripted reply matches"
_REFUSED = "the guard refused it something"
_END = "__end__"
# A process keeps the histories of a whole batch.
_MOST_BYTES_AHEAD = 2**18


class NeedsAidError(Exception):
    """All plays of the thread start over, in other processes."""

    def __init__(self, aids: Aids) -> None:
        self.aids = aids


class NoNextTurnError(Exception):
    """The thread has finished, and no input is stored or given."""


@dataclasses.dataclass
class Staging:
    """A graph's two sides, and what its plays have shown so far."""

    sides: dict[str, CodeVersion]
    yardstick: Yardstick
    contexts: dict[str, Any] = dataclasses.field(default_factory=dict)
    """Guessed, for each side."""
    fired: set[str] = dataclasses.field(default_factory=set)
    refused: set[str] = dataclasses.field(default_factory=set)
    guessed: set[str] = dataclasses.field(default_factory=set)
    stubbed: set[str] = dataclasses.field(default_factory=set)
    lacks_store: bool = False


@dataclasses.dataclass(frozen=True)
class CopiedThread:
    scanned: Scanned
    file: Path
    past: Callable[[], Path | None]
    """Copies all its checkpoints."""
    staging: Staging
    troupe: Troupe
    ways: list[Way]
    aids: Aids = dataclasses.field(default_factory=Aids)


@dataclasses.dataclass(frozen=True)
class Take:
    gist: Gist
    course: Callable[[], Course]


class ThreadTakes:
    def __init__(self, thread: CopiedThread, way: Way, part: str = "") -> None:
        self.way, self._thread, self._part = way, thread, part or way.label
        self._id, self._is_finished = thread.scanned.thread_id, thread.scanned.is_finished

    @functools.cached_property
    def old_take(self) -> Take:
        return self._played("old", "stored")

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
    def yardstick(self) -> Yardstick:
        """An id or a time that the thread held beforehand is not made up by a play."""
        given = self._thread.staging.yardstick
        held = [self.old.stored_state, [each.value for each in self.old.shown or ()], self._id]
        return dataclasses.replace(given, generated=given.generated.knowing(held))

    @functools.cached_property
    def fresh(self) -> Course | None:
        return self._afresh("new")

    @functools.cached_property
    def retraced(self) -> Course | None:
        return self._afresh("old")

    @functools.cached_property
    def repeats(self) -> list[tuple[Course, Course]]:
        return [
            (first, self._played(side, "again").course())
            for side, first in (("old", self.old), ("new", self.new))
        ]

    def _performer(self, side: str, role: str) -> Performer:
        return _performer(self._thread, self._part, side, role)

    def _afresh(self, side: str) -> Course | None:
        thread, performer = self._thread, self._performer(side, "fresh")
        if (past := thread.past()) is None:
            return None
        due = self.old.stands_at
        # No fresh thread comes to a node that is only kept for stored ones.
        at = [node for node in due if side == "old" or node not in thread.scanned.needs] if due else [_END]
        reworded = reworded_answers(thread.ways) if side == "new" else []
        try:
            performer.script(
                msgspec.convert(performer.request(ReadReplies(str(past)), self._id), list[Reply])
            )
            approving = thread.ways[0].conversations[side]
            before = performer.request(Retrace(str(past), approving, reworded, at), self._id)
        except StalledError:
            return None
        if before is None:
            return None
        if performer.unanswered():
            self._ask_for_a_model(side)
            return None
        if due and performer.made_up_replies() and not before.end.waits and not before.end.raised:
            return None  # It went another way than the real model's, which says nothing of the code.
        if before.end.raised:
            return Course(before, before=Course(before))
        return dataclasses.replace(self._played(side, "fresh").course(), before=Course(before))

    def _played(self, side: str, role: str) -> Take:
        thread, performer, staging = self._thread, self._performer(side, role), self._thread.staging
        play = _play(thread, self.way, side, role)
        try:
            gist = performer.play(play, self._id)
        except StalledError:
            return Take(Gist(f"{side} stalled", True, False, [], [], False), lambda: Course(STALLED))
        if gist is None:
            raise NoNextTurnError
        unanswered, made_up = performer.unanswered(), performer.made_up_replies()
        if unanswered:
            self._ask_for_a_model(side)
            # Even if the app caught the error, it did not do what it would with a model.
            gist = dataclasses.replace(gist, raised=True)
        if role == "stored":
            staging.fired.update(gist.effects)
            staging.refused.update(gist.refused)
            staging.lacks_store |= gist.lacks_store
            staging.guessed.update(["model"] * made_up + ["context"] * thread.aids.context)

        @functools.cache
        def course() -> Course:
            history = performer.request(RecallHistory(play.file), self._id)
            return Course(
                _failing(history, unanswered[-1]) if unanswered else history,
                made_up_replies=made_up,
                made_up_input=thread.aids.context or (self._is_finished and not play.conversation.inputs),
                hindrance=_NO_REPLY if unanswered else _REFUSED if gist.refused else None,
            )

        if gist.raised and role == "stored":
            self._ask_for_other_aids(side, course())
        return Take(gist, course)

    def _ask_for_a_model(self, side: str) -> None:
        if self._thread.staging.sides[side].app.automatic_model and not self._thread.aids.model:
            raise NeedsAidError(self._thread.aids._replace(model=True))

    def _ask_for_other_aids(self, side: str, course: Course) -> None:
        aids, staging = self._thread.aids, self._thread.staging
        message = course.raised.text if course.raised else ""
        if any(text in message for text in ASYNC_ONLY) and side not in aids.asynchronous:
            raise NeedsAidError(aids._replace(asynchronous=aids.asynchronous | {side}))
        if not aids.context and staging.sides[side].app.settings.options.context is msgspec.UNSET:
            self._ask_for_a_context(side)
        # In strict mode a tool has no network and no secret, so its failure says nothing of the thread.
        app = self._performer(side, "stored").app
        is_ours = side == "old" and any(each.is_guessed for each in course.history.deliveries)
        if is_ours and (tools := frozenset(failing_tools(course.history, app)) - aids.stubs):
            staging.stubbed |= tools
            raise NeedsAidError(aids._replace(stubs=aids.stubs | tools))

    def _ask_for_a_context(self, side: str) -> None:
        aids, staging = self._thread.aids, self._thread.staging
        for each in staging.sides.keys() - staging.contexts.keys():
            staging.contexts[each] = (
                self._performer(each, "stored").request(ProposeInputs(), self._id).context
            )
        if staging.contexts[side] is not None:
            raise NeedsAidError(aids._replace(context=True))


def play_ahead(batch: list[CopiedThread]) -> None:
    """Makes the plays that these threads' verdicts are sure to ask for, one process after the other."""
    small = (each for each in batch if each.file.stat().st_size <= _MOST_BYTES_AHEAD)
    for _, group in itertools.groupby(small, key=lambda each: each.scanned.graph):
        threads, can_reject = {each.scanned.thread_id: each for each in group}, set[str]()
        first = next(iter(threads.values()))
        first.troupe.make_room()
        for (place, way), side in itertools.product(enumerate(first.ways), ("old", "new")):
            plays = {
                name: _play(each, each.ways[place], side, "stored")
                for name, each in threads.items()
                if name in can_reject or not way.rejects
            }
            gists = _performer(first, way.label, side, "stored").play_ahead(plays)
            for name in plays:
                if (gist := gists.get(name)) is None or gist.raised:
                    del threads[name]  # It may start over with other aids, in other processes.
                elif gist.can_reject and place == 0:
                    can_reject.add(name)


def _performer(thread: CopiedThread, part: str, side: str, role: str) -> Performer:
    staging = thread.staging
    return thread.troupe.performer(staging.sides[side], (part, role), thread.aids, staging.contexts.get(side))


def _play(thread: CopiedThread, way: Way, side: str, role: str) -> PlayCopy:
    file, seed = (
        None if role == "fresh" else str(thread.file),
        f"{thread.scanned.thread_id} {role == 'again'}",
    )
    return PlayCopy(file, way.conversations[side], way.rejects, thread.scanned.is_finished, seed)


def _failing(history: History, why: str) -> History:
    *earlier, last = history.exchanges
    stop = dataclasses.replace(history.end, raised=history.end.raised or AppError("an error", why))
    return History([*earlier, dataclasses.replace(last, stop=stop)])
