"""One audit from its options to its folder."""

import contextlib
import dataclasses
import functools
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from replayproof.apps.command_line import saved_command
from replayproof.apps.database_reader import DatabaseReader
from replayproof.apps.graph_line import graph_line
from replayproof.apps.options import AppOptions
from replayproof.commands.audit.changes import SourceFacts, changed_files
from replayproof.commands.audit.deploy import Deploy, deploy_of
from replayproof.commands.audit.findings import AuditTally, GraphPlace
from replayproof.commands.audit.limits import JUDGED_ALONE, finished_left_out, not_seen
from replayproof.commands.audit.lists import numbered_lists
from replayproof.commands.audit.rehearsal import Rehearsal
from replayproof.commands.audit.results import Audit, save_threads
from replayproof.commands.audit.scanners import Scanners
from replayproof.commands.audit.scanning import Scan
from replayproof.commands.audit.suggesting import migration_arguments, suggested_mapping
from replayproof.errors import HarnessError, InputError, ReplayproofError
from replayproof.judging.checkers.deploys.scanned import Scanned
from replayproof.judging.faults import Fault
from replayproof.model.audit import LISTS_FOLDER, THREADS_FOLDER, Summary
from replayproof.model.check import HISTORIES_FOLDER
from replayproof.model.digests import canonical_digest
from replayproof.model.manifest import Shard
from replayproof.model.verdicts import Judgement
from replayproof.receipts import RunFolder, open_run
from replayproof.receipts.atomic import write_text
from replayproof.receipts.layout import CONCLUSIONS, MANIFEST, RECEIPTS
from replayproof.report.audit import page as audit_page
from replayproof.runner import Options, Recorder, Workbench
from replayproof.runner.fleet.shards import parse_shard
from replayproof.runner.scrubbing import Scrubber
from replayproof.story import Lab
from replayproof.story.backstage import Backstage
from replayproof.story.definition import Subject
from replayproof.wire.migrations import CodeNaming, CompareNames

_TO_GUESS_FROM = 3
_CASES = {
    "scan": (
        "stored_threads_suit_the_new_code",
        "The new code can take up each unfinished thread as it was stored.",
    ),
    "rehearsal": (
        "rehearsed_threads_come_to_no_harm",
        "A copy of each thread does under the new code what its reviewer was shown, and what it does under "
        "the old code or what a fresh one does.",
    ),
}


def audit(
    graph: str,
    given: AppOptions | None = None,
    *,
    rehearse: bool = True,
    config: str | Path | None = None,
    out: str | Path | None = None,
    shard: str | None = None,
    scheduler: str | None = None,
    write_mapping: str | Path | None = None,
    options: Options | None = None,
    arguments: Sequence[str] = (),
) -> Audit:
    """`given` holds `db`, `old` and the app's other options, on top of those in its config file.

    `write_mapping` is a new file for a suggested mapping, which `migrate` takes.
    `arguments` are those of the command line, from which the report makes its command.
    """
    given, options = given or AppOptions(), options or Options()
    if scheduler:
        from replayproof.commands.audit.cluster import audit_on_cluster

        if shard:
            raise InputError("--scheduler makes shards of its own. Leave out --shard.")
        if write_mapping:
            raise InputError("--write-mapping needs an audit on this machine. Leave out --scheduler.")
        return audit_on_cluster(
            scheduler,
            functools.partial(audit, arguments=arguments),
            graph,
            given,
            rehearse,
            config,
            out,
            options,
        )
    part = parse_shard(shard) if shard else None
    if write_mapping and os.path.lexists(write_mapping):
        raise InputError(
            f"--write-mapping: {write_mapping} exists, and may hold your edits. Name a new file."
        )
    with deploy_of(graph, given, config, rehearse, options) as deploy:
        if write_mapping and not deploy.first_pair.old:
            raise InputError(
                "--write-mapping compares two versions. Name the one that runs today with --old."
            )
        with started_run(deploy, out, "audit") as (bench, reader, folder):
            auditor = Auditor(bench, reader, deploy, rehearse, part)
            summary = auditor.record(folder, arguments, Path(write_mapping) if write_mapping else None)
    return Audit(folder.path, summary, audit_page.render(open_run(folder.path), folder.path))


