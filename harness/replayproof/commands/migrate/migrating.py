"""One migration from its options to its folder. It is an audit whose rehearsal moves each copy first."""

import collections
import dataclasses
import datetime
import json
import secrets
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import asdict, replace

from replayproof.apps import loading
from replayproof.apps.code_versions import AuditedGraph, CodeVersion
from replayproof.apps.database_reader import DatabaseReader
from replayproof.apps.options import AppOptions
from replayproof.apps.workarounds import with_options
from replayproof.commands.audit.auditing import Auditor, started_run
from replayproof.commands.audit.changes import SourceFacts
from replayproof.commands.audit.deploy import Deploy, deploy_of
from replayproof.commands.audit.lists import ThreadLists, save_lines
from replayproof.commands.audit.rehearsal import Rehearsal
from replayproof.commands.audit.results import Audit, save_threads, saved_threads
from replayproof.commands.migrate.mapping import MappingFile
from replayproof.commands.migrate.movers import Movers
from replayproof.commands.migrate.proofs import MoveDecision, Proofs
from replayproof.commands.migrate.source import MigrationSource
from replayproof.errors import InputError
from replayproof.judging.checkers.deploys.moves import judge_aftermath
from replayproof.judging.checkers.deploys.scanned import Scanned
from replayproof.model.audit import Summary
from replayproof.model.migration import (
    FATES,
    MIGRATION_FILE,
    MIGRATION_SCHEMA,
    QUESTIONS_FILE,
    MigratedThread,
    MigrationSummary,
    ThreadFate,
)
from replayproof.model.verdicts import Judgement, Verdict
from replayproof.receipts import RunFolder, open_run
from replayproof.report.audit import migration_page
from replayproof.runner import Options, Workbench
from replayproof.wire.messages import pack, unpack
from replayproof.wire.migrations import MoveMark

_CASES = {
    "scan": (
        "moved_threads_suit_the_new_code",
        "Each thread that needs it can be moved, and taken up as it is then.",
    ),
    "rehearsal": (
        "moved_threads_go_on_as_before",
        "A moved copy of each thread makes under the new code the calls that the thread makes under the old.",
    ),
}
_ONE_PAGE = 500


@dataclasses.dataclass(frozen=True)
class Migration(Audit):
    summary: MigrationSummary

    def threads(self) -> Iterator[MigratedThread]:
        return saved_threads(open_run(self.path), MigratedThread)

    def headline(self) -> tuple[Verdict, str]:
        return migration_page.headline(self.summary)


def migrate(
    graph: str,
    given: AppOptions | None = None,
    *,
    mapping: str | Path | None = None,
    undo: str | Path | None = None,
    apply: bool = False,
    config: str | Path | None = None,
    out: str | Path | None = None,
    options: Options | None = None,
    arguments: Sequence[str] = (),
) -> Migration:
    """Takes `audit`'s arguments, and a `mapping` or the run to `undo`. It writes only with `apply`."""
    given = given or AppOptions()
    if bool(mapping) == bool(undo):
        raise InputError(
            "Give either --mapping FILE or --undo RUN. `audit --write-mapping FILE` suggests a mapping."
        )
    if given.sample:
        raise InputError(
            "migrate proves every thread that it moves. Leave out --sample, or pick some with --thread."
        )
    entries = MappingFile.read(Path(mapping)) if mapping else MappingFile()
    undone = _run_id(undo) if undo else ""
    with deploy_of(graph, given, config, True, options or Options()) as deploy:
        new, old = deploy.first_pair
        if not old:
            raise InputError(
                "migrate holds each thread against the code that runs today. Name that with --old."
            )
        loading.require_langgraph((old if undo else new).lock, "1.0", "migrate needs 1.0 or later.")
        now = datetime.datetime.now(datetime.UTC).isoformat()
        mark = MoveMark(secrets.token_hex(32), now, "", "", entries.digest(new.app.project.root), undone)
        graphs = [_backwards(old) for _, old in deploy.graphs if old] if undo else deploy.graphs
        # The options file may ask an audit for a sample.
        graphs = [AuditedGraph(_with(new, sample=None), old) for new, old in graphs]
        with started_run(deploy, out, "migrate", writes=apply) as (bench, reader, folder):
            reader.without_run = undone
            migrator = _Migrator(
                bench, reader, dataclasses.replace(deploy, graphs=graphs), entries, mark, apply
            )
            migrator.record(folder, arguments)
    run = open_run(folder.path)
    summary = run.conclusion(MIGRATION_FILE, MigrationSummary, MIGRATION_SCHEMA)
    return Migration(folder.path, summary, migration_page.render(run, folder.path))


def _run_id(path: str | Path) -> str:
    """A run that was killed has saved only its manifest."""
    run = open_run(path)
    if run.manifest.kind != "migrate":
        raise InputError(f"--undo: {path} is a run of `{run.manifest.kind}`. Name that of `migrate --apply`.")
    if MIGRATION_FILE in run.manifest.files:
        summary = run.conclusion(MIGRATION_FILE, MigrationSummary, MIGRATION_SCHEMA)
        if summary.undoes:
            raise InputError(f"--undo: {path} is itself an undo. To move its threads again, give --mapping.")
        if not summary.applied:
            raise InputError(f"--undo: {path} was run without --apply, so it moved nothing.")
    return run.manifest.plan


