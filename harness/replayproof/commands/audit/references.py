"""The plays of one thread under one way to answer. Each is made when a checker first asks for it."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from replayproof.apps.code_versions import CodeVersion
from replayproof.apps.hosts.copies import CopyHost, CopyHosts, PlayedCopy
from replayproof.apps.workarounds import Workarounds, failing_tools, may_lack_context, needs_async
from replayproof.commands.audit.plans import AnsweringWay, reworded_answers
from replayproof.judging.checkers.deploys.histories import CopyHistory
from replayproof.judging.checkers.deploys.moves import TriedMove, renamed
from replayproof.judging.checkers.deploys.references import DeployReferences, DeployRules, RehearsedPlay
from replayproof.judging.checkers.deploys.scanned import Scanned
from replayproof.plays.copy_requests import PlayCopy, Retrace

_END = "__end__"
_MOST_REFUSALS = 10


class NeedsWorkaroundError(Exception):
    """The thread's workarounds have grown, so all its plays start over, in other processes."""


class NoNextTurnError(Exception):
    """The thread has finished, and no input is stored or given."""


@dataclasses.dataclass
class RehearsedGraph:
    """A graph's versions, and what its plays have shown so far."""

    versions: dict[str, CodeVersion]
    """The `new` code, and the `old` if there is one."""
    rules: DeployRules
    contexts: dict[str, Any] = dataclasses.field(default_factory=dict)
    """Guessed, for each version."""
    fired: set[str] = dataclasses.field(default_factory=set)
    refused: set[str] = dataclasses.field(default_factory=set)
    stubbed: set[str] = dataclasses.field(default_factory=set)
    made_up_replies: bool = False
    made_up_context: bool = False
    lacks_store: bool = False


@dataclasses.dataclass(frozen=True)
class CopiedThread:
    scanned: Scanned
    file: Path
    past: Callable[[], Path | None]
    """Copies all its checkpoints."""
    graph: RehearsedGraph
    hosts: CopyHosts
    ways: list[AnsweringWay]
    workarounds: dict[str, Workarounds]
    """For each version."""
    move: TriedMove | None = None
    """Then the new code continues the moved copy, which is also the one that was `scanned`."""

    def file_of(self, side: str) -> Path:
        return Path(self.move.file) if self.move and side == "new" else self.file

    def as_compared(self, side: str, history: CopyHistory) -> CopyHistory:
        return renamed(history, self.move.renames) if self.move and side == "old" else history

    def host(self, side: str, *, repeats: bool = False) -> CopyHost:
        graph = self.graph
        return self.hosts.host(
            graph.versions[side], self.workarounds[side], graph.contexts.get(side), repeats=repeats
        )

    def needs(self, *sides: str, **workarounds: Any) -> NeedsWorkaroundError:
        """By default both versions get it, so that their plays can be compared."""
        for side in sides or self.workarounds:
            self.workarounds[side] = self.workarounds[side]._replace(**workarounds)
        return NeedsWorkaroundError()


