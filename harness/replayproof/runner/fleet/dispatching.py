"""Sends whole cases to a Dask cluster. Dask runs a case again if its worker dies."""

import collections
import contextlib
import dataclasses
import itertools
import time
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from replayproof.errors import HarnessError, InputError, ReplayproofError
from replayproof.runner import Case, Evidence, Options, Workbench
from replayproof.runner.workbench import UNUSABLE
from replayproof.stores import Store

try:
    import distributed

    from replayproof.runner.fleet.remote import CaseReply, RemoteWorkbench, SentCase, run_sent_case
except ModuleNotFoundError:
    raise InputError('--scheduler needs the dask extra. In a clone: pip install ".[dask]"') from None

_CONNECT_SECONDS = 10
_POLL_SECONDS = 2


class Dispatcher:
    def __init__(self, address: str, bench: Workbench, stores: Iterable[Store]) -> None:
        self._factories = {each.name: bench.sources.of_store(each) for each in stores if each.factory_file}
        self._address = address
        self._bench = bench
        self._name = f"replayproof-{uuid.uuid4().hex}"
        self._asked_for: dict[str, set[Path]] = collections.defaultdict(set)
        self._client: Any = None

    def __enter__(self) -> Self:
        options = dataclasses.replace(self._bench.options, progress=Options.progress)
        try:
            self._client = distributed.Client(self._address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"--scheduler {self._address}: no Dask scheduler answers there: {error}"
            ) from None
        try:
            self._client.register_plugin(
                RemoteWorkbench(options, list(self._bench.locks.values()), self._factories), name=self._name
            )
        except Exception as error:
            self._client.close()
            raise HarnessError(
                f"The Dask workers cannot load replayproof: {error}. Install it there."
            ) from None
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.closing(self._client), contextlib.suppress(Exception):  # The cluster may be gone.
            self._client.unregister_worker_plugin(self._name)

    def run(self, cases: Iterable[Case]) -> Iterator[Evidence]:
        for _, batch in itertools.groupby(cases, key=lambda case: case.environments):
            try:
                yield from self._run_batch(collections.deque(batch))
            except ReplayproofError:
                raise
            except Exception as error:
                raise HarnessError(
                    f"The Dask cluster failed: {type(error).__name__}: {error}\nGo on with --resume."
                ) from None

    def _run_batch(self, unsent: "collections.deque[Case]") -> Iterator[Evidence]:
        sent: dict[Any, tuple[Case, SentCase]] = {}
        while unsent or sent:
            # A few ahead for each thread of the cluster: all at once would hold every result in memory.
            room = 4 * self._threads()
            while unsent and len(sent) < room:
                case = unsent.popleft()
                sent_case = self._to_send(case)
                sent[self._client.submit(run_sent_case, self._name, sent_case, pure=False)] = case, sent_case
            try:
                with self._client.as_current():
                    done = distributed.wait(list(sent), _POLL_SECONDS, return_when="FIRST_COMPLETED").done
            except TimeoutError:
                continue
            for future in done:
                reply: CaseReply = future.result()
                case, sent_case = sent.pop(future)
                self._bench.adopt(reply.environments, reply.stores)
                if reply.evidence.receipt.inputs.scenario == UNUSABLE:
                    self._client.cancel(list(sent))
                    yield dataclasses.replace(reply.evidence, stands_for=1 + len(sent) + len(unsent))
                    return
                if self._has_more_to_send(case, sent_case, reply.evidence.missing_files):
                    unsent.appendleft(case)
                else:
                    yield reply.evidence

    def _threads(self) -> int:
        deadline = time.monotonic() + self._bench.options.timeout
        while not (threads := sum(self._client.nthreads().values())):
            if time.monotonic() > deadline:
                raise HarnessError("The Dask cluster has no workers. Start some, and go on with --resume.")
            with contextlib.suppress(TimeoutError):
                self._client.wait_for_workers(1, timeout=_POLL_SECONDS)
        return int(threads)

    def _to_send(self, case: Case) -> SentCase:
        scenario = case.scenario
        assert scenario.file, "only scenarios from a file can be sent"
        sources = self._bench.sources.of(scenario, case.store, self._asked_for[scenario.name])
        return SentCase(
            scenario.name,
            scenario.file.name,
            sources,
            case.environments,
            case.store,
            case.parameters,
            case.switch_at,
        )

    def _has_more_to_send(self, case: Case, sent_case: SentCase, missing: Iterable[str]) -> bool:
        """Which scripts and further graphs a story runs shows only when it asks for them."""
        files = (case.scenario.folder / name for name in missing)
        self._asked_for[case.scenario.name] |= {file for file in files if file.is_file()}
        return bool(missing) and self._to_send(case).sources.keys() != sent_case.sources.keys()
