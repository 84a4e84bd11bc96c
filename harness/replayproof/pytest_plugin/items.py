"""Cases as pytest items. They share one workbench, so each environment is built once a test run."""

import contextlib
import dataclasses
import warnings
from typing import Any

import pytest

from replayproof.errors import ReplayproofError
from replayproof.model.receipt import Receipt
from replayproof.runner import Case, Options, Workbench, locks_for, plan
from replayproof.stores import parse_stores
from replayproof.story import Scenario
from replayproof.wire.values import show

_BENCH = pytest.StashKey[Workbench]()


class HazardWarning(UserWarning):
    """A scenario observed a value that it declares as a known hazard."""


class CaseItem(pytest.Item):
    def __init__(self, *, case: Case, environment: int, **others: Any) -> None:
        super().__init__(**others)
        self.case = case
        self._environment = environment

    def runtest(self) -> None:
        try:
            bench = self._bench()
            name = list(bench.locks)[self._environment]
            (evidence,) = bench.run([dataclasses.replace(self.case, environments=(name,))])
        except ReplayproofError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        receipt = evidence.receipt
        strict = self.config.getoption("replayproof_fail_on") == "hazard"
        if receipt.verdict in ("violated", "error") or (strict and receipt.verdict == "hazard"):
            pytest.fail(_explained(receipt), pytrace=False)
        if receipt.verdict == "not-applicable":
            pytest.skip(f"needs {', '.join(receipt.findings[-1].observed)}")
        if receipt.verdict == "hazard":
            path, line, _ = self.reportinfo()
            warnings.warn_explicit(_explained(receipt), HazardWarning, path, line + 1)

    def repr_failure(self, excinfo: Any, style: Any = None) -> Any:
        return (
            str(excinfo.value)
            if excinfo.errisinstance(pytest.fail.Exception)
            else super().repr_failure(excinfo)
        )

    def reportinfo(self) -> tuple[str, int, str]:
        return str(self.path), self.case.scenario.story.__code__.co_firstlineno - 1, self.name

    def _bench(self) -> Workbench:
        config = self.config
        if _BENCH not in config.stash:
            cases = [item.case for item in self.session.items if isinstance(item, CaseItem)]
            options = Options(
                extras=tuple(config.getoption("replayproof_with")),
                python=config.getoption("replayproof_python"),
            )
            stores = parse_stores(config.getoption("replayproof_store"))
            locks = locks_for(
                config.getoption("replayproof_env"), [case.scenario for case in cases], stores, options
            )
            resources = contextlib.ExitStack()
            config.add_cleanup(resources.close)
            config.stash[_BENCH] = resources.enter_context(Workbench(options, locks))
            config.stash[_BENCH].expect(stores)
        return config.stash[_BENCH]


def items_for(collector: pytest.Collector, name: str, scenario: Scenario) -> list[CaseItem]:
    envs = collector.config.getoption("replayproof_env")
    try:
        stores = parse_stores(collector.config.getoption("replayproof_store"))
    except ReplayproofError as error:
        raise collector.CollectError(str(error)) from None
    items = []
    for environment in range(len(envs) or 1):
        for case in plan([scenario], [""], stores):
            parts = [envs[environment]] if len(envs) > 1 else []
            parts += [case.store.name] if case.store else []
            parts += map(str, case.parameters.values())
            label = f"{name}[{'-'.join(parts)}]" if parts else name
            items.append(CaseItem.from_parent(collector, name=label, case=case, environment=environment))
    return items


def _explained(receipt: Receipt) -> str:
    lines = []
    for finding in receipt.findings:
        if finding.verdict in ("violated", "hazard"):
            values = f"wanted {show(finding.want)}, observed {show(finding.observed)}"
            lines.append(f"{finding.verdict}: {finding.check}: {values}")
        if finding.hazard:
            lines += [f"  cause: {finding.hazard.cause}", f"  remedy: {finding.hazard.remedy}"]
    return "\n".join([*lines, *filter(None, [receipt.run.error])])
