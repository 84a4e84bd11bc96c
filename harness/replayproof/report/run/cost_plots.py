"""Coordinates for the cost plots. The template draws them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from replayproof.model.manifest import Spread, StoreCost

_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 400, 14, 210
_LABEL_HEIGHT = 14


@dataclass(frozen=True)
class PlotLine:
    name: str
    points: list[tuple[float, float]]
    label_y: float
    """Lines are named at their ends, not by colour; labels are moved apart where they would collide."""


@dataclass(frozen=True)
class GrowthPlot:
    lines: list[PlotLine]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    width: int
    height: float
    left: int = _LEFT
    right: int = _RIGHT
    bottom: int = _BOTTOM


@dataclass(frozen=True)
class TimeRange:
    """A spread, and its positions in per cent of the slowest time."""

    name: str
    action: str
    spread: Spread
    low: float
    median: float
    high: float


@dataclass(frozen=True)
class CostPlots:
    stores: list[tuple[str, StoreCost]]
    growth: GrowthPlot | None
    times: list[TimeRange]


def costs(measured: Sequence[StoreCost]) -> CostPlots:
    several = len({cost.environment for cost in measured}) > 1
    named = [(f"{cost.store} · {cost.environment}" if several else cost.store, cost) for cost in measured]
    return CostPlots(named, _growth_plot(named), _times(named))


def _growth_plot(named: list[tuple[str, StoreCost]]) -> GrowthPlot | None:
    """Bytes per step against steps. Both axes are logarithmic, so a flat line is linear growth."""
    series = []
    for name, cost in named:
        sized = [(growth.steps, growth.stored_bytes or 0) for growth in cost.growth]
        if points := [(steps, size / steps) for steps, size in sized if steps > 0 and size > 0]:
            series.append((name, points))
    if not series:
        return None
    steps_seen = sorted({steps for _, points in series for steps, _ in points})
    sizes = [math.log10(size) for _, points in series for _, size in points]
    lowest = math.floor(min(sizes))
    highest = max(math.ceil(max(sizes)), lowest + 1)

    def x(steps: int) -> float:
        share = math.log(steps / steps_seen[0]) / (math.log(steps_seen[-1] / steps_seen[0]) or 1)
        return round(_LEFT + 12 + share * (_RIGHT - _LEFT - 12), 1)

    def y(size: float) -> float:
        return round(_BOTTOM - (math.log10(size) - lowest) / (highest - lowest) * (_BOTTOM - _TOP), 1)

    lines, label_y = [], -math.inf
    for name, points in sorted(series, key=lambda line: -line[1][-1][1]):
        label_y = max(y(points[-1][1]), label_y + _LABEL_HEIGHT)
        lines.append(PlotLine(name, [(x(steps), y(size)) for steps, size in points], label_y))
    return GrowthPlot(
        lines=lines,
        x_ticks=[(x(steps), f"{steps:,}") for steps in steps_seen],
        y_ticks=[(y(10**power), _power_of_ten_bytes(power)) for power in range(lowest, highest + 1)],
        width=_RIGHT + 30 + 7 * max(len(name) for name, _ in series),
        height=max(_BOTTOM + 40, label_y + _LABEL_HEIGHT),
    )


def _power_of_ten_bytes(power: int) -> str:
    units = ("B", "kB", "MB", "GB")
    unit = min(max(power // 3, 0), len(units) - 1)
    return f"{10 ** (power - 3 * unit):g} {units[unit]}"


def _times(named: list[tuple[str, StoreCost]]) -> list[TimeRange]:
    spreads = [
        (name, action, spread)
        for name, cost in named
        for action, spread in (("pause", cost.pause_ms), ("resume", cost.resume_ms))
        if spread
    ]
    scale = 100 / (max((spread.high for *_, spread in spreads), default=0) or 1)
    return [
        TimeRange(
            name, action, spread, *(round(ms * scale, 1) for ms in (spread.low, spread.median, spread.high))
        )
        for name, action, spread in spreads
    ]
