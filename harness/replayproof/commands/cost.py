"""Measures one store at a time, with nothing else of the run going on and no saves reordered."""

import collections
import statistics
from collections.abc import Sequence
from typing import Any

from replayproof.errors import HarnessError
from replayproof.model.manifest import Growth, Spread, StoreCost
from replayproof.runner import Workbench
from replayproof.stores import Store
from replayproof.story import Lab, Outcome, Process
from replayproof.story.definition import Subject
from replayproof.wire.points import Point

STEPS = (10, 100, 1000)
_WARM_UPS, _SAMPLES = 3, 21
_GRAPHS = "replayproof.worker.stores.cost_graphs"


class _NotMeasured(Exception):
    """The message holds nothing that the saver said, since notes are not scrubbed of secrets."""


def measure(
    bench: Workbench, environment: str, stores: Sequence[Store], steps: Sequence[int] = STEPS
) -> list[StoreCost]:
    return [_measure_store(bench, environment, store, steps) for store in stores]


def _measure_store(bench: Workbench, environment: str, store: Store, steps: Sequence[int]) -> StoreCost:
    bench.options.progress(f"Measuring the cost of {store.name}")
    # A restartable server is the case's own and flushes to disk, as one in production does.
    needs = frozenset({"restartable"}) & (store.capabilities or frozenset())
    subject = Subject(bench.scratch, f"{_GRAPHS}:growing", needs)
    growth: list[Growth] = []
    pause = resume = None
    note = f"Bytes are {store.bytes_are}."
    try:
        with bench.lab(subject, environment, store) as lab:
            pause, resume = _times(lab)
            for count in steps:
                lab.reset()
                growth.append(_growth(lab, store, count))
    except _NotMeasured as reason:
        note += f" Measuring stopped: {reason}."
    except HarnessError:
        note += " Measuring stopped: a process could not start, failed or took longer than --timeout."
    return StoreCost(environment, store.name, growth, pause, resume, note)


def _times(lab: Lab) -> tuple[Spread, Spread]:
    with lab.process("timer", f"{_GRAPHS}:approval") as process:
        rounds = [
            _value(process.call("pause_and_resume", f"thread-{number}", order="free", may_raise=True))
            for number in range(_WARM_UPS + _SAMPLES)
        ]
    pauses, resumes = zip(*rounds[_WARM_UPS:], strict=True)
    return _spread(pauses), _spread(resumes)


def _spread(times: Sequence[float]) -> Spread:
    median, low, high = (round(pick(times), 3) for pick in (statistics.median, min, max))
    return Spread(median, low, high, len(times))


def _growth(lab: Lab, store: Store, steps: int) -> Growth:
    def size(process: Process) -> int:
        if not store.factory_file:
            return int(_value(process.call("stored_bytes", store.kind, order="free", may_raise=True)))
        process.close()  # So that its journals are folded into its files.
        return sum(file.stat().st_size for file in lab.dir.rglob("*") if file.is_file())

    with lab.step("empty") as process:
        process.state(may_raise=True)  # Some savers make their tables at the first read.
        empty = size(process)
    with lab.process("growing") as process:
        limit = {"recursion_limit": steps + 10}
        outcome = process.start({"steps": steps}, config=limit, order="free", may_raise=True)
        _value(outcome)
        grown = size(process) - empty
    calls = (point.kind for point in map(Point.parse, outcome.points) if point.edge == "after")
    return Growth(steps, dict(sorted(collections.Counter(calls).items())), grown if grown > 0 else None)


def _value(outcome: Outcome) -> Any:
    if outcome.error:
        raise _NotMeasured(f"the run raised {outcome.raised}")
    return outcome.value
