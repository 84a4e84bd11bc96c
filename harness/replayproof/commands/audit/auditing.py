"""One audit from its options to its folder."""

import contextlib
import dataclasses
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from replayproof.apps import loading
from replayproof.apps.launch import running
from replayproof.apps.options import AppOptions, load_settings
from replayproof.apps.project import locate
from replayproof.commands.audit.causes import Tally
from replayproof.commands.audit.database import Database, locate_database
from replayproof.commands.audit.limits import not_seen
from replayproof.commands.audit.rehearsal import Rehearsal, Stage
from replayproof.commands.audit.results import Audit
from replayproof.commands.audit.scanning import Scan, refuse_unreadable
from replayproof.commands.audit.sides import Deployment, lock_for
from replayproof.errors import HarnessError, InputError, ReplayproofError
from replayproof.model.audit import SUMMARY_FILE, THREADS_FOLDER, Cause, Summary
from replayproof.receipts import RunFolder, open_run
from replayproof.receipts.layout import MANIFEST, RECEIPTS
from replayproof.report import audit_page
from replayproof.runner import Case, Evidence, Options, Recorder, Workbench
from replayproof.story import Hazard, Lab
from replayproof.wire.audits import BeginScan, ExportThreads, OutlineCode

_SAMPLE = 5
_SCAN = "The new code can take up each unfinished thread as it was stored."
_REHEARSAL = "Given the same answer, a copy of each sampled thread does the same under both codes."


def audit(
    graph: str,
    given: AppOptions | None = None,
    *,
    rehearse: bool = False,
    config: str | Path | None = None,
    out: str | Path | None = None,
    options: Options | None = None,
) -> Audit:
    """`given` holds `db`, `old` and the app's other options, on top of those in its config file."""
    with _sides(graph, given, config, rehearse, options or Options()) as (new, old, options):
        folder = RunFolder.create(Path(out) if out else None, "audit")
        try:
            with Workbench(options, [side.lock for side in (new, old) if side]) as bench:
                summary = _Auditor(bench, new, old, rehearse).record(folder)
        except (ReplayproofError, KeyboardInterrupt) as error:
            _discard(folder)
            if out is None:
                folder.path.rmdir()
            if isinstance(error, ReplayproofError):
                raise type(error)(_without(options.secrets, str(error))) from None
            raise
    return Audit(folder.path, summary, audit_page.render(open_run(folder.path), folder.path))


@contextlib.contextmanager
def _sides(
    graph: str, given: AppOptions | None, config: str | Path | None, rehearse: bool, options: Options
) -> Iterator[tuple[Deployment, Deployment | None, Options]]:
    project = locate(graph)
    settings = load_settings(project, given, config)
    chosen = settings.options
    if not chosen.db:
        raise InputError("Name the database with --db: a SQLite file or a postgresql:// URL.")
    if rehearse and not (chosen.old or chosen.old_env):
        raise InputError("--rehearse compares with what runs today. Give --old GRAPH, --old-env ENV or both.")
    if len(chosen.envs) > 1 and given and given.envs:
        raise InputError("audit takes one --env, that of the new code. Give the old code's as --old-env.")
    database = locate_database(chosen.db)
    old_project = locate(chosen.old) if chosen.old else project if chosen.old_env else None
    doing = "--rehearse runs your nodes on a copy" if rehearse else "audit runs no node, but imports your app"
    options.progress(f"note: {doing}. Connections are refused unless you --allow them.")
    with running(project, settings) as app:
        options = loading.run_options(app, options)
        env = chosen.envs[-1] if chosen.envs else loading.default_env(app, options.progress)
        new, old = Deployment("new", app, lock_for(env, database.packages, options), database), None
        if old_project:
            # The old code gets the same options, over the variables of its own langgraph.json.
            variables = {**old_project.variables, **settings.variables}
            old_app = dataclasses.replace(
                app, project=old_project, settings=dataclasses.replace(settings, variables=variables)
            )
            old = _old_side(Deployment("old", old_app, new.lock, database), chosen.old_env, options)
        secrets = (*options.secrets, *database.secrets, *(old.app.secrets() if old else ()))
        yield new, old, dataclasses.replace(options, secrets=secrets, keep_output=False)


