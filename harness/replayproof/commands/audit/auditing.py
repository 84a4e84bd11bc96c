"""One audit from its options to its folder."""

import contextlib
import dataclasses
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from replayproof.apps import loading
from replayproof.apps.launch import running
from replayproof.apps.options import AppOptions, load_settings
from replayproof.apps.project import Project, graph_names, locate
from replayproof.commands.audit.causes import Tally
from replayproof.commands.audit.database import Database, locate_database
from replayproof.commands.audit.limits import not_seen
from replayproof.commands.audit.lists import ThreadLists
from replayproof.commands.audit.rehearsal import Rehearsal, Stage
from replayproof.commands.audit.results import Audit
from replayproof.commands.audit.scanners import Scanners
from replayproof.commands.audit.scanning import Scan, Scanned, refuse_unreadable
from replayproof.commands.audit.sides import AuditedGraph, CodeVersion, lock_for
from replayproof.errors import HarnessError, InputError, ReplayproofError
from replayproof.model.audit import LISTS_FOLDER, SUMMARY_FILE, THREADS_FOLDER, Cause, Rehearsed, Summary
from replayproof.receipts import RunFolder, open_run
from replayproof.receipts.layout import MANIFEST, RECEIPTS
from replayproof.report import audit_page
from replayproof.runner import Case, Evidence, Options, Recorder, Workbench
from replayproof.story import Hazard, Lab
from replayproof.wire.audits import ExportThreads

_SAMPLE = 5
_SCAN = "The new code can take up each unfinished thread as it was stored."
_REHEARSAL = "Given the same answer, a copy of each sampled thread does the same under both codes."


def audit(
    graph: str,
    given: AppOptions | None = None,
    *,
    rehearse: bool = False,
    finished: bool = False,
    config: str | Path | None = None,
    out: str | Path | None = None,
    options: Options | None = None,
) -> Audit:
    """`given` holds `db`, `old` and the app's other options, on top of those in its config file."""
    with _sides(graph, given, config, rehearse, options or Options()) as (graphs, options):
        folder = RunFolder.create(Path(out) if out else None, "audit")
        try:
            with Workbench(options, [side.lock for side in _first_pair(graphs) if side]) as bench:
                summary = _Auditor(
                    bench, graphs, rehearse, finished, is_whole=graph_names(graph) != [graph]
                ).record(folder)
        except (ReplayproofError, KeyboardInterrupt) as error:
            _discard(folder)
            if out is None:
                folder.path.rmdir()
            if isinstance(error, ReplayproofError):
                kind = InputError if isinstance(error, InputError) else HarnessError
                raise kind(_without(options.secrets, str(error))) from None
            raise
    return Audit(folder.path, summary, audit_page.render(open_run(folder.path), folder.path))


@contextlib.contextmanager
def _sides(
    graph: str, given: AppOptions | None, config: str | Path | None, rehearse: bool, options: Options
) -> Iterator[tuple[list[AuditedGraph], Options]]:
    projects = list(map(locate, graph_names(graph)))
    project = projects[0]
    settings = load_settings(project, given, config)
    chosen = settings.options
    if not chosen.db:
        raise InputError("Name the database with --db: a SQLite file or a postgresql:// URL.")
    if rehearse and not (chosen.old or chosen.old_env):
        raise InputError("--rehearse compares with what runs today. Give --old GRAPH, --old-env ENV or both.")
    if len(chosen.envs) > 1 and given and given.envs:
        raise InputError("audit takes one --env, that of the new code. Give the old code's as --old-env.")
    database = locate_database(chosen.db)
    earlier = _old_projects(projects, chosen.old) if chosen.old else projects if chosen.old_env else []
    old_project = next(filter(None, earlier), None)
    doing = "--rehearse runs your nodes on a copy" if rehearse else "audit runs no node, but imports your app"
    options.progress(f"note: {doing}. Connections are refused unless you --allow them.")
    with running(project, settings) as app:
        options = loading.run_options(app, options)
        env = chosen.envs[-1] if chosen.envs else loading.default_env(app, options.progress)
        new, old = CodeVersion("new", app, lock_for(env, database.packages, options), database), None
        if old_project:
            # The old code gets the same options, over the variables of its own langgraph.json.
            variables = {**old_project.variables, **settings.variables}
            old_app = dataclasses.replace(
                app, project=old_project, settings=dataclasses.replace(settings, variables=variables)
            )
            old = _old_side(CodeVersion("old", old_app, new.lock, database), chosen.old_env, options)
        secrets = (*options.secrets, *database.secrets, *(old.app.secrets() if old else ()))
        graphs = [
            AuditedGraph(_serving(new, each), _serving(old, was) if old and was else None)
            for each, was in zip(projects, earlier or [None] * len(projects), strict=True)
        ]
        yield graphs, dataclasses.replace(options, secrets=secrets, keep_output=False)


