"""Which cases to run across two releases: their first processes on one, and the rest on the other."""

import dataclasses
import itertools
from collections.abc import Callable, Collection, Mapping, Sequence

from replayproof.commands.compare.changes import is_judged
from replayproof.model.receipt import Receipt
from replayproof.runner import Case

RunCases = Callable[[Sequence[Case]], list[Receipt]]
# A story that starts over may have hundreds of processes, in rounds of a few.
_MOST_GUESSED_BOUNDARIES = 8


def processes_to_cross(case: Case, old: Receipt, new: Receipt, durable: Collection[str]) -> int:
    """How many processes the case has on one release; 0 if it cannot be taken across."""
    processes = max(len(old.run.processes), len(new.run.processes))
    can_cross = processes > 1 and case.store_name in durable and is_judged(old) and is_judged(new)
    return processes if can_cross else 0


def cross(cases: Mapping[Case, int], old: str, new: str, run: RunCases) -> list[Receipt]:
    """Both ways, at each boundary between processes. `cases` have their numbers of processes."""
    crossed = []
    for environments in ((old, new), (new, old)):
        earliest = {
            dataclasses.replace(case, environments=environments, switch_at=1): processes
            for case, processes in cases.items()
        }
        receipts = {receipt.case: receipt for receipt in run(list(earliest))}
        later = [
            dataclasses.replace(case, switch_at=boundary)
            for case, processes in earliest.items()
            if case.id in receipts
            for boundary in range(2, _boundaries(receipts[case.id], processes) + 1)
        ]
        crossed += [*receipts.values(), *run(later)]
    return crossed


def _boundaries(switched_after_one: Receipt, processes_alone: int) -> int:
    """A story that starts over switches anew each round, so it is its longest round that counts."""
    if len(switched_after_one.run.processes) < processes_alone:  # The switch cut the story short.
        return min(processes_alone - 1, _MOST_GUESSED_BOUNDARIES)
    second = switched_after_one.run.environments[1]
    stretches = itertools.groupby(process.environment for process in switched_after_one.run.processes)
    return max((len(list(stretch)) for name, stretch in stretches if name == second), default=0)
