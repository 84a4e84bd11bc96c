"""A rehearsal in which the new code continues a moved copy. What it proves is appended, if the user asks."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from replayproof.commands.audit.references import CopiedThread
from replayproof.commands.audit.rehearsal import UNPLAYED, Rehearsal
from replayproof.commands.audit.verdicts import GuessedAnswers, ThreadVerdict
from replayproof.commands.migrate.movers import Movers
from replayproof.commands.migrate.source import MigrationSource
from replayproof.judging.checkers.deploys.moves import CHANGED, PERHAPS_NEW, judge_aftermath
from replayproof.judging.checkers.deploys.scanned import Scanned
from replayproof.judging.faults import Fault
from replayproof.model.migration import ThreadFate
from replayproof.wire.migrations import AppendMove, MovedCopy, Standing

_ANSWERED = Fault("not-moved", "violated", how="answered")


class MoveDecision(NamedTuple):
    """A thread whose faults block it is refused, whatever its `fate` would be without them."""

    fate: ThreadFate
    faults: list[Fault]
    rehearsed: bool = False
    questions: Mapping[str, str] = {}


class Proofs(Rehearsal):
    def __init__(self, *of_a_rehearsal: Any, source: MigrationSource, movers: Movers, applies: bool) -> None:
        super().__init__(*of_a_rehearsal)
        self._source, self._movers, self._applies = source, movers, applies
        self._standings: dict[str, Standing] = {}
        self._decisions: dict[str, MoveDecision] = {}

    def decisions(self) -> Iterator[list[tuple[Scanned, MoveDecision]]]:
        for page in self.pages():
            yield [
                (thread, self._decisions.pop(thread.thread_id, MoveDecision("unchanged", faults)))
                for thread, faults, _ in page
            ]

    def _is_playable(self, thread: Scanned) -> bool:
        return super()._is_playable(thread) and self._movers.knows(thread.graph)

    def _guess(self, sample: list[Scanned]) -> None:
        super()._guess([thread for thread in sample if thread.author != "new"])

    def _to_guess_on(self, copy: CopiedThread) -> CopiedThread:
        moved, _ = self._movers.moved(copy, {})
        return moved if moved.move else copy

    @contextlib.contextmanager
    def _copied(self, batch: list[Scanned]) -> Iterator[list[CopiedThread]]:
        ids = [thread.thread_id for thread in batch]
        # Before the rows are copied, so that nothing which the copy lacks can be in a stamp.
        self._standings |= self._source.standings(ids)
        with super()._copied(batch) as copies:
            yield copies
        for thread_id in ids:
            del self._standings[thread_id]

    def _verdict(self, copy: CopiedThread, guessed: GuessedAnswers) -> ThreadVerdict:
        decide = self._undone if self._reader.without_run else self._migrated
        thread_id = copy.scanned.thread_id
        decision = self._decisions[thread_id] = decide(copy, guessed, self._standings[thread_id])
        return ThreadVerdict(decision.faults, True, {})

    def _migrated(self, copy: CopiedThread, guessed: GuessedAnswers, standing: Standing) -> MoveDecision:
        thread, mark, faults = copy.scanned, standing.mark, []
        if mark and self._movers.have_made(mark):
            faults = judge_aftermath(standing)
            if standing.is_on_the_move or (thread.is_finished and not self._options.finished):
                fate: ThreadFate = "overtaken" if faults else "moved-earlier"
                questions = mark.questions if standing.is_on_the_move else {}
                return MoveDecision(fate, faults + thread.sure_blocks, questions=questions)
        if thread.author == "new":
            return MoveDecision("unchanged", faults + thread.sure_blocks)
        moved, made = self._movers.moved(copy, standing.latest)
        # A move changes the ids of a thread's questions, so one that the new code takes as it is stays.
        if not (made.changes_state or thread.sure_blocks):
            as_it_is = self._tried(copy, guessed)
            if as_it_is.got_through and self._tally.status(as_it_is.faults, thread.graph) != "blocked":
                return MoveDecision("unchanged", faults + as_it_is.faults, rehearsed=True)
        written = max(made.written, mark.at if mark and not mark.undoes else "")
        if moved.move and moved.move.may_be_new and written > (self._source.first_move or written):
            faults.append(PERHAPS_NEW)
        if standing.has_untaken_answer:
            faults.append(_ANSWERED)
        return self._proven(moved, made, guessed, standing, faults)

    def _undone(self, copy: CopiedThread, guessed: GuessedAnswers, standing: Standing) -> MoveDecision:
        """The copy is the thread as it was before the move, and both versions are the old code."""
        mark = standing.mark
        if mark and self._movers.have_made(mark):
            return MoveDecision("moved-earlier", [], questions=mark.questions)
        if not (mark and mark.run == self._reader.without_run and standing.is_on_the_move):
            return MoveDecision("unchanged", [])
        if standing.has_gone_on:
            gone_on = Fault("not-moved", "hazard" if copy.scanned.is_finished else "unknown", how="gone on")
            return MoveDecision("unchanged", [gone_on])
        decision = self._proven(*self._movers.moved(copy, standing.latest), guessed, standing, [])
        ids = dict(decision.questions)
        return decision._replace(
            questions=ids | {now: ids[was] for was, now in mark.questions.items() if was in ids}
        )

    def _proven(
        self,
        moved: CopiedThread,
        made: MovedCopy,
        guessed: GuessedAnswers,
        standing: Standing,
        faults: list[Fault],
    ) -> MoveDecision:
        if not moved.move:
            return MoveDecision("refused", faults + moved.scanned.faults)
        faults, file = list(dict.fromkeys(faults + self._tried(moved, guessed).faults)), moved.move.file
        if self._tally.status(faults, moved.scanned.graph) in ("blocked", "unproven"):
            return MoveDecision("refused", faults, rehearsed=True)
        if not self._applies:
            return MoveDecision("proven", faults, True, made.questions)
        appended = self._reader.write(
            self._new.database, lambda access: AppendMove(access, file, made.rows, standing.stamp)
        )
        if appended.absent:
            return MoveDecision("refused", [CHANGED], rehearsed=True)
        return MoveDecision("moved", faults, True, made.questions)

    def _tried(self, copy: CopiedThread, guessed: GuessedAnswers) -> ThreadVerdict:
        return super()._verdict(copy, guessed) or ThreadVerdict([*copy.scanned.faults, UNPLAYED], False, {})