def _old_projects(projects: list[Project], old: str) -> Sequence[Project | None]:
    """For each graph, the old one of the same name. A graph that is new has none."""
    found = list(map(locate, graph_names(old)))
    if len(found) == len(projects) == 1:
        return found
    by_name = {each.name.partition("#")[2]: each for each in found if "#" in each.name}
    paired = [by_name.get(each.name.partition("#")[2]) for each in projects]
    if not any(paired):
        raise InputError("--old has no graph of the same name as GRAPH.\nName one graph in each, with #name.")
    return paired


def _serving(side: CodeVersion, project: Project) -> CodeVersion:
    return dataclasses.replace(side, app=dataclasses.replace(side.app, project=project))


def _first_pair(graphs: list[AuditedGraph]) -> AuditedGraph:
    """All graphs of a side share their pins and options."""
    return next((each for each in graphs if each.old), graphs[0])


def _old_side(side: CodeVersion, env: str | None, options: Options) -> CodeVersion:
    """`side` has the new pins, and keeps them unless the old code has others of its own."""
    own = side.app.project.lock()
    if env is None and own is None:
        return side
    lock = lock_for(env or str(own), {}, options)
    if env is None and lock.pins.items() <= side.lock.pins.items():
        return side
    return dataclasses.replace(side, lock=msgspec.structs.replace(lock, name=f"{lock.name} (old)"))


