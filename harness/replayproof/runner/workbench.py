"""Everything that a run builds and starts, owned in one place so that all of it goes at the end."""

import contextlib
import dataclasses
import functools
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self, TypeVar

from msgspec.structs import replace

from replayproof.environments import Lock
from replayproof.errors import HarnessError, ReplayproofError
from replayproof.model.manifest import EnvironmentRecord, StoreRecord
from replayproof.model.receipt import NO_STORE, Receipt
from replayproof.processes import ProcessFailure
from replayproof.runner.cases import Case
from replayproof.runner.control import play_with_control
from replayproof.runner.environment import LazyEnvironment
from replayproof.runner.evidence import Evidence, evidence
from replayproof.runner.machine_trouble import (
    MachineTrouble,
    WatchfulJournal,
    lack_of_room,
    said_by,
    shortage_in,
)
from replayproof.runner.options import Options
from replayproof.runner.pool import DaemonPool
from replayproof.runner.scrubbing import Scrubber
from replayproof.runner.sources import Sources
from replayproof.runner.story_thread import failed
from replayproof.scratch import scratch_folder
from replayproof.stores import Store, StoreHost
from replayproof.story import Lab, Scenario
from replayproof.story.capabilities import Capabilities
from replayproof.story.definition import Subject
from replayproof.story.journal import Journal
from replayproof.story.setting import ReadyEnvironment, Setting

Kept = TypeVar("Kept")

_MOST_ALIVE = 3
UNUSABLE = "environment_is_usable"
"""The scenario of the one receipt that an environment gets if nothing can run in it."""


