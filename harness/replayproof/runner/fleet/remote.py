"""What runs on a Dask worker. It shares no folder with the controller: all it needs is sent."""

import contextlib
import dataclasses
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from distributed import WorkerPlugin, get_worker

from replayproof import __version__
from replayproof.environments import Lock
from replayproof.errors import HarnessError
from replayproof.model.manifest import EnvironmentRecord, StoreRecord
from replayproof.runner import Case, Evidence, Options, Workbench
from replayproof.runner.unpacker import Unpacker
from replayproof.stores import Store


@dataclass(frozen=True)
class SentCase:
    scenario: str
    story: str
    sources: Mapping[str, bytes]
    environments: tuple[str, ...]
    store: Store | None
    parameters: Mapping[str, Any]
    switch_at: int | None


@dataclass(frozen=True)
class CaseReply:
    evidence: Evidence
    environments: list[EnvironmentRecord]
    stores: list[StoreRecord]


class RemoteWorkbench(WorkerPlugin):
    """One run's workbench on one worker, so that each environment is built there once."""

    def __init__(
        self, options: Options, locks: list[Lock], factories: Mapping[str, Mapping[str, bytes]]
    ) -> None:
        self._factories = factories
        self._options = options
        self._locks = locks
        self._harness = __version__

    def setup(self, worker: object) -> None:
        self._preparing = threading.Lock()
        self._resources = contextlib.ExitStack()
        self._open: tuple[Workbench, Unpacker] | None = None

    def teardown(self, worker: object) -> None:
        with self._preparing:
            self._resources.close()

    def run(self, sent_case: SentCase) -> CaseReply:
        if self._harness != __version__:
            raise HarnessError(
                f"A Dask worker has replayproof {__version__}; this run needs {self._harness}."
            )
        with self._preparing:
            if self._open is None:
                bench = self._resources.enter_context(Workbench(self._options, self._locks))
                self._open = bench, Unpacker(bench.scratch / "sources")
                self._stores = {
                    name: dataclasses.replace(self._open[1].factory(name, sources), name=name)
                    for name, sources in self._factories.items()
                }
                bench.expect(self._stores.values())
            bench, unpacker = self._open
            store = sent_case.store and self._stores.get(sent_case.store.name, sent_case.store)
            scenario = unpacker.scenario(sent_case.scenario, sent_case.story, sent_case.sources)
            case = Case(scenario, sent_case.environments, store, sent_case.parameters, sent_case.switch_at)
            unusable = bench.prepare([case])
        evidence = bench.report_unusable(unusable, 1) if unusable else bench.run_prepared(case)
        records = [bench.environments[name] for name in sent_case.environments]
        return CaseReply(evidence, records, list(bench.stores.values()))


def run_sent_case(run_name: str, sent_case: SentCase) -> CaseReply:
    bench = get_worker().plugins[run_name]
    assert isinstance(bench, RemoteWorkbench)
    return bench.run(sent_case)
