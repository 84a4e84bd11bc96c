"""Rehearses scanned threads on all cores, a batch at a time, so that memory stays flat."""

import collections
import contextlib
import dataclasses
import functools
import itertools
import json
import queue
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import replace

from replayproof.apps.answers import as_answer
from replayproof.apps.database import Database
from replayproof.apps.database_reader import DatabaseReader
from replayproof.commands.audit.changes import SourceFacts
from replayproof.commands.audit.limits import NEVER_FIRED
from replayproof.commands.audit.scanning import Kind, Scan, Scanned
from replayproof.commands.audit.sides import EVERY_TOOL, AuditedGraph
from replayproof.commands.audit.takes import CopiedThread, Staging
from replayproof.commands.audit.verdicts import PlainYes, ThreadVerdict, guess_plain_yes, rehearse
from replayproof.commands.audit.ways import Way, ways_of
from replayproof.commands.audit.workers import SharedResources, Workarounds, WorkerPool
from replayproof.errors import InputError
from replayproof.judging.checkers.deploys.harms import CompareRules
from replayproof.judging.differences import Generated
from replayproof.model.audit import Reason, Rehearsed, Thread, status_of
from replayproof.runner import Workbench
from replayproof.runner.meter import Meter
from replayproof.runner.pool import DaemonPool
from replayproof.runner.scrubbing import Scrubber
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
_ALIKE = Reason("rehearsal-alike", "a thread of the same kind is blocked in rehearsal", "warning")
_UNPLAYED = Reason(
    "rehearsal-inconclusive",
    "the thread has no stored input to send again, or no readable rows",
    "unproven",
    "unplayed",
)


