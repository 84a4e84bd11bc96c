"""Points by mode: one map for each graph, store and release."""

import collections
import sys
from dataclasses import dataclass, field

from replayproof.model.verdicts import Judgement, Verdict
from replayproof.report.run.cases import ReportedCase
from replayproof.report.wording import (
    check_label,
    parameter_label,
    parameters_label,
    shown,
    store_label,
    worst,
)

_MODE_PARAMETERS = ("durability", "order")
_SAFEST_FIRST = {"sync": 0, "async": 1, "exit": 2}


@dataclass(frozen=True, slots=True)
class SweepPoint:
    verdict: Verdict
    faults: str
    """The checks that did not hold there, with what they observed."""


@dataclass(frozen=True)
class SweepMode:
    name: str
    anchor: str
    verdict: Verdict
    points: dict[str, SweepPoint]
    faults: dict[str, int]
    """For each check, at how many points it did not hold."""
    always_held: list[str]
    """The checks that were made at every point, and held."""
    stopped: bool
    """The case failed or was cut short apart from its points, so it may lack some."""


@dataclass
class SweepMap:
    title: str
    where: str
    place: tuple[str, str]
    """Its store and release."""
    modes: list[SweepMode] = field(default_factory=list)

    def add(self, mode: SweepMode) -> None:
        self.modes.append(mode)
        self.modes.sort(key=lambda each: (_SAFEST_FIRST.get(each.name.partition(",")[0], 0), each.name))

    def always_held(self) -> list[str]:
        if any(mode.stopped for mode in self.modes):
            return []
        first, *others = (mode.always_held for mode in self.modes)
        return [check for check in first if all(check in held for held in others)]

    def point_names(self) -> list[str]:
        """Of every mode. A point that only a later mode has follows the one before it there."""
        names: list[str] = []
        for mode in self.modes:
            at = 0
            for name in mode.points:
                if name in names:
                    at = names.index(name)
                else:
                    names.insert(at, name)
                at += 1
        return names


class Sweeps:
    def __init__(self, *, name_releases: bool) -> None:
        self._name_releases = name_releases
        self.maps: dict[tuple[str, ...], SweepMap] = {}
        self.points = 0

    def add(self, case: ReportedCase) -> None:
        receipt, parameters = case.receipt, case.receipt.inputs.parameters
        by_point: dict[str, list[Judgement]] = {}
        for finding in receipt.findings:
            if finding.point is not None:
                by_point.setdefault(sys.intern(finding.point), []).append(finding)
        # A sweep that failed before its first point still needs its row, or the map would look clean.
        is_sweep = receipt.about.topic == "sweep" or parameters.keys() >= {"graph", *_MODE_PARAMETERS}
        if not by_point and not (is_sweep and receipt.verdict in ("error", "violated")):
            return
        others = {name: value for name, value in parameters.items() if name not in _MODE_PARAMETERS}
        title = parameter_label(others.pop("graph")) if "graph" in others else ""
        release = case.release if self._name_releases else ""
        where = [receipt.inputs.store, release, parameters_label(others), receipt.inputs.scenario]
        place = store_label(receipt.inputs.store), case.release
        sweep = SweepMap(title or where.pop().replace("_", " "), " · ".join(filter(None, where)), place)
        mode = ", ".join(parameter_label(parameters[name]) for name in _MODE_PARAMETERS if name in parameters)
        faults: collections.Counter[str] = collections.Counter()
        made: collections.Counter[str] = collections.Counter()
        for findings in by_point.values():
            made.update(list(dict.fromkeys(map(check_label, findings))))
            faults.update(list(dict.fromkeys(check_label(f) for f in findings if f.verdict != "holds")))
        self.maps.setdefault((sweep.title, sweep.where), sweep).add(
            SweepMode(
                name=mode or "default",
                anchor=case.anchor,
                verdict=receipt.verdict,
                points={name: _point(findings) for name, findings in by_point.items()},
                faults=faults,
                # A check of an app records that it found nothing only at the points where that is so.
                always_held=[check for check in made if made[check] == len(by_point) and not faults[check]],
                stopped=any(
                    f.point is None and f.verdict not in ("holds", "hazard") for f in receipt.findings
                ),
            )
        )
        self.points += len(by_point)


def _point(findings: list[Judgement]) -> SweepPoint:
    faults = "; ".join(f"{check_label(f)}: {shown(f.observed, 80)}" for f in findings if f.verdict != "holds")
    return SweepPoint(worst(finding.verdict for finding in findings), sys.intern(faults))