class _Auditor:
    def __init__(
        self, bench: Workbench, graphs: list[AuditedGraph], rehearse: bool, finished: bool, *, is_whole: bool
    ) -> None:
        self._bench, self._graphs, self._rehearse, self._finished = bench, graphs, rehearse, finished
        self._new, self._old = _first_pair(graphs)
        self._options = self._new.app.settings.options
        self._database: Database = self._new.database
        self._scanners = Scanners(bench, graphs, finished=finished, is_whole=is_whole)
        self._scan = Scan(self._database, bench.scratch, (self._options.sample or _SAMPLE) * rehearse)
        self._hashes = self._scanners.hashes
        self._kept: ThreadLists[str] = ThreadLists(bench.scratch, lambda _: "kept-node")
        self._need_old_code = self._only_scanned = 0

    def record(self, folder: RunFolder) -> Summary:
        interrupted = True
        with Recorder(folder, self._bench, [], kind="audit", render=False) as recorder:
            _keep(recorder, *self._scanned())
            rehearsal = self._rehearsal() if self._rehearse else None
            tally = self._save_threads(folder, rehearsal)
            if rehearsal:
                _keep(recorder, *self._rehearsed(rehearsal, tally))
            summary = self._summary(tally, rehearsal)
            recorder.not_tested += summary.not_seen
            folder.add_file(SUMMARY_FILE, msgspec.json.format(msgspec.json.encode(summary)))
            interrupted = False
        if interrupted:
            raise KeyboardInterrupt
        return summary

    def _scanned(self) -> tuple[Case, Evidence]:
        with self._scanners as scanners:
            self._scan.run(scanners, self._options.threads, self._bench.options.progress)
            for place in range(len(self._graphs)):
                if sample := [thread.thread_id for thread in self._sample(place)]:
                    self._copies(place).mkdir()
                    export = ExportThreads(sample, str(self._copies(place)))
                    refuse_unreadable(self._database, scanners.process(place).request(export))

        def story(lab: Lab) -> None:
            lab.check("threads that the scan blocks", self._scan.tally.counts["blocked"], 0)
            _check_causes(lab, self._scan.tally.causes())

        return self._play(
            self._new.case("stored_threads_suit_the_new_code", story, _SCAN, hashes=self._hashes)
        )

    def _sample(self, place: int) -> list[Scanned]:
        new, old = self._graphs[place]
        return [each for each in self._scan.sample() if old and each.graph == new.app.project.name]

    def _copies(self, place: int) -> Path:
        return self._bench.scratch / f"copies-{place}"

    def _rehearsal(self) -> Rehearsal:
        parts = [
            Stage(self._bench, old, new, self._sample(place), self._copies(place)).rehearse()
            for place, (new, old) in enumerate(self._graphs)
            if old
        ]
        return Rehearsal(
            {thread: found for part in parts for thread, found in part.reasons.items()},
            {kind for part in parts for kind in part.harmed},
            Rehearsed(
                sum(part.totals.threads for part in parts),
                sum(part.totals.kinds for part in parts),
                parts[0].totals.answers,
                sum(part.totals.inconclusive for part in parts),
            ),
            list(dict.fromkeys(note for part in parts for note in part.notes)),
        )

    def _rehearsed(self, rehearsal: Rehearsal, tally: Tally) -> tuple[Case, Evidence]:
        def story(lab: Lab) -> None:
            blocked = (
                any(each.status == "blocked" for each in found) for found in rehearsal.reasons.values()
            )
            lab.check("sampled threads that the rehearsal blocks", sum(blocked), 0)
            _check_causes(lab, [cause for cause in tally.causes() if cause.code.startswith("rehearsal-")])
            if rehearsal.totals.inconclusive:
                raise HarnessError("the old code raised with every answer, so some threads were not judged")

        return self._play(
            self._new.case("sampled_threads_resume_alike", story, _REHEARSAL, hashes=self._hashes)
        )

    def _play(self, case: Case) -> tuple[Case, Evidence]:
        if unusable := self._bench.prepare([case]):
            raise HarnessError(f"{unusable}: {self._bench.environments[unusable].error}")
        return case, self._bench.run_prepared(case)

    def _save_threads(self, folder: RunFolder, rehearsal: Rehearsal | None) -> Tally:
        tally = Tally(self._bench.scratch) if rehearsal else self._scan.tally
        for number, scanned in enumerate(filter(None, self._scan.pages()), 1):
            threads = [
                each.as_thread(rehearsal.reasons_for(each), each.thread_id in rehearsal.reasons)
                if rehearsal
                else each.as_thread([])
                for each in scanned
            ]
            if rehearsal:
                tally.add(threads)
            for each, thread in zip(scanned, threads, strict=True):
                is_harmed = thread.status == "blocked" and thread.state != "unreadable"
                self._need_old_code += is_harmed or bool(each.needs)
                self._only_scanned += thread.status != "blocked" and not thread.rehearsed
                for node in each.needs:
                    self._kept.add(f"{each.graph} {node}" if len(self._graphs) > 1 else node, each.thread_id)
            folder.add_file(f"{THREADS_FOLDER}{number:06}.json", msgspec.json.encode(threads))
        for lists in (tally.lists, self._kept, self._scan.apart):
            lists.save(folder)
        return tally

    def _old_is_new(self) -> bool:
        if self._old is None or self._old.lock != self._new.lock:
            return False
        old = {
            name.removeprefix("old:"): each for name, each in self._hashes.items() if name.startswith("old:")
        }
        same_files = old == {name: each for name, each in self._hashes.items() if not name.startswith("old:")}
        return same_files and self._old.app.project.name == self._new.app.project.name

    def _summary(self, tally: Tally, rehearsal: Rehearsal | None) -> Summary:
        limits = not_seen(
            has_old=self._old is not None,
            old_is_new=self._old_is_new(),
            rehearsed=rehearsal is not None,
            inspects_classes=self._scanners.inspects_classes,
            refused=self._scanners.refused,
            left_out=self._scan.left_out,
            finished=0 if self._finished else self._scan.finished,
        )
        return Summary(
            graph=", ".join(each.new.app.project.name for each in self._graphs),
            old=", ".join(each.old.app.project.name for each in self._graphs if each.old) or None,
            database=self._database.name,
            counts=tally.counts,
            finished=self._scan.finished,
            finished_judged=self._finished,
            apart=list(self._scan.apart.groups().values()),
            kept_nodes=list(self._kept.groups().values()),
            need_old_code=self._need_old_code,
            unproven=0 if self._old_is_new() else self._only_scanned,
            causes=tally.causes(),
            rehearsal=rehearsal.totals if rehearsal else None,
            not_seen=[*(rehearsal.notes if rehearsal else ()), *limits],
        )


def _discard(folder: RunFolder) -> None:
    """Half an audit is no evidence, and would stand in the way of the next."""
    for name in (*folder.files, MANIFEST):
        (folder.path / name).unlink(missing_ok=True)
    for name in (RECEIPTS, "locks", THREADS_FOLDER, LISTS_FOLDER):
        shutil.rmtree(folder.path / name, ignore_errors=True)


def _keep(recorder: Recorder, case: Case, evidence: Evidence) -> None:
    recorder.expect([case])
    recorder.add(evidence)


def _check_causes(lab: Lab, causes: list[Cause]) -> None:
    for cause in causes:
        hazards = [cause.count] if cause.status == "warning" else []
        because = Hazard(cause.consequence, cause.repair)
        lab.check(f"{cause.code}: {cause.detail}", cause.count, 0, hazards=hazards, because=because)


def _without(secrets: tuple[str, ...], text: str) -> str:
    for secret in sorted((each for each in secrets if len(each) > 5), key=len, reverse=True):
        text = text.replace(secret, "<secret>")
    return text
