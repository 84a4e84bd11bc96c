"""Trying the subject on one set of packages, once per set, with every trial saved as receipts."""

import dataclasses
import json
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from replayproof.commands.compare.changes import between_releases, is_judged
from replayproof.commands.compare.comparison import CaseKey, by_case
from replayproof.environments import Lock
from replayproof.errors import HarnessError
from replayproof.model.behaviour import behaviour
from replayproof.model.comparison import CheckChange
from replayproof.model.receipt import Receipt
from replayproof.runner import Case, Recorder, Workbench, plan
from replayproof.stores import Store
from replayproof.story import Scenario
from replayproof.wire.values import show


@dataclasses.dataclass(frozen=True)
class Trial:
    lock: Lock | None
    """`None` if the packages do not resolve."""
    receipts: dict[CaseKey, Receipt]
    unusable: str | None
    """Why it shows nothing."""

    @property
    def observation(self) -> str | None:
        seen = (behaviour(self.receipts[key].findings) for key in sorted(self.receipts))
        return None if self.unusable else " ".join(seen)

    def differences_to(self, later: "Trial") -> list[CheckChange]:
        return [
            change
            for key, receipt in sorted(self.receipts.items())
            if behaviour(receipt.findings) != behaviour(later.receipts[key].findings)
            for change in between_releases(receipt, later.receipts[key])
        ]


class Trials:
    def __init__(
        self, scenarios: Sequence[Scenario], stores: Sequence[Store], bench: Workbench, recorder: Recorder
    ) -> None:
        self._scenarios, self._stores = scenarios, stores
        self._bench, self._recorder = bench, recorder
        self._by_pins: dict[str, Trial] = {}
        self.digests: list[str] = []

    def of(self, resolve: Callable[[], Lock]) -> Trial:
        try:
            lock = resolve()
        except HarnessError as error:
            return Trial(None, {}, str(error))
        pins = json.dumps(lock.pins, sort_keys=True)
        if pins not in self._by_pins:
            if lock.name in self._bench.locks:
                lock = replace(lock, name=f"{lock.name} ({len(self._by_pins)})")
            self._bench.add(lock)
            cases = self._prepared(lock)
            self._recorder.expect(cases)
            results = list(self._bench.run(cases))
            self.digests += [self._recorder.add(result).digest for result in results]
            self._by_pins[pins] = _trial(lock, [result.receipt for result in results])
        return self._by_pins[pins]

    def again(self, trial: Trial) -> Trial:
        """A second time, unsaved."""
        assert trial.lock is not None
        return _trial(trial.lock, [result.receipt for result in self._bench.run(self._prepared(trial.lock))])

    def _prepared(self, lock: Lock) -> list[Case]:
        if "langgraph" in lock.pins:  # Or a script that cannot import it would pass for a change.
            self._bench.try_import(lock.name, self._scenarios[0].subject)
        return plan(self._scenarios, [lock.name], self._stores)


def _trial(lock: Lock, receipts: list[Receipt]) -> Trial:
    unusable = None
    if failed := [receipt for receipt in receipts if receipt.verdict == "error"]:
        unusable = "; ".join(str(found.observed) for found in failed[0].findings if found.verdict == "error")
    elif not any(map(is_judged, receipts)):
        unusable = f"it lacks {show(receipts[0].findings[-1].observed)}"
    return Trial(lock, by_case(receipts), unusable)