class Workbench:
    """Builds environments when a case first needs them, and keeps only the last few alive."""

    def __init__(self, options: Options, locks: Iterable[Lock] = ()) -> None:
        self.options = options
        self.sources = Sources()
        self.stores: dict[str, StoreRecord] = {}
        self._first_locks = list(locks)
        self._expected: list[Store] = []
        self._declared: frozenset[str] = frozenset()
        self._listed: dict[str, EnvironmentRecord] = {}
        self._environments: dict[str, LazyEnvironment] = {}
        self._alive: list[LazyEnvironment] = []
        self._prepared: dict[Store, ReadyEnvironment] = {}
        self._pool = DaemonPool(options.job_count)
        self._resources = contextlib.ExitStack()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as resources:
            self.scratch = resources.enter_context(scratch_folder())
            self.host = StoreHost()
            resources.callback(self.host.close)
            for lock in self._first_locks:
                self.add(lock)
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._resources:
            self._pool.stop()
            for lazy in self._alive:
                if lazy.site:
                    lazy.site.launcher.close()
            self._pool.join(5)  # With their processes gone, cases give their stores back at once.
            try:
                self.host.drop_leftovers()
            finally:
                for lazy in self._alive:
                    lazy.remove()

    def keep(self, resource: contextlib.AbstractContextManager[Kept]) -> Kept:
        """Enter it, and leave it with the workbench."""
        return self._resources.enter_context(resource)

    def adopt(self, environments: Iterable[EnvironmentRecord], stores: Iterable[StoreRecord]) -> None:
        """Take on what another machine, or a saved run, found when it built these."""
        for record in environments:
            self._listed[record.name] = record
            if record.name in self._environments:
                self._environments[record.name].record = record
        self.stores |= {store.name: store for store in stores}

    def expect(self, stores: Iterable[Store]) -> None:
        """The whole run's stores, if cases come in parts: what any declares is no typo in any case."""
        self._expected += stores

    def add(self, lock: Lock) -> None:
        """Cases name it by `lock.name`."""
        if lock.name not in self._environments:
            lazy = self._environments[lock.name] = LazyEnvironment(lock, self.scratch, self.options)
            self._listed[lock.name] = lazy.record
            if lazy.record.python_note:
                self.options.progress(f"note: {lazy.record.python_note}")

    @property
    def locks(self) -> dict[str, Lock]:
        return {name: lazy.lock for name, lazy in self._environments.items()}

    @property
    def environments(self) -> dict[str, EnvironmentRecord]:
        return self._listed | {name: lazy.record for name, lazy in self._environments.items()}

    def run(self, cases: Iterable[Case]) -> Iterator[Evidence]:
        """In parallel, so in no fixed order. List cases environment by environment, as `plan` does."""
        for _, group in itertools.groupby(cases, key=lambda case: case.environments):
            batch = list(group)
            if unusable := self.prepare(batch):
                yield self.report_unusable(unusable, len(batch))
            else:
                yield from self._pool.map(self.run_prepared, batch)

    @contextlib.contextmanager
    def lab(
        self, subject: Subject, environment: str, store: Store | None = None, then: str | None = None
    ) -> Iterator[Lab]:
        """A Lab for work that writes no receipt. With `then`, all processes but the first run there."""
        names = [environment, *filter(None, [then])]
        if unusable := self._prepare(names, [store] if store else [], [subject]):
            raise HarnessError(f"{unusable}: {self._environments[unusable].record.error}")
        with tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as folder:
            lab = Lab(self._setting(subject, names, store, Path(folder), 1 if then else None), Journal())
            try:
                yield lab
                lab.close()
            except ReplayproofError as error:
                self.require_room()
                # A failure to load the user's code has been reworded as bad input by now.
                causes = (error, error.__context__)
                said = " ".join(said_by(cause) for cause in causes if isinstance(cause, ProcessFailure))
                if trouble := shortage_in(said):
                    raise MachineTrouble(trouble) from None
                raise
            finally:
                lab.abandon()

    def require_room(self) -> None:
        """Before a failure is blamed on the user's code or options."""
        if trouble := lack_of_room(self.scratch):
            raise HarnessError(trouble)

    def prepare(self, cases: Sequence[Case]) -> str | None:
        """Build what these cases of one environment, or one pair, need. Names an unusable one."""
        stores = list(dict.fromkeys(case.store for case in cases if case.store))
        return self._prepare(cases[0].environments, stores, [case.scenario.subject for case in cases])

    def try_import(self, environment: str, subject: Subject) -> None:
        """Count the environment as unusable if LangGraph cannot be imported, even for plain scripts."""
        self._prepare([environment], [], [subject], must_import=True)

    def _prepare(
        self,
        environments: Sequence[str],
        stores: Sequence[Store],
        subjects: Sequence[Subject],
        *,
        must_import: bool = False,
    ) -> str | None:
        with_graphs = [subject for subject in subjects if subject.graph or subject.needs or must_import]
        for name in environments:
            lazy = self._keep_alive(self._environments[name])
            try:
                if lazy.record.error is None:
                    site = lazy.build()
                    if with_graphs:
                        site.launcher.warm(0, site.variables)
                        if self.options.job_count > 1 and len(subjects) > 1:
                            site.launcher.warm(1, {**site.variables, **with_graphs[0].settings})
                        lazy.features()
                    for store in () if self.options.confine_factory else stores:
                        lazy.try_factory(store)
            except HarnessError as error:
                scrub = self._scrubber(subjects[0].folder, environments, None, self.scratch)
                lazy.record = replace(lazy.record, error=scrub.log(str(error)))
            if lazy.record.error is not None:
                return name
            self._declared = self._declared.union(*map(lazy.store_capabilities, [*stores, *self._expected]))
            for store in stores:
                capabilities = sorted(lazy.store_capabilities(store))
                self.stores[store.name] = StoreRecord(
                    store.name, capabilities, store.name if store.factory_file else None
                )
        for store in stores:
            if self._prepared.get(store) is not site:
                self.host.prepare(
                    store, functools.partial(site.errand, timeout=max(self.options.timeout, 60))
                )
                self._prepared[store] = site
        return None

    def run_prepared(self, case: Case) -> Evidence:
        """Run one case, on any thread, after `prepare`."""
        journal = WatchfulJournal(self.scratch)
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        try:
            subject = case.scenario.subject
            setting = self._setting(subject, case.environments, case.store, folder, case.switch_at)
            play_with_control(case.scenario, setting, case.parameters, journal)
            if trouble := journal.trouble():
                journal.findings.clear()  # They show nothing, and a violation would outrank the error.
                failed(journal, trouble)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        if case.scenario.hashes is None and (edited := self.sources.changed(journal.sources)):
            failed(journal, f"{edited[0].name} was edited during the run, so its hash is not what ran")
        return dataclasses.replace(self._evidence(case, journal, folder), is_void=trouble is not None)

    def run_aside(self, case: Case) -> Receipt:
        """Run a case that is no part of the run, so that its store is not listed."""
        listed = dict(self.stores)
        try:
            unusable = self.prepare([case])
            return (self.report_unusable(unusable, 1) if unusable else self.run_prepared(case)).receipt
        finally:
            self.stores = listed

    def _keep_alive(self, lazy: LazyEnvironment) -> LazyEnvironment:
        self._alive = [each for each in self._alive if each is not lazy] + [lazy]
        while len(self._alive) > _MOST_ALIVE:
            self._alive.pop(0).remove()
        return lazy

    def _setting(
        self, subject: Subject, names: Sequence[str], store: Store | None, folder: Path, switch_at: int | None
    ) -> Setting:
        used = [self._environments[name] for name in names]
        of_store = used[0].store_capabilities(store) if store else frozenset()
        capabilities = Capabilities(of_store, functools.partial(_common_features, used), self._declared)
        lease = None
        if store:
            known = dataclasses.replace(store, capabilities=of_store)
            lease = functools.partial(self.host.lease, known, needs=subject.needs)
        sites = tuple(lazy.build() for lazy in used)
        name = store.name if store else NO_STORE
        return Setting(subject, folder, sites, switch_at, name, capabilities, lease, self.options.timeout)

    def _evidence(self, case: Case, journal: Journal, folder: Path) -> Evidence:
        records = [self._environments[name].record for name in case.environments]
        sources = self.sources.of(case.scenario, case.store, journal.sources)
        scrub = self._scrubber(case.scenario.folder, case.environments, case.store, folder)
        return evidence(case, journal, records, sources, scrub, keep_output=self.options.keep_output)

    def report_unusable(self, name: str, planned: int) -> Evidence:
        def environment_is_usable(lab: Lab) -> None:
            """The environment builds from its lock, LangGraph can be imported in it, and the stores open."""

        story = environment_is_usable
        scenario = Scenario(UNUSABLE, story, str(story.__doc__), self.scratch, "environment", hashes={})
        journal = Journal()
        failed(journal, self._environments[name].record.error or "")
        return dataclasses.replace(
            self._evidence(Case(scenario, (name,), None), journal, self.scratch), stands_for=planned
        )

    def _scrubber(
        self, story_folder: Path, environments: Sequence[str], store: Store | None, folder: Path
    ) -> Scrubber:
        places = {Path(os.path.expanduser("~")): "~", folder: "<dir>", self.scratch: "<scratch>"}
        if store and store.factory_file:
            places[store.factory_file.parent] = "<store>"
        places.setdefault(story_folder, "<story>")
        for name in environments:
            places |= self._environments[name].places
        secrets = [*self.options.variables.values(), *self.options.secrets]
        return Scrubber(places, secrets + (store.secrets if store else []))


def _common_features(environments: Sequence[LazyEnvironment]) -> dict[str, bool]:
    found = [each.features() for each in environments]
    return {name: all(features[name] for features in found) for name in found[0]}