def _backwards(old: CodeVersion) -> AuditedGraph:
    """An undo moves each thread, as it was before, from the old code to the old code."""
    given, old = old.app.settings.options, _with(old, finished=True)
    if given.old_answers or given.old_rejections:
        answers = {"answers": given.old_answers or given.answers, "rejections": given.old_rejections}
        old = _with(old, **answers, old_answers=[], old_rejections=[])
    return AuditedGraph(dataclasses.replace(old, label="new"), old)


def _with(version: CodeVersion, **options: object) -> CodeVersion:
    return dataclasses.replace(version, app=with_options(version.app, **options))


class _Migrator(Auditor):
    _kind, _cases = "migrate", _CASES

    def __init__(
        self,
        bench: Workbench,
        reader: DatabaseReader,
        deploy: Deploy,
        mapping: MappingFile,
        mark: MoveMark,
        applies: bool,
    ) -> None:
        super().__init__(bench, reader, deploy, True, None)
        self._mapping, self._mark, self._applies = mapping, mark, applies
        self._hashes.update({"(mapping)": mark.mapping} if mark.mapping else {})
        self._fates: ThreadLists[str] = ThreadLists(bench.scratch, str)
        self._questions = bench.scratch / QUESTIONS_FILE
        self._counts: collections.Counter[str] = collections.Counter()

    def record(self, folder: RunFolder, arguments: Sequence[str], mapping: Path | None = None) -> Summary:
        progress = self._bench.options.progress
        with self._scanners as scanners:
            self._source = MigrationSource(scanners, self._movers(), self._reader, self._new)
            self._scan.run(self._source, self._options.threads, progress)
            if self._applies:
                progress(f"note: {migration_page.STOP_FIRST} This run is saved as {folder.path}.")
            return self._recorded(folder, arguments)

    def _movers(self) -> Movers:
        """Anew after the scan, which replaces a scanner that a thread has stalled."""
        return Movers(self._scanners, self._deploy.graphs, self._namings(), self._mapping, self._mark)

    def _plan(self) -> str:
        """It is in the manifest before any thread is moved, and in each move's mark."""
        return self._mark.run

    def _save_threads(self, folder: RunFolder, facts: SourceFacts) -> Rehearsal:
        """Threads are counted only once all are moved, so that what the old code did meanwhile is seen."""
        graphs, store = self._scanners.as_loaded(), self._deploy.store
        of_a_rehearsal = self._bench, self._reader, graphs, self._scan, store, facts, self._tally
        proofs = Proofs(*of_a_rehearsal, source=self._source, movers=self._movers(), applies=self._applies)
        with (self._bench.scratch / "decisions").open("w+b") as spool:
            with proofs:
                for page in proofs.decisions():
                    spool.writelines(
                        pack({"page": page[at : at + _ONE_PAGE]}) for at in range(0, len(page), _ONE_PAGE)
                    )
            spool.seek(0)
            self._questions.touch()
            for line in spool:
                self._save_decisions(
                    folder, [(Scanned(*thread), MoveDecision(*own)) for thread, own in unpack(line)["page"]]
                )
        for lists in (self._tally.lists, self._fates, self._scan.apart):
            lists.save(folder)
        save_lines(folder, self._questions, QUESTIONS_FILE)
        return proofs

    def _save_decisions(self, folder: RunFolder, page: list[tuple[Scanned, MoveDecision]]) -> None:
        standings = self._source.standings([thread.thread_id for thread, own in page if own.fate == "moved"])
        threads = []
        for scanned, (fate, faults, rehearsed, questions) in page:
            if (standing := standings.get(scanned.thread_id)) and (aftermath := judge_aftermath(standing)):
                fate, faults = "overtaken", [*aftermath, *faults]
            thread = self._tally.add(scanned, faults, rehearsed=rehearsed, is_unproven=False)
            if thread.status in ("blocked", "unproven") and fate != "overtaken":
                fate = "refused"
            threads.append(MigratedThread(**asdict(thread), outcome=fate, questions=dict(questions)))
            self._fates.add(fate, thread.thread_id)
            self._counts.update(rehearsed=int(rehearsed), questions=len(questions))
        with self._questions.open("a", encoding="utf-8") as file:
            for saved in threads:
                pairs = (
                    {"thread_id": saved.thread_id, "old": was, "new": now}
                    for was, now in saved.questions.items()
                )
                file.writelines(f"{json.dumps(pair)}\n" for pair in pairs)
        self._pages = save_threads(folder, threads, self._pages)

    def _summary(self, folder: RunFolder, rehearsal: Rehearsal | None, facts: SourceFacts) -> Summary:
        if self._mark.undoes:  # That both versions are one is no limit of an undo.
            facts = dataclasses.replace(facts, may_have_changed=True)
        audited, groups = super()._summary(folder, rehearsal, facts), self._fates.groups()
        totals = audited.rehearsal and replace(audited.rehearsal, threads=self._counts["rehearsed"])
        fates: dict[ThreadFate, int] = {fate: groups[fate].count if fate in groups else 0 for fate in FATES}
        return MigrationSummary(
            **asdict(replace(audited, schema=MIGRATION_SCHEMA, rehearsal=totals, need_old_code=None)),
            applied=self._applies,
            undoes=self._mark.undoes or None,
            mapping=self._mapping.saved(),
            outcomes=fates,
            outcome_lists=[groups[fate] for fate in FATES if fate in groups],
            changed_questions=self._counts["questions"],
        )

    def _closing(self, summary: Summary) -> list[Judgement]:
        left = summary.counts["blocked"] + summary.counts["unproven"]
        return [Judgement("threads that are refused or overtaken", left, 0, "violated" if left else "holds")]
