"""A saved check, and the exit code that its findings earn."""

from dataclasses import dataclass

from replayproof.model.check import AppFinding, CheckSummary
from replayproof.model.finding import any_fails
from replayproof.model.verdicts import FailOn
from replayproof.runner import Run


@dataclass(frozen=True)
class CheckRun(Run):
    summary: CheckSummary

    @property
    def findings(self) -> list[AppFinding]:
        return self.summary.findings

    def exit_code(self, fail_on: FailOn | None = None) -> int:
        if super().exit_code() == 3:
            return 3
        if any_fails(self.findings, fail_on):
            return 1
        return int(fail_on == "change" and bool(self.changed_scenarios()))
