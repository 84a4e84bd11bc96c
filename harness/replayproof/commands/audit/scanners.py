"""One scanning process for each graph. Each thread goes to its own graph's, and one that stalls is passed."""

import contextlib
import dataclasses
import functools
import json
from typing import Self

from replayproof.apps import loading
from replayproof.apps.code_versions import AuditedGraph, CodeVersion
from replayproof.apps.database_reader import DatabaseReader
from replayproof.commands.audit.changes import SourceFacts, facts_of
from replayproof.errors import HarnessError
from replayproof.judging.checkers.deploys.references import any_blocks
from replayproof.judging.checkers.deploys.scanned import Scanned, unpacked
from replayproof.judging.checkers.deploys.served import with_its_status
from replayproof.judging.faults import Fault
from replayproof.model.digests import canonical_digest, sha256
from replayproof.processes import OperationFailed, ProcessFailure
from replayproof.runner import Workbench
from replayproof.story import Lab, Process
from replayproof.story.definition import Subject
from replayproof.textfiles import read_bytes
from replayproof.wire.audits import (
    INCOMPLETE,
    MARKER,
    BeginScan,
    ExportPage,
    GraphParts,
    ListGraphParts,
    ListThreads,
    NameAsAegra,
    OutlineCode,
    Roster,
    ScanThreads,
)
from replayproof.wire.projects import Loaded

_MOST_STALLS = 20