@contextlib.contextmanager
def started_run(
    deploy: Deploy, out: str | Path | None, kind: str, *, writes: bool = False
) -> Iterator[tuple[Workbench, DatabaseReader, RunFolder]]:
    """A run that fails leaves no folder, unless it `writes` to the database and may have begun to."""
    folder, new = RunFolder.create(Path(out) if out else None, kind), deploy.first_pair.new
    try:
        with (
            Workbench(deploy.options, [side.lock for side in deploy.first_pair if side]) as bench,
            bench.lab(Subject(bench.scratch), new.lock.name) as lab,
        ):
            reader = DatabaseReader(lab, deploy.settings)
            for database in filter(None, (new.database, deploy.store)):
                reader.open(database)
            yield bench, reader, folder
            lab.abandon()  # It has nothing to save.
    except (ReplayproofError, KeyboardInterrupt) as error:
        if writes and (folder.path / MANIFEST).exists():
            deploy.options.progress(
                "note: each thread is either moved or as it was. Run the command again to go on, or take "
                f"the moved ones back with --undo {folder.path}."
            )
        else:
            _discard(folder)
            if out is None:
                folder.path.rmdir()
        if isinstance(error, ReplayproofError):
            raise error.reworded(Scrubber({}, deploy.options.secrets).text) from None
        raise