class Rehearsal:
    def __init__(
        self,
        bench: Workbench,
        reader: DatabaseReader,
        graphs: list[AuditedGraph],
        scan: Scan,
        store: Database | None,
        facts: SourceFacts,
    ) -> None:
        self._bench, self._reader, self._scan, self._store = bench, reader, scan, store
        self._new = graphs[0].new
        self._options = given = self._new.app.settings.options
        known = [given.then, given.configurable, self._new.app.settings.stubs, given.context or None]
        known += [as_answer(each).value for each in (*given.answers, *given.rejections, *given.old_answers)]
        spelled = None if given.show_values else facts.words
        generated = Generated(ignore=tuple(given.ignore), spelled=spelled).knowing(msgspec.to_builtins(known))
        gated = frozenset(effect.name for effect in self._new.app.settings.effects if not effect.ungated)
        rules = CompareRules(generated, given.show_values, bool(given.effects), gated, facts.words)
        self._may_have_changed = facts.may_have_changed
        self._stagings = {
            graph.new.app.project.name: Staging(
                {side.label: side.for_rehearsal() for side in graph if side}, rules, facts.masked_variables
            )
            for graph in graphs
        }
        self._guesses = not given.answers and bool(scan.states & {"waiting", "finished"})
        self._ways = ways_of(given, guesses_approvals=self._guesses)
        self._plain: dict[Kind, PlainYes] = {}
        self._pool = DaemonPool(bench.options.job_count)
        self._idle: queue.LifoQueue[WorkerPool] = queue.LifoQueue()
        self._meter = Meter(bench.options.progress, "threads rehearsed")
        self._due: int | None = None
        self._scrubber = Scrubber({}, list(bench.options.secrets))
        self._rehearsed = self._unplayable = self._unproven = self.blocked = 0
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
        self._shared = SharedResources(
            bench, None if lacks_store else store, tables if has_tables else None, self._guesses
        )
        return self

    def __exit__(self, *_: object) -> None:
        with self._meter:
            self._pool.stop()
            # After an error, one that is still at work ends with the workbench.
            while not self._idle.empty():
                self._idle.get().close()

    def pages(self) -> Iterator[list[tuple[Scanned, Thread]]]:
        """The scan's pages, each thread with its verdict."""
        sample = list(filter(self._is_playable, self._scan.sample()))
        if self._guesses:
            self._guess(sample)
        if self._options.sample:
            self._due = len(sample)
        else:
            self._due = sum(sum(map(self._is_playable, page)) for page in self._scan.pages())
        self._meter.show(0, self._due)
        pages, harmed = self._scan.pages(), set[Kind]()
        if self._options.sample:
            verdicts = self._play(sample)
            harmed = {each.kind for each in sample if _blocks(verdicts.get(each.thread_id))}
        ahead = _BATCH * _BATCHES_AHEAD * self._bench.options.job_count
        while page := list(itertools.chain.from_iterable(_until(pages, ahead))):
            if not self._options.sample:
                verdicts = self._play(list(filter(self._is_playable, page)))
            yield [(each, self._thread(each, verdicts, harmed)) for each in page]

    def totals(self) -> Rehearsed:
        """Threads that the old code fails on are at fault themselves only if their like get through."""
        stuck = sum(count for place, count in self._stuck.items() if place not in self._passable)
        answers = len(self._options.answers) + len(self._options.rejections)
        kinds = len({each.kind for each in self._scan.sample()})
        return Rehearsed(
            self._rehearsed, kinds, answers, self._unproven + stuck, self._options.sample, self._guessed()
        )

    def notes(self) -> list[str]:
        stagings, settings = self._stagings.values(), self._new.app.settings
        named = [effect for effect in settings.effects if effect != EVERY_TOOL]
        notes = [
            f"{effect.name} {NEVER_FIRED}"
            for effect in named
            if not any(effect.covers(name) for each in stagings for name in each.fired)
        ]
        if not named:
            notes.append("No --effect was named, so of the calls only those of tools were compared.")
        if refused := sorted({name for each in stagings for name in each.refused}):
            notes.append(f"The app was refused {'; '.join(refused)}. What depends on that was not rehearsed.")
        if any(each.lacks_store for each in stagings):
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
        plain = sorted({json.dumps(each.new) for each in self._plain.values()})
        found = {name for each in self._stagings.values() for name in each.guessed}
        stubbed = ", ".join(sorted({name for each in self._stagings.values() for name in each.stubbed}))
        return [
            *(
                [f"the answers (--answer): by each question's form, or else {' or '.join(plain)}"]
                if plain
                else []
            ),
            *(
                ["the rejections (--reject)"]
                if "waiting" in self._scan.states and not self._options.rejections
                else []
            ),
            *(["the model's replies (--replies), which call no tool"] if "model" in found else []),
            *(["the runtime context (--context)"] if "context" in found else []),
            *([f"stubs (--stub) for what fails under the old code: {stubbed}"] if stubbed else []),
        ]

    def _is_playable(self, thread: Scanned) -> bool:
        return thread.state != "unreadable" and thread.graph in self._stagings

    def _guess(self, sample: list[Scanned]) -> None:
        """One thread of each kind tells its plain yes, or a few if the first is no help."""
        kinds: dict[Kind, list[Scanned]] = {}
        for thread in sample:
            kinds.setdefault(thread.kind, []).append(thread)

        def guess(threads: list[Scanned]) -> tuple[Kind, PlainYes]:
            found = PlainYes()
            with self._copied(threads[:3]) as copies:
                for copy in copies:
                    if (found := guess_plain_yes(copy)).is_proven:
                        break
            return threads[0].kind, found

        with Meter(self._bench.options.progress, "kinds of question tried") as meter:
            self._plain = dict(meter.over(self._pool.map(guess, kinds.values()), len(kinds)))

    def _play(self, threads: list[Scanned]) -> dict[str, ThreadVerdict | None]:
        def play(batch: list[Scanned]) -> dict[str, ThreadVerdict | None]:
            with self._copied(batch) as copies:
                found = {each.scanned.thread_id: rehearse(each) for each in copies}
            if any(each and each.reasons for each in found.values()):
                self._bench.require_room()
            return {each.thread_id: found.get(each.thread_id) for each in batch}

        verdicts: dict[str, ThreadVerdict | None] = {}
        threads = sorted(threads, key=lambda each: each.graph or "")
        for found in self._pool.map(
            play, (threads[at : at + _BATCH] for at in range(0, len(threads), _BATCH))
        ):
            verdicts |= found
            self._unplayable += sum(each is None for each in found.values())
            self._rehearsed += sum(each is not None for each in found.values())
            self._meter.show(self._rehearsed + self._unplayable, self._due)
        return verdicts

    @contextlib.contextmanager
    def _copied(self, batch: list[Scanned]) -> Iterator[list[CopiedThread]]:
        try:
            workers = self._idle.get_nowait()
        except queue.Empty:
            workers = WorkerPool(self._shared, Path(tempfile.mkdtemp(dir=self._bench.scratch)))
        try:
            ids, finished = (
                [each.thread_id for each in batch],
                [each.thread_id for each in batch if each.is_finished],
            )
            absent = self._absent(lambda access: ExportThreads(access, ids, finished, str(workers.folder)))
            yield [
                self._copy(each, workers.folder / str(number), workers)
                for number, each in enumerate(batch)
                if each.thread_id not in absent
            ]
        finally:
            self._idle.put(workers)

    def _copy(self, thread: Scanned, file: Path, workers: WorkerPool) -> CopiedThread:
        @functools.cache
        def past() -> Path | None:
            whole = file.with_name("past")
            return None if self._absent(lambda access: ExportPast(access, str(file), str(whole))) else whole

        staging = self._stagings[thread.graph or ""]
        # Where approvals are guessed the app is held strictly anyway, so a model costs no second try.
        workarounds = Workarounds(model=self._guesses and staging.sides["new"].app.automatic_model)
        return CopiedThread(thread, file, past, staging, workers, self._ways_for(thread), workarounds)

    def _ways_for(self, thread: Scanned) -> list[Way]:
        plain = self._plain_for(thread)
        return [way.saying(plain.old, plain.new) for way in self._ways] if plain else self._ways

    def _plain_for(self, thread: Scanned) -> PlainYes | None:
        """A kind that came too late for the sample takes the yes of another at its place."""
        at_its_place = (each for kind, each in self._plain.items() if kind[:3] == thread.kind[:3])
        return self._plain.get(thread.kind) or next(at_its_place, None)

    def _thread(
        self, scanned: Scanned, verdicts: dict[str, ThreadVerdict | None], harmed: set[Kind]
    ) -> Thread:
        if (verdict := verdicts.get(scanned.thread_id)) is None:
            is_blocked = scanned.as_thread([]).status == "blocked"
            if scanned.thread_id in verdicts and self._may_have_changed and not is_blocked:
                self._unproven += 1
                return scanned.as_thread([_UNPLAYED])
            return scanned.as_thread([_ALIKE] if scanned.kind in harmed and not is_blocked else [])
        reasons = [replace(each, values=self._scrubber.text(each.values)) for each in verdict.reasons]
        plain = self._plain_for(scanned)
        if plain and plain.old is not plain.new:
            detail = (
                f"a yes is {json.dumps(plain.old)} to the old code, and {json.dumps(plain.new)} to the new"
            )
            reasons = [*reasons, Reason("rehearsal-answer-format", detail, "warning")]
        if plain and plain.unreached and self._may_have_changed and not _blocks(verdict):
            nodes = ", ".join(f'"{node}"' for node in plain.unreached)
            detail = f"no guessed answer decides anything, or leads to {nodes}"
            reasons = [*reasons, Reason("rehearsal-inconclusive", detail, "unproven", "unguessed")]
        thread = (scanned.without_doubts() if verdict.got_through else scanned).as_thread(
            reasons, rehearsed=True
        )
        self.blocked += _blocks(verdict)
        if thread.status == "unproven":
            self._unproven += 1
        elif verdict.got_through:
            self._passable.update([] if scanned.is_jammed else [scanned.kind[:3]])
        elif thread.status != "blocked":
            self._stuck[scanned.kind[:3]] += 1
        return thread

    def _absent(self, request: Callable[[DatabaseAccess], Operation[Exported]]) -> list[str]:
        return self._reader.read(self._new.database, request).absent


def _blocks(verdict: ThreadVerdict | None) -> bool:
    return verdict is not None and status_of(verdict.reasons) == "blocked"


def _until(pages: Iterator[list[Scanned]], threads: int) -> Iterator[list[Scanned]]:
    for page in pages:
        yield page
        if (threads := threads - len(page)) <= 0:
            return
