"""Work and its baseline, measured in turns so that a drift in the machine's speed hits both."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

Sample = TypeVar("Sample")
HEADING = "| Work | Measured | Baseline | Measured | Ratio | Target | Met |\n" + "|---" * 7 + "|"


@dataclass(frozen=True)
class Row:
    work: str
    baseline: str
    samples: Sequence[tuple[float, float]]
    goal: Literal["faster", "at most"]
    factor: float
    unit: Literal["s", "ms", "MiB"] = "s"

    @property
    def ratios(self) -> list[float]:
        return [base / ours if self.goal == "faster" else ours / base for ours, base in self.samples]

    @property
    def is_met(self) -> bool:
        ratio = statistics.median(self.ratios)
        return ratio >= self.factor if self.goal == "faster" else ratio <= self.factor

    def as_markdown(self) -> str:
        scale = 1000 if self.unit == "ms" else 1
        ours, base = ([each * scale for each in side] for side in zip(*self.samples, strict=True))
        cells = [
            self.work,
            _with_range(ours, f" {self.unit}"),
            self.baseline,
            _with_range(base, f" {self.unit}"),
            _with_range(self.ratios, "x"),
            f"{self.factor:g}x faster" if self.goal == "faster" else f"at most {self.factor:g}x",
            "yes" if self.is_met else "**no**",
        ]
        return f"| {' | '.join(cells)} |"


def in_turns(
    work: Callable[[], Sample], baseline: Callable[[], Sample], repeats: int
) -> list[tuple[Sample, Sample]]:
    return [(work(), baseline()) for _ in range(repeats)]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def _with_range(values: Sequence[float], unit: str) -> str:
    median = statistics.median(values)
    places = 0 if median >= 100 else 1 if median >= 10 else 2
    spread = f" ({min(values):.{places}f} to {max(values):.{places}f})" if len(values) > 1 else ""
    return f"{median:.{places}f}{unit}{spread}"
