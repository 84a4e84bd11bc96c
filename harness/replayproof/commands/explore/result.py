"""A saved search, and the exit code that its findings earn."""

from dataclasses import dataclass

from replayproof.model.exploration import Exploration, ExploreFinding
from replayproof.model.finding import any_fails
from replayproof.model.verdicts import FailOn
from replayproof.runner import Run


@dataclass(frozen=True)
class ExploreRun(Run):
    summary: Exploration

    @property
    def findings(self) -> list[ExploreFinding]:
        return self.summary.findings

    def exit_code(self, fail_on: FailOn | None = None) -> int:
        if self.manifest.partial:
            return 3
        if any_fails(self.findings, fail_on):
            return 1
        return 3 if self.summary.errors or not (self.summary.played or self.manifest.shard) else 0