def _old_side(side: Deployment, env: str | None, options: Options) -> Deployment:
    """`side` has the new pins, and keeps them unless the old code has others of its own."""
    own = side.app.project.lock()
    if env is None and own is None:
        return side
    lock = lock_for(env or str(own), {}, options)
    if env is None and lock.pins.items() <= side.lock.pins.items():
        return side
    return dataclasses.replace(side, lock=msgspec.structs.replace(lock, name=f"{lock.name} (old)"))


class _Auditor:
    def __init__(self, bench: Workbench, new: Deployment, old: Deployment | None, rehearse: bool) -> None:
        self._bench, self._new, self._old, self._rehearse = bench, new, old, rehearse
        self._options = new.app.settings.options
        self._database: Database = new.database
        self._copies = bench.scratch / "copies"
        self._scan = Scan(new.database, bench.scratch / "pages", (self._options.sample or _SAMPLE) * rehearse)
        self._hashes: dict[str, str] = {}
        self._inspects_classes = True
        self._refused = False

    def record(self, folder: RunFolder) -> Summary:
        interrupted = True
        with Recorder(folder, self._bench, [], kind="audit", render=False) as recorder:
            _keep(recorder, *self._scanned(self._old_outline()))
            rehearsal = None
            if self._rehearse and self._old:
                rehearsal = Stage(
                    self._bench, self._old, self._new, self._scan.sample(), self._copies
                ).rehearse()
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

    def _old_outline(self) -> str | None:
        if self._old is None:
            return None
        with self._bench.lab(self._old.app.subject, self._old.lock.name) as lab:
            process = self._old.process(lab, "old")
            hashes = self._old.hashes(process)
            self._hashes |= {f"old:{name}": digest for name, digest in hashes.items()}
            return process.request(OutlineCode())

    def _scanned(self, old: str | None) -> tuple[Case, Evidence]:
        failures: list[BaseException] = []

        def story(lab: Lab) -> None:
            try:
                self._run_scan(lab, old)
            except BaseException as error:
                failures.append(error)  # The runner would turn it into a receipt.
                return
            lab.check("threads that the scan blocks", self._scan.tally.counts["blocked"], 0)
            _check_causes(lab, self._scan.tally.causes())

        played = self._play(
            self._new.case("stored_threads_suit_the_new_code", story, _SCAN, hashes=self._hashes)
        )
        if failures:
            raise failures[0]
        return played

    def _run_scan(self, lab: Lab, old: str | None) -> None:
        process = self._new.process(lab, "scanner")
        self._hashes |= self._new.hashes(process)
        begin = BeginScan(self._database.address, old, self._options.serializer)
        self._inspects_classes = process.request(begin)
        self._scan.run(process, self._options.threads, self._bench.options.progress)
        self._refused = bool(self._new.app.refused(process))
        if sample := [thread.thread_id for thread in self._scan.sample()]:
            self._copies.mkdir()
            refuse_unreadable(self._database, process.request(ExportThreads(sample, str(self._copies))))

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
        tally = Tally()
        for number, scanned in enumerate(filter(None, self._scan.pages()), 1):
            threads = [
                each.as_thread(rehearsal.reasons_for(each), each.thread_id in rehearsal.reasons)
                if rehearsal
                else each.as_thread([])
                for each in scanned
            ]
            tally.add(threads)
            folder.add_file(f"{THREADS_FOLDER}{number:06}.json", msgspec.json.encode(threads))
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
            inspects_classes=self._inspects_classes,
            refused=self._refused,
            left_out=self._scan.left_out,
        )
        return Summary(
            graph=self._new.app.project.name,
            old=self._old.app.project.name if self._old else None,
            database=self._database.name,
            counts=tally.counts,
            finished=self._scan.finished,
            causes=tally.causes(),
            rehearsal=rehearsal.totals if rehearsal else None,
            not_seen=[*(rehearsal.notes if rehearsal else ()), *limits],
        )


def _discard(folder: RunFolder) -> None:
    """Half an audit is no evidence, and would stand in the way of the next."""
    for name in (*folder.files, MANIFEST):
        (folder.path / name).unlink(missing_ok=True)
    for name in (RECEIPTS, "locks", THREADS_FOLDER):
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
