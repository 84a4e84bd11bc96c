"""Rehearses scanned threads on all cores, a batch at a time, so that memory stays flat."""

import collections
import contextlib
import dataclasses
import functools
import itertools
import json
import queue
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self

import msgspec

from replayproof.apps.answers import as_answer
from replayproof.apps.code_versions import AuditedGraph
from replayproof.apps.database import Database
from replayproof.apps.database_reader import DatabaseReader
from replayproof.apps.hosts.copies import CopyHosts, SharedResources
from replayproof.apps.workarounds import EVERY_TOOL, Workarounds
from replayproof.commands.audit.changes import SourceFacts
from replayproof.commands.audit.findings import AuditTally, pass_of
from replayproof.commands.audit.histories import FirstHistories
from replayproof.commands.audit.limits import NEVER_FIRED
from replayproof.commands.audit.plans import ways_of
from replayproof.commands.audit.references import CopiedThread, RehearsedGraph
from replayproof.commands.audit.scanning import Scan
from replayproof.commands.audit.verdicts import GuessedAnswers, ThreadVerdict, guess_answers, rehearse
from replayproof.errors import InputError
from replayproof.judging.checkers.deploys.references import DeployRules
from replayproof.judging.checkers.deploys.scanned import Scanned, ThreadKind
from replayproof.judging.differences import Generated
from replayproof.judging.faults import Fault
from replayproof.model.audit import Rehearsed
from replayproof.runner import Workbench
from replayproof.runner.meter import Meter
from replayproof.runner.pool import DaemonPool
from replayproof.wire.audits import (
    DatabaseAccess,
    Exported,
    ExportOwnTables,
    ExportPast,
    ExportStore,
    ExportThreads,
)
from replayproof.wire.records import Operation

_BATCH, _BATCHES_AHEAD = 25, 20
_ALIKE = Fault("alike", "hazard", how="deploy")
UNPLAYED = Fault("inconclusive", "unknown", how="deploy/unplayed")


