"""Tells each finding while the check still runs."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from replayproof.commands.check.findings import findings_of
from replayproof.commands.check.trial import AppTrial
from replayproof.model.check import AppFinding
from replayproof.runner import Case, Evidence
from replayproof.runner.scrubbing import Scrubber

OnFindings = Callable[[list[AppFinding]], None]


class LiveFindings:
    """Cases count in the order of their list, so what is told does not depend on which job ends first."""

    def __init__(self, trials: Sequence[AppTrial], scrub: Scrubber, tell: OnFindings | None) -> None:
        self._trials, self._scrub, self._tell = trials, scrub, tell
        self._has_door = bool(trials[0].app.settings.options.through)
        self._counted: set[str] = set()
        self._told: set[str] = set()

    def during(self, cases: Sequence[Case], results: Iterable[Evidence]) -> Iterator[Evidence]:
        due = [case.id for case in reversed(cases)]
        ended: dict[str, Evidence] = {}
        for result in results:
            ended[result.receipt.case] = result
            while due and due[-1] in ended:
                self._count(ended.pop(due.pop()))
            yield result

    def _count(self, result: Evidence) -> None:
        if self._tell is None or result.is_void or result.receipt.verdict == "holds":
            return
        self._counted.add(result.receipt.case)
        seen = [
            sighting
            for trial in self._trials
            for sighting in list(trial.sightings)
            if sighting.case in self._counted
        ]
        new = [
            finding
            for finding in findings_of(seen, self._scrub)
            if finding.id not in self._told and (finding.scope == "app" or self._has_door)
        ]
        self._told.update(finding.id for finding in new)
        if new:
            self._tell(new)