class ThreadPlays(DeployReferences):
    # The inherited fields are empty in all of them.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, thread: CopiedThread, way: AnsweringWay) -> None:
        super().__init__()
        self.way, self._thread, self._has_old = way, thread, thread.graph.rules.has_old

    @functools.cached_property
    def of_old(self) -> PlayedCopy:
        return self._of_the_stored_thread("old") if self._has_old else self.of_new

    @functools.cached_property
    def of_new(self) -> PlayedCopy:
        return self._of_the_stored_thread("new")

    @property
    def went_alike(self) -> bool:
        old, new = self.of_old, self.of_new
        is_same = (old.summary.checksum, old.summary.functions) == (
            new.summary.checksum,
            new.summary.functions,
        )
        return self._has_old and is_same and not (old.raised or new.raised)

    @functools.cached_property
    def old(self) -> CopyHistory:
        return self._thread.as_compared("old", self.of_old.history)

    @functools.cached_property
    def fresh(self) -> CopyHistory | None:
        return self._afresh("new")

    @functools.cached_property
    def retraced(self) -> CopyHistory | None:
        if not self._has_old:
            return self.fresh
        return (history := self._afresh("old")) and self._thread.as_compared("old", history)

    @functools.cached_property
    def repeats(self) -> list[tuple[CopyHistory, CopyHistory]]:
        firsts = ("old" if self._has_old else "new", self.old), ("new", self.of_new.history)
        thread = self._thread
        return [
            (first, thread.as_compared(side, self._played(side, thread.file_of(side), repeats=True).history))
            for side, first in firsts
        ]

    def to_be_judged(self, *, looks_past_blocks: bool = False) -> RehearsedPlay:
        """An id or a time that the thread held beforehand is not made up by a play."""
        scanned, rules, new = self._thread.scanned, self._thread.graph.rules, self.of_new.history
        held = [
            self.old.stored_state,
            [question.value for question in self.old.shown or ()],
            scanned.thread_id,
        ]
        generated = rules.generated.knowing(held).between(self.old.span, new.span)
        if move := self._thread.move:
            generated = dataclasses.replace(generated, ignore=generated.ignore + move.expected(self.old))
        rules = dataclasses.replace(
            rules, generated=generated, looks_past_blocks=looks_past_blocks, is_migrated=scanned.is_migrated
        )
        return RehearsedPlay(new, self, rules, scanned.state)

    def histories(self) -> dict[str, CopyHistory]:
        """Those that a reader needs, of the plays that were made."""
        found = {
            "old": self.of_old.history if self._has_old else None,
            "new": self.of_new.history,
            "fresh": vars(self).get("fresh"),
        }
        return {name: history for name, history in found.items() if history}

    def _of_the_stored_thread(self, side: str) -> PlayedCopy:
        graph, played = self._thread.graph, self._played(side, self._thread.file_of(side))
        graph.fired.update(played.summary.effects)
        if len(graph.refused) < _MOST_REFUSALS:
            graph.refused.update(map(str, played.circumstances.refused))
        graph.lacks_store |= played.summary.lacks_store
        graph.made_up_replies |= played.circumstances.made_up_replies
        graph.made_up_context |= self._thread.workarounds[side].context
        if played.raised and played.summary.history:
            self._look_for_workarounds(side, played.history)
        return played

    def _afresh(self, side: str) -> CopyHistory | None:
        thread, due = self._thread, (self.of_old.history if side == "old" else self.old).stands_at
        if thread.scanned.is_migrated or (past := thread.past()) is None:
            return None
        # No fresh thread comes to a node that is only kept for stored ones.
        at = [node for node in due if side == "old" or node not in thread.scanned.needs] if due else [_END]
        reworded = reworded_answers(thread.ways) if side == "new" else []
        request = Retrace(str(past), thread.ways[0].conversations[side], reworded, at)
        before = thread.host(side).retrace(thread.scanned.thread_id, request)
        if before is None or self._lacks_a_model(side, before):
            return None
        if before.raised:
            return dataclasses.replace(before, before=before)
        if due and before.made_up_replies and not before.end.waits:
            return None  # It went another way than the real model's, which says nothing of the code.
        after = self._played(side, None).history
        refused, span = (*before.refused, *after.refused), (before.span[0], after.span[1])
        return dataclasses.replace(after, before=before, refused=refused, span=span)

    def _played(self, side: str, file: Path | None, *, repeats: bool = False) -> PlayedCopy:
        thread, scanned = self._thread, self._thread.scanned
        plan = self.way.plan(side, is_finished=scanned.is_finished)
        request = PlayCopy(str(file) if file else None, plan, f"{scanned.thread_id} {repeats}")
        if (played := thread.host(side, repeats=repeats).play(scanned.thread_id, request)) is None:
            raise NoNextTurnError
        self._lacks_a_model(side, played.circumstances)
        if thread.workarounds[side].context or (scanned.is_finished and not plan.conversation.inputs):
            return PlayedCopy(played.summary, dataclasses.replace(played.circumstances, made_up_input=True))
        return played

    def _lacks_a_model(self, side: str, history: CopyHistory) -> bool:
        """True if a model call had no reply, and we may not make one up."""
        thread = self._thread
        if (
            history.lacks_reply
            and thread.graph.versions[side].app.automatic_model
            and not thread.workarounds[side].model
        ):
            raise thread.needs(model=True)
        return history.lacks_reply

    def _look_for_workarounds(self, side: str, history: CopyHistory) -> None:
        thread, graph, app = self._thread, self._thread.graph, self._thread.host(side).app
        if needs_async(history, app):
            raise thread.needs(side, drives_async=True)
        if not thread.workarounds[side].context and may_lack_context(history, app):
            for label in graph.versions.keys() - graph.contexts.keys():
                graph.contexts[label] = thread.host(label).proposed_context(thread.scanned.thread_id)
            if graph.contexts[side] is not None:
                raise thread.needs(context=True)
        # A tool that only the new code fails on may be broken by the deploy.
        is_not_the_deploy = side == "old" or (not self._has_old and history.refused)
        is_our_approval = any(delivery.is_guessed for delivery in history.deliveries)
        if is_not_the_deploy and is_our_approval and (tools := failing_tools(history, app)):
            graph.stubbed.update(tools)
            raise thread.needs(stubs=thread.workarounds[side].stubs.union(tools))