class Rehearsal:
    def __init__(
        self,
        bench: Workbench,
        reader: DatabaseReader,
        graphs: list[AuditedGraph],
        scan: Scan,
        store: Database | None,
        facts: SourceFacts,
        tally: AuditTally,
    ) -> None:
        self._bench, self._reader, self._scan, self._store = bench, reader, scan, store
        self._new = graphs[0].new
        self._options = given = self._new.app.settings.options
        known = [given.then, given.configurable, self._new.app.settings.stubs, given.context or None]
        known += [
            as_answer(written).value for written in (*given.answers, *given.rejections, *given.old_answers)
        ]
        spelled = None if given.show_values else facts.words
        generated = Generated(ignore=tuple(given.ignore), spelled=spelled).knowing(msgspec.to_builtins(known))
        gated = frozenset(effect.name for effect in self._new.app.settings.effects if not effect.ungated)
        rules = DeployRules(
            generated,
            show_values=given.show_values,
            names_effects=bool(given.effects),
            gated=gated,
            words=facts.words,
        )
        self._facts, self._tally = facts, tally
        self.histories = FirstHistories(bench.scratch, bench.options.secrets, show_values=given.show_values)
        self._graphs: dict[tuple[str | None, bool], RehearsedGraph] = {
            (new.app.project.name, is_alone): RehearsedGraph(
                {side.label: side.for_rehearsal() for side in (new, None if is_alone else old) if side},
                dataclasses.replace(rules, has_old=bool(old) and not is_alone),
            )
            for new, old in graphs
            for is_alone in (False, True)
        }
        self._guesses = not given.answers and bool(scan.states & {"waiting", "finished"})
        self._ways = ways_of(given, guesses_approvals=self._guesses)
        self._plain: dict[ThreadKind, GuessedAnswers] = {}
        self._pool = DaemonPool(bench.options.job_count)
        self._idle: queue.LifoQueue[CopyHosts] = queue.LifoQueue()
        self._meter = Meter(bench.options.progress, "threads rehearsed")
        self._due: int | None = None
        self._rehearsed = self._unplayable = self._unproven = 0
        self._stuck: collections.Counter[object] = collections.Counter()
        self._passable: set[object] = set()

    def __enter__(self) -> Self:
        bench, database, reader = self._bench, self._new.database, self._reader
        store, tables = bench.scratch / "store.sqlite", bench.scratch / "tables.sqlite"
        # The role may not read the store's table, and unless the user names it the app may never need it.
        read = reader.read if self._store else reader.attempt
        copied = read(self._store or database, lambda access: ExportStore(access, str(store)))
        self._store_failure, lacks_store = copied.unreadable, copied.unreadable or copied.absent
        if lacks_store and self._store:
            raise InputError(
                f'--store-db: {self._store.name} has no table "store" of a SqliteStore or PostgresStore.'
            )
        has_tables = database.path and not self._absent(lambda access: ExportOwnTables(access, str(tables)))
        self._shared = SharedResources(bench, None if lacks_store else store, tables if has_tables else None)
        return self

    def __exit__(self, *_: object) -> None:
        with self._meter:
            self._pool.stop()
            # After an error, one that is still at work ends with the workbench.
            while not self._idle.empty():
                self._idle.get().close()

    def pages(self) -> Iterator[list[tuple[Scanned, list[Fault], bool]]]:
        """The scan's pages, each thread with its faults and with whether it was rehearsed."""
        sample = list(filter(self._is_playable, self._scan.sample()))
        if self._guesses:
            self._guess(sample)
        if self._options.sample:
            self._due = len(sample)
        else:
            self._due = sum(sum(map(self._is_playable, page)) for page in self._scan.pages())
        self._meter.show(0, self._due)
        pages, harmed = self._scan.pages(), set[ThreadKind]()
        if self._options.sample:
            verdicts = self._play(sample)
            harmed = {thread.kind for thread in sample if self._blocks(thread, verdicts[thread.thread_id])}
        ahead = _BATCH * _BATCHES_AHEAD * self._bench.options.job_count
        while page := list(itertools.chain.from_iterable(_until(pages, ahead))):
            if not self._options.sample:
                verdicts = self._play(list(filter(self._is_playable, page)))
            yield [
                (thread, self._counted(thread, verdict), True)
                if (verdict := verdicts.get(thread.thread_id))
                else (thread, self._unrehearsed(thread, thread.thread_id in verdicts, harmed), False)
                for thread in page
            ]

    def totals(self) -> Rehearsed:
        """Threads that the old code fails on are at fault themselves only if their like get through."""
        stuck = sum(count for place, count in self._stuck.items() if place not in self._passable)
        answers = len(self._options.answers) + len(self._options.rejections)
        kinds = len({thread.kind for thread in self._scan.sample()})
        return Rehearsed(
            self._rehearsed, kinds, answers, self._unproven + stuck, self._options.sample, self._guessed()
        )

    def notes(self) -> list[str]:
        graphs, settings = self._graphs.values(), self._new.app.settings
        named = [effect for effect in settings.effects if effect != EVERY_TOOL]
        notes = [
            f"{effect.name} {NEVER_FIRED}"
            for effect in named
            if not any(effect.covers(name) for graph in graphs for name in graph.fired)
        ]
        if not named:
            notes.append("No --effect was named, so of the calls only those of tools were compared.")
        if refused := sorted({name for graph in graphs for name in graph.refused}):
            notes.append(f"The app was refused {'; '.join(refused)}. What depends on that was not rehearsed.")
        if any(graph.lacks_store for graph in graphs):
            why = self._store_failure or "Name its database with --store-db"
            notes.append(f"The app read the cross-thread store, of which there was no copy. {why}.")
        unclear = {node for kind, plain in self._plain.items() if not plain.is_proven for node in kind[2]}
        if unclear:
            notes.append(
                f"No guessed answer was seen to decide anything at {', '.join(sorted(unclear))}, so what an "
                "approval does there may not have been rehearsed. Give --answer and --reject."
            )
        if self._guessed() and dataclasses.replace(self._new.app, strict=True).stubs_every_tool:
            notes.append("Tools were stubbed, because this kernel cannot hold them. See --permit tools.")
        return notes

    def _guessed(self) -> list[str]:
        graphs, said = self._graphs.values(), [guessed.new for guessed in self._plain.values()]
        plain = " or ".join(
            sorted({json.dumps(yes) for new in said for yes in (new.others, *new.by_site.values())})
        )
        stubbed = ", ".join(sorted({name for graph in graphs for name in graph.stubbed}))
        is_guessed = {
            f"the answers (--answer): by each question's form, or else {plain}": plain,
            "the rejections (--reject)": "waiting" in self._scan.states and not self._options.rejections,
            "the model's replies (--replies), which call no tool": any(
                graph.made_up_replies for graph in graphs
            ),
            "the runtime context (--context)": any(graph.made_up_context for graph in graphs),
            f"stubs (--stub) for what fails under the old code: {stubbed}": stubbed,
        }
        return [what for what in is_guessed if is_guessed[what]]

    def _is_playable(self, thread: Scanned) -> bool:
        return thread.state != "unreadable" and thread.kind[0] in self._graphs

    def _guess(self, sample: list[Scanned]) -> None:
        """One thread of each kind tells its answers, or a few if the first is no help."""
        kinds: dict[ThreadKind, list[Scanned]] = {}
        for thread in sample:
            kinds.setdefault(thread.kind, []).append(thread)

        def guess(threads: list[Scanned]) -> tuple[ThreadKind, GuessedAnswers]:
            found = GuessedAnswers()
            with self._copied(threads[:3]) as copies:
                for copy in copies:
                    if (found := guess_answers(self._to_guess_on(copy))).is_proven:
                        break
            return threads[0].kind, found

        with Meter(self._bench.options.progress, "kinds of question tried") as meter:
            self._plain = dict(meter.over(self._pool.map(guess, kinds.values()), len(kinds)))

    def _to_guess_on(self, copy: CopiedThread) -> CopiedThread:
        return copy

    def _play(self, threads: list[Scanned]) -> dict[str, ThreadVerdict | None]:
        def play(batch: list[Scanned]) -> dict[str, ThreadVerdict | None]:
            with self._copied(batch) as copies:
                found = {
                    copy.scanned.thread_id: self._verdict(
                        copy, self._guessed_for(copy.scanned) or GuessedAnswers()
                    )
                    for copy in copies
                }
            if any(verdict and verdict.faults for verdict in found.values()):
                self._bench.require_room()
            return {thread.thread_id: found.get(thread.thread_id) for thread in batch}

        verdicts: dict[str, ThreadVerdict | None] = {}
        threads = sorted(threads, key=lambda thread: thread.graph or "")
        for found in self._pool.map(
            play, (threads[at : at + _BATCH] for at in range(0, len(threads), _BATCH))
        ):
            verdicts |= found
            self._unplayable += sum(verdict is None for verdict in found.values())
            self._rehearsed += sum(verdict is not None for verdict in found.values())
            self._meter.show(self._rehearsed + self._unplayable, self._due)
        return verdicts

    def _verdict(self, copy: CopiedThread, guessed: GuessedAnswers) -> ThreadVerdict | None:
        """With the doubts that come of guessing, and without the plays, which would fill the memory."""
        thread = copy.scanned
        verdict = rehearse(copy, lambda faults: self._tally.status(faults, thread.graph) == "blocked")
        if verdict is None:
            return None
        for fault, reason in zip(
            verdict.faults, self._tally.reasons(verdict.faults, thread.graph), strict=True
        ):
            if plays := verdict.plays.get(fault):
                self.histories.offer(reason.finding, thread.thread_id, plays, is_finished=thread.is_finished)
        doubts = guessed.format_change
        if not self._blocks(thread, verdict):
            if (masked := self._facts.masked_variables) and copy.host("new").app.strict:
                doubts.append(
                    Fault("inconclusive", "unknown", how="deploy/masked", facts={"variables": masked})
                )
            if (nodes := guessed.unreached) and self._facts.may_have_changed:
                doubts.append(
                    Fault("inconclusive", "unknown", how="deploy/unguessed", facts={"nodes": nodes})
                )
        return ThreadVerdict([*verdict.faults, *doubts], verdict.got_through, {})

    def _blocks(self, thread: Scanned, verdict: ThreadVerdict | None) -> bool:
        """True if the rehearsal has found a block of its own that is not accepted."""
        faults = verdict.faults if verdict else []
        found = zip(faults, self._tally.reasons(faults, thread.graph), strict=True)
        return any(
            fault.verdict == "violated" and pass_of(fault) == "rehearsal" and not reason.accepted
            for fault, reason in found
        )

    @contextlib.contextmanager
    def _copied(self, batch: list[Scanned]) -> Iterator[list[CopiedThread]]:
        try:
            hosts = self._idle.get_nowait()
        except queue.Empty:
            hosts = CopyHosts(self._shared)
        try:
            ids = [thread.thread_id for thread in batch]
            finished = [thread.thread_id for thread in batch if thread.is_finished]
            absent = self._absent(lambda access: ExportThreads(access, ids, finished, str(hosts.folder)))
            yield [
                self._copy(thread, hosts.folder / str(number), hosts)
                for number, thread in enumerate(batch)
                if thread.thread_id not in absent
            ]
        finally:
            self._idle.put(hosts)

    def _copy(self, thread: Scanned, file: Path, hosts: CopyHosts) -> CopiedThread:
        @functools.cache
        def past() -> Path | None:
            whole = file.with_name("past")
            return None if self._absent(lambda access: ExportPast(access, str(file), str(whole))) else whole

        graph, guessed = self._graphs[thread.kind[0]], self._guessed_for(thread)
        ways = [way.saying(guessed.old, guessed.new) for way in self._ways] if guessed else self._ways
        # Where approvals are guessed the app is held strictly anyway, so a model costs no second try.
        needs = Workarounds(self._guesses, model=self._guesses and graph.versions["new"].app.automatic_model)
        return CopiedThread(thread, file, past, graph, hosts, ways, dict.fromkeys(graph.versions, needs))

    def _guessed_for(self, thread: Scanned) -> GuessedAnswers | None:
        """A kind that came too late for the sample takes the answers of another at its place."""
        at_its_place = (guessed for kind, guessed in self._plain.items() if kind[:3] == thread.kind[:3])
        return self._plain.get(thread.kind) or next(at_its_place, None)

    def _unrehearsed(self, thread: Scanned, was_tried: bool, harmed: set[ThreadKind]) -> list[Fault]:
        if self._tally.status(thread.faults, thread.graph) == "blocked":
            return thread.faults
        if was_tried and self._facts.may_have_changed:
            self._unproven += 1
            return [*thread.faults, UNPLAYED]
        return [*thread.faults, _ALIKE] if thread.kind in harmed else thread.faults

    def _counted(self, thread: Scanned, verdict: ThreadVerdict) -> list[Fault]:
        status = self._tally.status(verdict.faults, thread.graph)
        if status == "unproven":
            self._unproven += 1
        elif verdict.got_through:
            self._passable.update([] if thread.is_jammed else [thread.kind[:3]])
        elif status != "blocked":
            self._stuck[thread.kind[:3]] += 1
        return verdict.faults

    def _absent(self, request: Callable[[DatabaseAccess], Operation[Exported]]) -> list[str]:
        return self._reader.read(self._new.database, request).absent


def _until(pages: Iterator[list[Scanned]], threads: int) -> Iterator[list[Scanned]]:
    for page in pages:
        yield page
        if (threads := threads - len(page)) <= 0:
            return