class Scanners:
    def __init__(
        self,
        bench: Workbench,
        reader: DatabaseReader,
        graphs: list[AuditedGraph],
        *,
        finished: bool,
        is_whole: bool,
        rehearse: bool,
    ) -> None:
        self.hashes: dict[str, str] = {}
        """Of the project's files. Those of the old code start with `old:`."""
        self.inspects_classes = True
        self.lacks_statuses = False
        """The database is an Aegra server's, and its threads' statuses may not be read."""
        self.refused: list[str] = []
        self._bench, self._graphs, self._finished, self._is_whole = bench, graphs, finished, is_whole
        self._rehearse = rehearse
        self._reader, self._database, self._page = reader, graphs[0].new.database, str(reader.file("page"))
        # Only a single slow thread can then run into the timeout.
        self._seconds = bench.options.timeout / 4
        self._own_labs: dict[int, Lab] = {}
        self._statuses: dict[str, str] = {}
        self._labs = contextlib.ExitStack()
        self._processes: dict[int, Process] = {}
        self._begins: list[BeginScan] = []
        self._stalls = 0
        self._loaded: dict[tuple[str, str], Loaded] = {}

    def __enter__(self) -> Self:
        olds = list(map(self._outline_old, self._graphs))
        with contextlib.ExitStack() as self._labs:
            parts = []
            for place, (new, _) in enumerate(self._graphs):
                process = self._start(place)
                self.hashes |= self._hashes_of(new, process)
                parts.append(process.request(ListGraphParts()))
            roster = self._roster(parts, [old for _, old in olds])
            serializer = self._graphs[0].new.app.settings.options.serializer
            for place, (old, _) in enumerate(olds):
                name = self._graphs[place].new.app.project.name
                codes = self.fingerprints(place)
                begin = BeginScan(old, serializer, roster, place, name, self._finished, self._rehearse, codes)
                self._begins.append(begin)
                self.inspects_classes &= self.process(place).request(begin)
            self._labs = self._labs.pop_all()
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        with self._labs:
            if kind is None:
                apps = {place: self._graphs[place].new.app for place in self._processes}
                refused = {refusal for app in apps.values() for refusal in app.refused_at_import}
                refused.update(*(app.refused(self._processes[place]) for place, app in apps.items()))
                self.refused = sorted(map(str, refused))

    def process(self, place: int) -> Process:
        return self._processes[place]

    def lab(self, place: int) -> Lab:
        return self._own_labs[place]

    def fingerprints(self, place: int) -> dict[str, str]:
        """Of the files that each version imports, wherever they lie."""

        def of(side: CodeVersion) -> str:
            loaded = self._loaded[side.label, side.app.project.name]
            files = sorted(sha256(read_bytes(file)) for file in loaded.files)
            return canonical_digest([files, sorted(loaded.keys)])[:16]

        return {side.label: of(side) for side in self._graphs[place] if side}

    def as_loaded(self) -> list[AuditedGraph]:
        """With what loading them has shown."""
        tools = sorted({tool for loaded in self._loaded.values() for tool in loaded.tools})
        # Either code may lack a tool that the other has.
        loading.refuse_mistyped_stubs(self._graphs[0].new.app, tools)

        def known(side: CodeVersion) -> CodeVersion:
            app = loading.as_loaded(side.app, self._loaded[side.label, side.app.project.name])
            return dataclasses.replace(side, app=app)

        return [AuditedGraph(known(new), old and known(old)) for new, old in self._graphs]

    def facts(self) -> SourceFacts:
        return facts_of(self._graphs, self._loaded)

    def factory_notes(self) -> list[str]:
        return [
            f"The factory of the {label} {name} fails when it is called for a run ({loaded.cannot_run}), "
            "so this is about the graph that it gives for reading."
            for (label, name), loaded in self._loaded.items()
            if loaded.cannot_run
        ]

    def ids(self, after: str | None) -> list[str]:
        return self._reader.read(self._database, lambda access: ListThreads(access, after)).threads

    def judge(self, ids: list[str]) -> list[Scanned]:
        threads = self._scanned(ids, whole=False)
        wanting = [thread.thread_id for thread in threads if thread.state == INCOMPLETE]
        again = dict(zip(wanting, self._scanned(wanting, whole=True), strict=True))
        statuses, self._statuses = self._statuses, {}
        threads = [
            with_its_status(again.get(thread.thread_id, thread), statuses.get(thread.thread_id))
            for thread in threads
        ]
        unreadable = [thread.thread_id for thread in threads if _cannot_be_decoded(thread)]
        if unreadable and self._of_the_old_code:
            before = dict(zip(unreadable, self._of_the_old_code.judge(unreadable), strict=True))
            return [_against(thread, before.get(thread.thread_id)) for thread in threads]
        return threads

    @functools.cached_property
    def _of_the_old_code(self) -> "Scanners | None":
        """It tells a thread that is damaged from one that only the new code cannot read."""
        if (old := next((old for _, old in self._graphs if old), None)) is None:
            return None
        reader = self._reader
        if self._database.packages.keys() <= old.lock.pins.keys():
            lab = self._labs.enter_context(self._bench.lab(Subject(self._bench.scratch), old.lock.name))
            self._labs.callback(lab.abandon)
            reader = DatabaseReader(lab, reader.settings)
        graphs = [AuditedGraph(old, None)]
        return self._labs.enter_context(
            Scanners(self._bench, reader, graphs, finished=self._finished, is_whole=False, rehearse=False)
        )

    def _scanned(self, ids: list[str], *, whole: bool) -> list[Scanned]:
        threads: list[Scanned] = []
        while rest := ids[len(threads) :]:
            threads += self._judge_page(self._hand_over(rest, whole))
        return threads

    def _hand_over(self, ids: list[str], whole: bool) -> list[str]:
        """Returns the first of them, which the page now holds."""
        page = self._reader.read(
            self._database, lambda access: ExportPage(access, ids, self._page, whole, self._seconds)
        )
        self._statuses |= page.statuses
        self.lacks_statuses |= bool(page.absent)
        return page.threads

    def _judge_page(self, ids: list[str]) -> list[Scanned]:
        """The first scanner tells whose each thread is, and judges its own."""
        threads = self._ask(0, ids)
        for place in range(1, len(self._graphs)):
            theirs = [index for index, thread in enumerate(threads) if place in thread.owners]
            for index, thread in zip(theirs, self._ask(place, [ids[index] for index in theirs]), strict=True):
                threads[index] = _milder(threads[index], thread)
        return threads

    def _ask(self, place: int, ids: list[str]) -> list[Scanned]:
        done: dict[str, Scanned] = {}
        while rest := [thread_id for thread_id in ids if thread_id not in done]:
            try:
                text = self.process(place).request(ScanThreads(self._page, rest, self._seconds))
            except ProcessFailure as failure:
                at = int.from_bytes((self.lab(place).dir / MARKER).read_bytes())
                if isinstance(failure, OperationFailed) or not at:
                    raise
                done[rest[at - 1]] = self._stalled(place, rest[at - 1], failure)
            else:
                done |= {thread.thread_id: thread for thread in unpacked(text.encode())}
        return [done[thread_id] for thread_id in ids]

    def _stalled(self, place: int, thread_id: str, failure: ProcessFailure) -> Scanned:
        self._stalls += 1
        quoted = json.dumps(thread_id, ensure_ascii=False)
        if self._stalls > _MOST_STALLS:
            raise HarnessError(
                f"more than {_MOST_STALLS} threads hang or crash as they load, "
                f"such as {quoted}.\n"
                "Call get_state on it to see where. --thread picks others, and --timeout waits longer."
            )
        self._bench.options.progress(f"Thread {quoted} is passed over: {failure}")
        self._start(place).request(self._begins[place])
        return Scanned(thread_id, "unreadable", [], [Fault("unreadable", "violated", how="stalls")])

    def _start(self, place: int) -> Process:
        new = self._graphs[place].new
        lab = self._labs.enter_context(self._bench.lab(new.app.subject, new.lock.name))
        self._labs.callback(lab.abandon)  # It has nothing to save, and may be stuck.
        self._processes[place], self._own_labs[place] = new.process(lab, "scanner"), lab
        # A graph that was renamed or moved has threads whose classes carry the old name.
        if (old := self._graphs[place].old) and old.graph_id:
            self._processes[place].request(NameAsAegra([old.graph_id]))
        return self._processes[place]

    def _outline_old(self, graph: AuditedGraph) -> tuple[str | None, GraphParts | None]:
        if (old := graph.old) is None:
            return None, None
        with self._bench.lab(old.app.subject, old.lock.name) as lab:
            process = old.process(lab, "old")
            self.hashes |= {f"old:{name}": digest for name, digest in self._hashes_of(old, process).items()}
            return process.request(OutlineCode()), process.request(ListGraphParts())

    def _hashes_of(self, side: CodeVersion, process: Process) -> dict[str, str]:
        loaded = self._loaded[side.label, side.app.project.name] = side.app.describe(process)
        return loading.hashes(side.app, loaded)

    def _roster(self, new: list[GraphParts], old: list[GraphParts | None]) -> Roster:
        ids = [[name for side in graph if side and (name := side.graph_id)] for graph in self._graphs]
        now = self._graphs[0].new.siblings.keys()
        before = set(next((side.siblings for _, side in self._graphs if side), ()))
        # A graph that the file does not list may be what serves any of its names.
        left_out = list(self._graphs[0].new.app.project.javascript_graphs)
        others = left_out if self._is_whole or not ids[0] else sorted(now | before)
        return Roster(ids, new, old, others, sorted(before - now), self._is_whole)


def _cannot_be_decoded(thread: Scanned) -> bool:
    return thread.state == "unreadable" and all("error" in fault.facts for fault in thread.faults)


def _against(thread: Scanned, before: Scanned | None) -> Scanned:
    """`before` is what the old code makes of a thread that the new code cannot read."""
    if before is None or before.state == "unreadable":
        return thread
    if before.state == "left-out":
        return before
    return thread._replace(faults=[dataclasses.replace(fault, how="upgrade") for fault in thread.faults])


def _milder(first: Scanned, second: Scanned) -> Scanned:
    """Of the verdicts of two graphs that a thread fits alike."""
    if first.state == "elsewhere" or second.state == INCOMPLETE:
        return second
    mild, harsh = sorted((first, second), key=lambda thread: (any_blocks(thread.faults), bool(thread.faults)))
    if any_blocks(harsh.faults) and not any_blocks(mild.faults):
        mild.faults.append(Fault("graph-uncertain", "hazard", harsh.graph or ""))
    return mild
