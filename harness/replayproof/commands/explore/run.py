"""A whole search: batches go out, and what they suspect is shrunk as they come back."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from replayproof.commands.explore.batches import Batches, places_of
from replayproof.commands.explore.findings import findings_of
from replayproof.commands.explore.result import ExploreRun
from replayproof.commands.explore.triage import Triage
from replayproof.errors import InputError
from replayproof.explore.stories import SEARCHES
from replayproof.model.digests import canonical_digest
from replayproof.model.exploration import (
    EXPLORATION_FILE,
    Exploration,
    ExploreFinding,
    SearchName,
)
from replayproof.model.receipt import Receipt
from replayproof.receipts import RunFolder, open_run, readable_json
from replayproof.report import exploration_page
from replayproof.report.wording import counted
from replayproof.runner import Case, Evidence, Options, Recorder, Workbench, locks_for
from replayproof.runner.fleet.shards import parse_shard
from replayproof.runner.meter import Meter
from replayproof.runner.recorder import plan_digest
from replayproof.stores import parse_stores

_MOST_CASES = 1_000_000
USUAL_STORES = ("sqlite", "sqlite-async")


def explore(
    search: SearchName,
    *,
    seed: int = 0,
    cases: int | None = None,
    minutes: float | None = None,
    envs: Sequence[str] = (),
    stores: Sequence[str] = (),
    accept: Sequence[str] = (),
    out: str | Path | None = None,
    shard: str | None = None,
    scheduler: str | None = None,
    options: Options | None = None,
    on_finding: Callable[[ExploreFinding, Path], None] | None = None,
) -> ExploreRun:
    """Search `graphs` or a `saver`. The arguments are those of `replayproof explore`.

    `on_finding` gets each finding, and the run's folder, as soon as it is confirmed. Ctrl-C returns the
    partial run with its findings.
    """
    _refuse_bad_arguments(search, cases, minutes, envs)
    options, chosen = options or Options(), parse_stores(stores or USUAL_STORES)
    packages = [package for store in chosen for package in store.packages]
    locks = locks_for(envs, [], chosen, dataclasses.replace(options, extras=(*options.extras, *packages)))
    places = places_of(search, [lock.name for lock in locks], chosen)
    batches = Batches(search, seed, places, parse_shard(shard) if shard else None)
    with Workbench(options, locks) as bench:
        bench.expect(chosen)
        execute = bench.run
        if scheduler:
            from replayproof.runner.fleet.dispatching import Dispatcher

            execute = bench.keep(Dispatcher(scheduler, bench, chosen)).run
        count = None if minutes else cases or SEARCHES[search].usual_cases
        whole = dataclasses.replace(batches, shard=None).between(0, 1)
        folder = RunFolder.create(Path(out) if out else None, "explore")
        recorder = Recorder(
            folder,
            bench,
            [],
            kind="explore",
            selectors=[search],
            shard=batches.shard,
            plan=canonical_digest([plan_digest(bench, whole), count]),
            render=False,
        )
        meter = Meter(options.progress, "generated cases", seconds=minutes and 60 * minutes)
        searching = _Searching(search, seed, list(accept), bench, recorder, on_finding)
        with recorder, meter:
            try:
                for wave in [batches.between(0, count)] if count else batches.waves(60 * (minutes or 0)):
                    if not searching.take(wave, execute, meter, is_all=bool(count)):
                        break
            finally:
                summary = searching.summary()
                folder.add_file(EXPLORATION_FILE, readable_json(summary))
    report = exploration_page.render(open_run(folder.path), folder.path)
    return ExploreRun(folder.path, recorder.result.manifest, report, summary)


def _refuse_bad_arguments(search: str, cases: int | None, minutes: float | None, envs: Sequence[str]) -> None:
    if search not in SEARCHES:
        raise InputError(f'There is no search "{search}". Choose graphs or saver.')
    if cases is not None and minutes is not None:
        raise InputError("Give --cases or --minutes, not both.")
    if cases is not None and not 1 <= cases <= _MOST_CASES:
        raise InputError(f"--cases must be from 1 to {_MOST_CASES:,}. For more, use several seeds.")
    if minutes is not None and not (minutes > 0 and math.isfinite(minutes)):
        raise InputError("--minutes must be a number above 0.")
    if len(envs) > 2:
        raise InputError("explore takes one --env, or two to switch between.")


class _Searching:
    def __init__(
        self,
        search: SearchName,
        seed: int,
        accept: list[str],
        bench: Workbench,
        recorder: Recorder,
        on_finding: Callable[[ExploreFinding, Path], None] | None,
    ) -> None:
        self._search, self._seed, self._accept = search, seed, accept
        self._recorder, self._on_finding = recorder, on_finding
        self._triage = Triage(bench, recorder.folder, self._announce)
        self._announced: set[str] = set()
        self._suspects: dict[str, int] = {}
        """By receipt that triage has not finished, how many of its cases depart from their oracle."""
        self._taken = self._played = self._reached = 0

    def take(
        self,
        wave: list[Case],
        execute: Callable[[list[Case]], Iterable[Evidence]],
        meter: Meter,
        *,
        is_all: bool,
    ) -> bool:
        """Whether it is worth going on."""
        self._recorder.expect(wave)
        before, total = self._played, sum(batch.parameters["count"] for batch in wave) if is_all else None
        meter.show(self._taken, total)
        for batch, receipt in self._in_order(wave, execute(wave)):
            if _was_played(receipt):
                self._reached = max(self._reached, batch.parameters["first"] + batch.parameters["count"])
            self._triage.take(batch, receipt)
            self._suspects.pop(receipt.case, None)
            self._taken += batch.parameters["count"]
            meter.show(self._taken, total)
        return self._played > before

    def _record(self, result: Evidence) -> None:
        """Counts it at once, since Ctrl-C may come before its suspects are shrunk."""
        receipt = result.receipt
        if suspects := sum(finding.verdict == "violated" for finding in receipt.findings):
            self._suspects[receipt.case] = suspects
        if _was_played(receipt):
            self._played += receipt.inputs.parameters["count"]
        self._recorder.add(result)

    def _in_order(self, wave: list[Case], results: Iterable[Evidence]) -> Iterator[tuple[Case, Receipt]]:
        """So that the same case is shrunk first, whichever batch is quickest."""
        due, waiting = {batch.id: batch for batch in wave}, {}
        for result in results:
            self._record(result)
            if result.receipt.case not in due:  # The one receipt of an environment that cannot be used.
                unusable = [
                    batch
                    for batch in due.values()
                    if result.receipt.run.environments[0] in batch.environments
                ]
                yield unusable[0], result.receipt
                due = {name: batch for name, batch in due.items() if batch not in unusable}
            waiting[result.receipt.case] = result.receipt
            while (first := next(iter(due), None)) in waiting:
                yield due.pop(first), waiting.pop(first)

    def _announce(self) -> None:
        for finding in self._findings():
            if finding.id not in self._announced and self._on_finding:
                self._on_finding(finding, self._recorder.folder.path)
            self._announced.add(finding.id)

    def _findings(self) -> list[ExploreFinding]:
        return findings_of(self._search, self._triage.shrunk, self._accept, self._triage.hazards)

    def summary(self) -> Exploration:
        return Exploration(
            search=self._search,
            seed=self._seed,
            cases=self._reached,
            played=self._played,
            findings=self._findings(),
            unconfirmed=[case for case in self._triage.shrunk if not case.confirmed],
            errors=[*self._triage.errors.values(), *self._left_unexamined()],
            accept=self._accept,
        )

    def _left_unexamined(self) -> list[str]:
        if not self._suspects:
            return []
        suspects = counted(sum(self._suspects.values()), "generated case")
        return [
            f"The search stopped before it had examined {suspects} that went wrong. "
            f"The first receipt is {min(self._suspects)}."
        ]


def _was_played(receipt: Receipt) -> bool:
    return any(finding.verdict == "holds" for finding in receipt.findings)