class Auditor:
    _kind, _cases = "audit", _CASES

    def __init__(
        self, bench: Workbench, reader: DatabaseReader, deploy: Deploy, rehearse: bool, shard: Shard | None
    ) -> None:
        self._bench, self._deploy, self._rehearse, self._shard = bench, deploy, rehearse, shard
        self._reader = reader
        self._new, self._old = deploy.first_pair
        self._options = self._new.app.settings.options
        self._scanners = Scanners(
            bench,
            reader,
            deploy.graphs,
            finished=self._options.finished,
            is_whole=deploy.is_whole,
            rehearse=rehearse,
        )
        sample = (self._options.sample or _TO_GUESS_FROM) if rehearse else 0
        self._scan = Scan(self._new.database, bench.scratch, sample, shard)
        self._hashes = self._scanners.hashes
        self._scrubber = Scrubber({}, bench.options.secrets)
        self._tally = AuditTally(bench.scratch, _places(deploy), self._options.accept, self._scrubber.text)
        self._kept = numbered_lists(bench.scratch, "kept-node")
        self._pages = self._need_old_code = self._unproven = 0

    def record(self, folder: RunFolder, arguments: Sequence[str], mapping: Path | None = None) -> Summary:
        with self._scanners as scanners:
            self._scan.run(scanners, self._options.threads, self._bench.options.progress)
            namings = self._namings() if mapping else {}
        summary = self._recorded(folder, arguments)
        if mapping:
            write_text(mapping, suggested_mapping(list(namings.values()), self._tally.faults()))
        return summary

    def _namings(self) -> dict[int, CodeNaming]:
        """By place, for each graph that has old code."""
        places = (place for place, graph in enumerate(self._deploy.graphs) if graph.old)
        return {place: self._scanners.process(place).request(CompareNames()) for place in places}

    def _recorded(self, folder: RunFolder, arguments: Sequence[str]) -> Summary:
        """Rehearses what has been scanned, and saves the run."""
        facts, interrupted = self._scanners.facts(), True
        with Recorder(
            folder, self._bench, [], kind=self._kind, shard=self._shard, plan=self._plan(), render=False
        ) as recorder:
            rehearsal = self._save_threads(folder, facts)
            summary = self._with_commands(self._summary(folder, rehearsal, facts), arguments)
            self._keep(recorder, "scan", None if rehearsal else summary)
            if rehearsal:
                self._keep(recorder, "rehearsal", summary)
            recorder.not_tested += summary.not_seen
            folder.add_file(CONCLUSIONS[self._kind], msgspec.json.format(msgspec.json.encode(summary)))
            interrupted = False
        if interrupted:
            raise KeyboardInterrupt
        return summary

    def _with_commands(self, summary: Summary, arguments: Sequence[str]) -> Summary:
        saved = functools.partial(saved_command, scrub=self._scrubber, show_values=self._options.show_values)
        moving = migration_arguments(arguments, summary, "mapping.toml") if self._kind == "audit" else []
        again = [word for word in arguments if not word.startswith("--write-mapping=")]
        return msgspec.structs.replace(summary, command=saved(again), migration_command=saved(moving))

    def _plan(self) -> str:
        """What the shards of one audit have in common."""
        given, pins = self._options, [lock.pins for lock in self._bench.locks.values()]
        how = [self._rehearse, given.finished, given.sample, given.threads, self._new.database.name]
        how += sorted(given.accept)
        return canonical_digest([self._hashes, pins, how, repr([given.old_answers, given.old_rejections])])

    def _keep(self, recorder: Recorder, of_pass: str, summary: Summary | None) -> None:
        """Saves the receipt of a pass. The last is given the `summary`."""

        def story(lab: Lab, **_: str) -> None:
            for judgement in (*self._tally.judgements(of_pass), *(self._closing(summary) if summary else ())):
                Backstage(lab).record(judgement)

        case = self._new.case(*self._cases[of_pass], story, self._hashes)
        if shard := self._shard:
            case = dataclasses.replace(case, parameters={"shard": f"{shard.index}/{shard.total}"})
        if unusable := self._bench.prepare([case]):
            raise HarnessError(f"{unusable}: {self._bench.environments[unusable].error}")
        recorder.expect([case])
        recorder.add(self._bench.run_prepared(case))

    def _closing(self, summary: Summary) -> list[Judgement]:
        return (
            [Judgement("every thread can be judged", False, True, "error")]
            if audit_page.doubts(summary)
            else []
        )

    def _save_threads(self, folder: RunFolder, facts: SourceFacts) -> Rehearsal | None:
        rehearsal = None
        if self._rehearse:
            graphs = self._scanners.as_loaded()
            store = self._deploy.store
            with Rehearsal(
                self._bench, self._reader, graphs, self._scan, store, facts, self._tally
            ) as rehearsal:
                for page in rehearsal.pages():
                    self._save_page(folder, page, facts)
        else:
            for scanned in filter(None, self._scan.pages()):
                self._save_page(folder, [(thread, thread.faults, False) for thread in scanned], facts)
        for lists in (self._tally.lists, self._kept, self._scan.apart):
            lists.save(folder)
        return rehearsal

    def _save_page(
        self, folder: RunFolder, page: list[tuple[Scanned, list[Fault], bool]], facts: SourceFacts
    ) -> None:
        threads = []
        for scanned, faults, rehearsed in page:
            is_unproven = facts.may_have_changed and bool(scanned.graph) and not rehearsed
            threads.append(
                thread := self._tally.add(scanned, faults, rehearsed=rehearsed, is_unproven=is_unproven)
            )
            self._unproven += is_unproven and thread.status != "blocked"
            is_harmed = thread.status == "blocked" and thread.state != "unreadable"
            self._need_old_code += is_harmed or bool(scanned.needs)
            for node in scanned.needs:
                name = f"{scanned.graph} {node}" if len(self._deploy.graphs) > 1 else node
                self._kept.add(name, thread.thread_id)
        self._pages = save_threads(folder, threads, self._pages)

    def _summary(self, folder: RunFolder, rehearsal: Rehearsal | None, facts: SourceFacts) -> Summary:
        graphs, is_sampled = self._deploy.graphs, bool(rehearsal and self._options.sample)
        limits = not_seen(
            has_old=self._old is not None,
            old_is_new=not facts.may_have_changed,
            rehearsed=rehearsal is not None,
            sampled=is_sampled,
            inspects_classes=self._scanners.inspects_classes,
            lacks_statuses=self._scanners.lacks_statuses,
            refused=self._scanners.refused,
            left_out=self._scan.left_out * is_sampled,
        )
        notes = [*self._scanners.factory_notes(), *(rehearsal.notes() if rehearsal else ())]
        notes += self._new.app.project.left_out()
        notes += [JUDGED_ALONE] if "new" in self._scan.authors else []
        causes, findings = self._tally.conclusions()
        return Summary(
            graph=", ".join(new.app.project.name for new, _ in graphs),
            old=", ".join(old.app.project.name for _, old in graphs if old) or None,
            database=self._new.database.name,
            counts=self._tally.counts,
            finished=self._scan.finished,
            finished_judged=self._options.finished,
            apart=list(self._scan.apart.groups().values()),
            kept_nodes=list(self._kept.groups().values()),
            need_old_code=self._need_old_code,
            unproven=self._unproven,
            changed_variables=facts.changed_variables,
            folders={
                side.label: side.app.project.root.name
                for side in (self._old, self._new)
                if side and self._old
            },
            changed_files=changed_files(self._hashes) if self._old else [],
            causes=causes,
            findings=[
                rehearsal.histories.saved(folder, finding) if rehearsal else finding for finding in findings
            ],
            unmatched_acceptances=[
                accepted for accepted in self._options.accept if accepted not in self._tally.matched
            ],
            rehearsal=rehearsal.totals() if rehearsal else None,
            not_seen=[
                *map(self._scrubber.text, notes),
                *finished_left_out(0 if self._options.finished else self._scan.finished),
                *map(self._scrubber.text, limits),
            ],
            shard=f"{self._shard.index}/{self._shard.total}" if self._shard else None,
        )


def _discard(folder: RunFolder) -> None:
    """Half an audit is no evidence, and would stand in the way of the next."""
    for name in (*folder.files, MANIFEST):
        (folder.path / name).unlink(missing_ok=True)
    for name in (RECEIPTS, "locks", THREADS_FOLDER, LISTS_FOLDER, HISTORIES_FOLDER):
        shutil.rmtree(folder.path / name, ignore_errors=True)


def _places(deploy: Deploy) -> dict[str | None, GraphPlace]:
    projects = [new.app.project for new, _ in deploy.graphs]
    places: dict[str | None, GraphPlace] = {
        project.name: GraphPlace(project.target.rpartition("/")[2], graph_line(project))
        for project in projects
    }
    config = projects[0].config
    return places | {None: GraphPlace("", config.name if config else graph_line(projects[0]))}
